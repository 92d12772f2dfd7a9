// Plans the steps that compute a study's statistics from its saliency maps and scores.
import { chunk } from 'es-toolkit';
import type { Step } from '../../pipeline/graph.ts';

import type { CategoryResponse } from '../../steps/analysis/behaviour.ts';
import { MAX_BAND_RESAMPLE_COUNT, type AnalysisParameters } from '../../steps/analysis/test-results.ts';
import { getGazeMapSettings } from '../shared/gaze-options.ts';
import { planRegionProportions } from '../shared/regions/plan.ts';
import type { StepBuilder } from '../../steps/step-builder.ts';
import type { RunExplanation } from '../../steps/saliency/explain.ts';
import { IMAGES_PER_STEP } from '../../steps/images/groups.ts';
import type { ProjectedGaze } from '../../steps/gaze/project-gaze.ts';
import type { RunScores } from '../../steps/saliency/score.ts';
import type { TrainedRuns } from '../../steps/training/trained-run.ts';
import type { GuidedFocusDesign } from './design.ts';
import type { GuidedFocusOptions } from './options.ts';
import type { Split } from '../../steps/analysis/subgroups.ts';

export interface PlannedVariant {
  name: string;
  maps: Step<RunExplanation[]>[];
  firstRun: Step<NonNullable<TrainedRuns['value']>>;
  scores: Step<RunScores[]>[];
  /** Present if similarity is computed from the mean map of the runs. */
  mean?: { maps: Step<RunExplanation[]>; score: Step<RunScores[]> };
}

interface AnalysisInputs {
  design: GuidedFocusDesign;
  labels: number[];
  splits: Split[];
  decisions: CategoryResponse[];
  /** The edge length of a square image's saliency map, in pixels. */
  side: number;
  gaze: Step<ProjectedGaze[]>;
  primaryVariants: PlannedVariant[];
  tradeOff: PlannedVariant[];
}

/** An analysis is undefined if the project lacks the data that it needs. */
export type GuidedFocusAnalysisSteps = ReturnType<typeof planAnalyses>['analyses'];

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The result type is inferred from the steps' types.
export function planAnalyses(study: GuidedFocusOptions, build: StepBuilder, inputs: AnalysisInputs) {
  const { design, labels, splits, decisions, side, gaze, primaryVariants, tradeOff } = inputs;
  const buildResampling = (variants: PlannedVariant[], maxResampleCount = Infinity): AnalysisParameters => ({
    conditions: variants.map(({ name }) => name),
    draws: Math.min(study.bootstrapDraws, maxResampleCount),
    seed: study.seed,
  });
  const usesMeanMaps = study.similarityOf === 'mean-map';
  const buildScoreInputs = (
    variants: PlannedVariant[],
  ): Record<'scores', Step<RunScores[]>[]> & { gaze: typeof gaze } => ({
    scores: variants.flatMap(({ scores }) => scores),
    ...(usesMeanMaps && { meanScores: variants.flatMap(({ mean }) => mean?.score ?? []) }),
    gaze,
  });
  const correlatedMaps = primaryVariants.flatMap(({ maps, mean }) => mean?.maps ?? maps);
  const groups = chunk(design.test, IMAGES_PER_STEP).map((images, groupIndex) => ({
    images: build.createGazeSource(images),
    settings: {
      ...getGazeMapSettings(study),
      windows: study.windows,
      side,
      first: groupIndex * IMAGES_PER_STEP,
      ...build.getFitParameter(images),
    },
  }));
  const hasSimilarity = primaryVariants.length > 0 && design.test.some((image) => build.hasGaze(image));

  const windowSteps = groups.map(({ images, settings }) =>
    build.buildStep(
      'window-scores',
      { ...settings, conditions: primaryVariants.length },
      { images, maps: correlatedMaps },
    ),
  );
  const regionSteps = planRegionProportions(study, build, design.test, {
    layout: { side },
    getMaps: () => ({ maps: primaryVariants.flatMap(({ maps }) => maps) }),
  });
  const includeIf = <Value>(isPossible: boolean, step: Value): Value | undefined => (isPossible ? step : undefined);
  return {
    comparison: build.buildStep(
      'compare',
      { ...buildResampling(primaryVariants), labels },
      buildScoreInputs(primaryVariants),
    ),
    analyses: {
      behaviour: build.buildStep(
        'behaviour',
        { ...buildResampling(primaryVariants), labels, classes: design.categories.length },
        { scores: buildScoreInputs(primaryVariants).scores, decisions: build.createConstantSource(decisions) },
      ),
      splits: includeIf(
        hasSimilarity,
        build.buildStep(
          'similarity-splits',
          { ...buildResampling(primaryVariants), splits, side },
          { ...buildScoreInputs(primaryVariants), maps: correlatedMaps },
        ),
      ),
      timeCourse: includeIf(
        hasSimilarity,
        build.buildStep(
          'time-course',
          { ...buildResampling(primaryVariants, MAX_BAND_RESAMPLE_COUNT), runs: usesMeanMaps ? 0 : study.runs, splits },
          { groups: windowSteps },
        ),
      ),
      regions: includeIf(
        regionSteps.length > 0,
        build.buildStep('region-indices', buildResampling(primaryVariants), { groups: regionSteps }),
      ),
      tradeOff: includeIf(
        tradeOff.length > 0,
        build.buildStep(
          'trade-off',
          { ...buildResampling(tradeOff, MAX_BAND_RESAMPLE_COUNT), labels },
          buildScoreInputs(tradeOff),
        ),
      ),
    },
  };
}
