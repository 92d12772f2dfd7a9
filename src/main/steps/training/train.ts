import {
  trainHeads,
  type HeadRunPlan,
  type TrainedHead,
  type HeadTrainingSettings,
} from '../../networks/training/train-heads.ts';
import { createInitialHead } from '../../networks/weights/parameters.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { createSeededRandom } from '../../utils/random.ts';
import { buildCurvePoints, splitRunRows, type RunDesign } from './run-rows.ts';

interface HeadTrainingParameters extends HeadTrainingSettings, RunDesign {
  /** The run numbers. A run has the same initial weights and image order in every condition. */
  runs: number[];
}

export function planHeadRun(design: RunDesign, run: number, featureCount: number): HeadRunPlan {
  return {
    ...splitRunRows(design, run),
    initialHead: createInitialHead(featureCount, design.classes, createSeededRandom(design.seed, 'head', run)),
    order: createSeededRandom(design.seed, 'order', run),
  };
}

/** Trains a group of runs that change only the head, with all features in memory. */
export default async function trainHeadRuns(
  parameters: HeadTrainingParameters,
  inputs: { features: Float32Array[]; otherFeatures: Float32Array[] },
  onProgress: ProgressCallback,
): Promise<TrainedHead[]> {
  const { labels, classes: classCount, runs } = parameters;
  const features = concatFloat32([...inputs.features, ...inputs.otherFeatures]);
  const rowLabels = inputs.otherFeatures.length > 0 ? [...labels, ...labels] : labels;
  const plans = runs.map((run) => planHeadRun(parameters, run, features.length / rowLabels.length));
  // Runs advance together only if they have equally many training rows, which groups of duplicates can prevent.
  const cohorts = [...Map.groupBy(plans.keys(), (index) => plans[index].trainingRows.length).values()];
  const heads: TrainedHead[] = [];
  for (const [cohortIndex, indices] of cohorts.entries()) {
    const cohortPlans = indices.map((index) => plans[index]);
    const trained = await trainHeads(
      { features, labels: rowLabels, classes: classCount },
      cohortPlans,
      parameters,
      (epoch, allCurves) => {
        const points = allCurves.flatMap((curves, member) =>
          buildCurvePoints(curves, runs[indices[member]], epoch - 1),
        );
        onProgress({ fraction: (cohortIndex + epoch / parameters.epochs) / cohorts.length, points });
      },
    );
    indices.forEach((index, member) => (heads[index] = trained[member]));
  }
  return heads;
}
