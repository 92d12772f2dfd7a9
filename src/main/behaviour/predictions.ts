// The predictions of a model that was run elsewhere, as a project stores them for one image.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { sumBy } from 'es-toolkit';
import { LIMITS } from '../utils/limits.ts';

/** @saved model_outputs.digest */
export interface Prediction {
  /** Empty if the table names none. */
  condition: string;
  run: string;
  /** A response is one class with a probability of 1. */
  probabilities: [className: string, probability: number][];
}

export const encodePredictions = (predictions: Prediction[]): Buffer => deflateRawSync(JSON.stringify(predictions));

export function decodePredictions(bytes: Uint8Array): Prediction[] {
  return JSON.parse(inflateRawSync(bytes, { maxOutputLength: LIMITS.textTableBytes }).toString()) as Prediction[];
}

/**
 * Returns the probability of each category given that one of them is chosen, or null if they all have zero. If the
 * prediction lists nothing but all categories except one, that one has the remainder. `getLabel` returns a class's
 * category index, or a negative number.
 */
export function computeCategoryProbabilities(
  { probabilities }: Prediction,
  categoryCount: number,
  getLabel: (className: string) => number,
): number[] | null {
  const byLabel = Map.groupBy(probabilities, ([className]) => getLabel(className));
  const hasRemainder = byLabel.size === categoryCount - 1 && byLabel.keys().every((label) => label >= 0);
  const remainder = hasRemainder ? Math.max(0, 1 - sumBy(probabilities, ([, probability]) => probability)) : 0;
  const byCategory = Array.from({ length: categoryCount }, (_, label) =>
    sumBy(byLabel.get(label) ?? [['', remainder] as const], ([, probability]) => probability),
  );
  const total = sumBy(byCategory, (probability) => probability);
  return total > 0 ? byCategory.map((probability) => probability / total) : null;
}
