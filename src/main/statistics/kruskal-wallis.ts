import { computeRanks, sum } from './descriptive.ts';
import { computeChiSquaredUpperTail } from './distributions.ts';

export interface KruskalWallisResult {
  H: number;
  df: number;
  p: number;
  /** The effect size, which is negative if the groups differ less than expected by chance. */
  etaSquaredH: number;
}

export function createKruskalWallisResult(H: number, groupCount: number, n: number): KruskalWallisResult {
  return {
    H,
    df: groupCount - 1,
    p: computeChiSquaredUpperTail(H, groupCount - 1),
    etaSquaredH: (H - groupCount + 1) / (n - groupCount),
  };
}

/** Corrected for ties, as R's `kruskal.test`. */
export function runKruskalWallisTest(groups: readonly number[][]): KruskalWallisResult {
  const { ranks, tieTerm } = computeRanks(groups.flat());
  const n = ranks.length;
  const sumOfSquares = sum(
    groups.map(({ length }) => length * (sum(ranks.splice(0, length)) / length - (n + 1) / 2) ** 2),
  );
  return createKruskalWallisResult(
    (12 * sumOfSquares) / (n * (n + 1)) / (1 - tieTerm / (n ** 3 - n)),
    groups.length,
    n,
  );
}
