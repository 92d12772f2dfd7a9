// Selects the weight of the gaze loss, using only the runs' validation images.
import { chunk } from 'es-toolkit';
import type { TrainingCurves } from '../../networks/training/settings.ts';
import { averageCorrelations } from '../../statistics/correlation.ts';
import { argmax, mean } from '../../statistics/descriptive.ts';

export interface SweepPoint {
  weight: number;
  accuracy: number;
  similarity: number;
  /** Each run's validation scores at its best epoch. */
  runs: Record<'accuracy' | 'similarity', number>[];
}

export interface GazeWeightSweep {
  points: SweepPoint[];
  chosen: number;
  /** False if every weight lowered accuracy by more than was allowed, so that the most accurate one was chosen. */
  isWithinCost: boolean;
}

/** `weights[0]` is zero. `runs` is [weight, run], flattened. `mostCost` is the largest allowed drop in validation accuracy. */
export default function selectGazeWeight(
  { weights, mostCost: maxAccuracyDrop }: { weights: number[]; mostCost: number },
  { runs }: { runs: TrainingCurves[][] },
): GazeWeightSweep {
  const points = chunk(runs.flat(), runs.length / weights.length).map((weightRuns, weightIndex): SweepPoint => {
    const best = weightRuns.map(({ validationAccuracy, validationSimilarity = [], bestEpoch }) => ({
      accuracy: validationAccuracy[bestEpoch - 1],
      similarity: validationSimilarity[bestEpoch - 1],
    }));
    const accuracy = mean(best.map((run) => run.accuracy));
    const similarity = averageCorrelations(best.map((run) => run.similarity));
    return { weight: weights[weightIndex], accuracy, similarity, runs: best };
  });
  const [zero, ...guided] = points;
  const allowed = guided.filter(({ accuracy }) => zero.accuracy - accuracy <= maxAccuracyDrop + 1e-9);
  const isWithinCost = allowed.length > 0;
  const chosen = isWithinCost
    ? allowed[argmax(allowed.map(({ similarity }) => similarity || 0))]
    : guided[argmax(guided.map(({ accuracy }) => accuracy))];
  return { points, chosen: chosen.weight, isWithinCost };
}
