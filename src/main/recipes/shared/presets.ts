// The presets of the study forms. A preset is a set of option values, and is selected while the form matches all of them.
import { OPTIMISATION_OPTION_NAMES } from './training.ts';

/** These options describe the project's data, the computer or an addition to the report, so no preset changes them. */
const PROJECT_OPTIONS = [
  'recipe',
  'name',
  'set',
  'trainingSet',
  'gazeBlock',
  'responseBlock',
  'imageDegrees',
  'splitBy',
  'identity',
  'groupDuplicates',
  'assumeUnseen',
  'continuum',
  'categories',
  'boxes',
  'peopleContinuum',
  'peopleCondition',
  'equivalenceMargin',
  'leaveOneOut',
  'keepRuns',
  'seed',
  'device',
  'precision',
] as const;

/** The quick preset sets these options, and keeps the conditions, the gaze maps and the analyses. */
const QUICK_OPTIONS = [
  'fit',
  'network',
  'networks',
  'weights',
  'layer',
  'size',
  'trainable',
  'runs',
  'ratios',
  'ratioRuns',
  ...OPTIMISATION_OPTION_NAMES,
];

export interface Presets<Study> {
  quick: Partial<Study>;
  paper: Omit<Study, (typeof PROJECT_OPTIONS)[number]>;
}

export function createPresets<Study extends object>(quickStudy: Study, paperStudy: Study): Presets<Study> {
  const selectOptions = (study: Study, isSelected: (option: string) => boolean): object =>
    Object.fromEntries(Object.entries(study).filter(([option]) => isSelected(option)));
  const projectOptions = new Set<string>(PROJECT_OPTIONS);
  return {
    quick: selectOptions(quickStudy, (option) => QUICK_OPTIONS.includes(option)),
    paper: selectOptions(paperStudy, (option) => !projectOptions.has(option)),
  } as Presets<Study>;
}
