// Resolves the test conditions of a human benchmark on its continuum, and selects those by which the networks are ranked.
import { uniq } from 'es-toolkit';
import type { Point } from '../../geometry/points.ts';
import { resolveFaceBoxes, PAPER_BOXES } from '../../manipulations/boxes.ts';
import { getConditionGroup } from '../../manipulations/conditions.ts';
import { listBoxNames, resolveTransforms, type ResolvedTransform } from '../../manipulations/resolve-transforms.ts';
import type { StepKey } from '../../pipeline/graph.ts';
import type { Continuum } from '../../project/repositories/continua.ts';
import { isSupportedTemplate } from '../../stimuli/faces/landmarks.ts';
import type { ImportedProbabilities } from '../../steps/analysis/pse-comparison.ts';
import { UserError } from '../../utils/errors.ts';
import { formatCount } from '../../../shared/format.ts';
import type { HumanBenchmarkOptions } from './options.ts';

export interface TestCondition {
  name: string;
  links: ResolvedTransform[];
  /** The participants' condition with which this one is compared. */
  reference: string | null;
  /** The step whose output is a thumbnail of each level. */
  pictures: StepKey<Uint8Array[]>;
}

export function resolveConditions(
  study: HumanBenchmarkOptions,
  continuum: Continuum,
  shape: Point[] | null,
): { conditions: Pick<TestCondition, 'name' | 'links'>[]; notes: string[] } {
  const boxes = resolveFaceBoxes(shape, study.boxes);
  const usedBoxNames = uniq(study.conditions.flatMap(listBoxNames));
  const undefinedBoxName = usedBoxNames.find((box) => !boxes.has(box) && !(box in PAPER_BOXES));
  if (undefinedBoxName)
    throw new UserError(`The box "${undefinedBoxName}" has no position. Define it in the option "boxes".`);
  const outOfBoundsBoxName = usedBoxNames.find((name) => {
    const box = boxes.get(name);
    return (
      box &&
      (box.left >= continuum.width ||
        box.top >= continuum.height ||
        box.left + box.width <= 0 ||
        box.top + box.height <= 0)
    );
  });
  if (outOfBoundsBoxName)
    throw new UserError(
      `The box "${outOfBoundsBoxName}" lies outside the images, which are ${continuum.width} x ${continuum.height}.`,
    );
  const conditions = study.conditions.flatMap((name) => {
    const transforms = resolveTransforms(name, boxes);
    return transforms ? [{ name, links: transforms }] : [];
  });
  const missingLandmarksReason = `no image of "${continuum.name}" has landmarks. Place them on one, or place the boxes.`;
  if (conditions.length === 0) throw new UserError(`No condition can be made: ${missingLandmarksReason}`);
  const omittedCount = study.conditions.length - conditions.length;
  const notes = [
    omittedCount > 0 && `${formatCount(omittedCount, 'condition')} with boxes left out: ${missingLandmarksReason}`,
    shape &&
      !isSupportedTemplate(shape) &&
      'The template is not one that Likeness knows, so nose and mouth were placed by the pupils alone. Check the boxes.',
  ];
  return { conditions, notes: notes.filter((note) => typeof note === 'string') };
}

/**
 * Returns the conditions to rank by: `rankBy`, or else those shown to participants, or else the whole face, or else all.
 * Only conditions that every imported model has are eligible, so that all distances are comparable.
 */
export function selectRankedConditions(
  { rankBy }: HumanBenchmarkOptions,
  conditions: TestCondition[],
  importedModels: ImportedProbabilities[],
): string[] {
  const findModelWithout = (name: string): ImportedProbabilities | undefined =>
    importedModels.find((model) => !model.conditions.some(({ condition }) => condition === name));
  for (const name of rankBy) {
    const model = findModelWithout(name);
    if (model) throw new UserError(`The option "rankBy" names "${name}", in which "${model.name}" has no predictions.`);
  }
  const compared = conditions.filter(({ name, reference }) => reference !== null && !findModelWithout(name));
  const choices = [
    compared.filter(({ name }) => rankBy.includes(name)),
    compared.filter(({ name, reference }) => name === reference),
    compared.filter(({ name }) => getConditionGroup(name) === 'whole-face'),
  ];
  return (choices.find(({ length }) => length > 0) ?? compared).map(({ name }) => name);
}
