// Wilcoxon's test for two samples, as R's `wilcox.test`: exact where it can be, else normal with a continuity
// correction.
import { range } from 'es-toolkit';
import { computeRanks, sum } from './descriptive.ts';
import { computeApproximateP, computeExactP, type Alternative } from './distributions.ts';
import { MIN_NORMAL_APPROXIMATION_SIZE, type RankTest } from './signed-rank.ts';

export interface RankSumResult extends RankTest {
  /** Mann and Whitney's U, of the first sample. */
  W: number;
}

/**
 * Returns the null probability of each W, by recursion on the largest value: if it is in the first sample, it adds n to
 * W.
 */
function computeExactDistribution(firstSize: number, secondSize: number): Float64Array {
  const distributionsBySize = range(secondSize + 1).map(() => Float64Array.of(1));
  for (let m = 1; m <= firstSize; m++) {
    for (let n = 1; n <= secondSize; n++) {
      const probabilities = new Float64Array(m * n + 1);
      distributionsBySize[n].forEach((probability, W) => (probabilities[W + n] += (probability * m) / (m + n)));
      distributionsBySize[n - 1].forEach((probability, W) => (probabilities[W] += (probability * n) / (m + n)));
      distributionsBySize[n] = probabilities;
    }
  }
  return distributionsBySize[secondSize];
}

export function createRankSumResult(
  W: number,
  m: number,
  n: number,
  tieTerm: number,
  alternative: Alternative,
): RankSumResult {
  const excess = W - (m * n) / 2;
  const sd = Math.sqrt(((m * n) / 12) * (m + n + 1 - tieTerm / ((m + n) * (m + n - 1))));
  const isExact = Math.max(m, n) < MIN_NORMAL_APPROXIMATION_SIZE && tieTerm === 0;
  const exact = isExact ? { p: computeExactP(computeExactDistribution(m, n), W, alternative) } : null;
  const normal = computeApproximateP(excess, sd, alternative);
  const z = excess / sd;
  return { W, z, r: Math.abs(z) / Math.sqrt(m + n), exact, ...normal, p: (exact ?? normal.normalCorrected).p };
}

export function runRankSumTest(
  x: readonly number[],
  y: readonly number[],
  alternative: Alternative = 'two.sided',
): RankSumResult {
  const { ranks, tieTerm } = computeRanks([...x, ...y]);
  const W = sum(ranks.slice(0, x.length)) - (x.length * (x.length + 1)) / 2;
  return createRankSumResult(W, x.length, y.length, tieTerm, alternative);
}
