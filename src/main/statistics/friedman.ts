import { computeRanks, sum } from './descriptive.ts';
import { computeChiSquaredUpperTail } from './distributions.ts';

export interface FriedmanResult {
  chiSquared: number;
  df: number;
  p: number;
  kendallW: number;
}

/** One row per image, one column per condition; corrected for ties, as R's `friedman.test`. */
export function runFriedmanTest(rows: readonly number[][]): FriedmanResult {
  const n = rows.length;
  const k = rows[0].length;
  const ranked = rows.map(computeRanks);
  const sumOfSquares = sum(
    rows[0].map((_, column) => (sum(ranked.map(({ ranks }) => ranks[column])) - (n * (k + 1)) / 2) ** 2),
  );
  const chiSquared = (12 * sumOfSquares) / (n * k * (k + 1) - sum(ranked.map(({ tieTerm }) => tieTerm)) / (k - 1));
  return {
    chiSquared,
    df: k - 1,
    p: computeChiSquaredUpperTail(chiSquared, k - 1),
    kendallW: chiSquared / (n * (k - 1)),
  };
}
