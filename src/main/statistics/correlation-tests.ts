// As R's `cor.test`, and cocor's tests for two correlations that share a variable.
import { range } from 'es-toolkit';
import { computePearsonR } from './correlation.ts';
import { computeRanks, sum } from './descriptive.ts';
import { computeExactP, normalQuantile, computePFromZ, computeTTwoSidedP, type Interval } from './distributions.ts';
import type { Hypothesis } from './t-tests.ts';

function computeFisherInterval(r: number, n: number, confLevel: number): Interval {
  const margin = n > 3 ? normalQuantile((1 + confLevel) / 2, 0, 1) / Math.sqrt(n - 3) : NaN;
  return [Math.tanh(Math.atanh(r) - margin), Math.tanh(Math.atanh(r) + margin)];
}

export function runPearsonTest(
  x: readonly number[],
  y: readonly number[],
): { r: number; t: number; df: number; p: number; ci: Interval } {
  const r = Math.max(-1, Math.min(1, computePearsonR(x, y)));
  const df = x.length - 2;
  const t = r * Math.sqrt(df / (1 - r * r));
  return { r, t, df, p: computeTTwoSidedP(t, df), ci: computeFisherInterval(r, x.length, 0.95) };
}

const MAX_EXACT_PAIR_COUNT = 9;

/**
 * Returns the null probability of each sum of squared rank differences, by dynamic programming over subsets of ranks.
 */
function computeSpearmanDistribution(n: number): Float64Array {
  const distributionsBySubset = range(2 ** n).map(() => new Float64Array((n ** 3 - n) / 3 + 1));
  distributionsBySubset[0][0] = 1;
  distributionsBySubset.forEach((probabilities, usedRankBits) => {
    const unusedRanks = range(n).filter((rankValue) => !(usedRankBits & (1 << rankValue)));
    for (const rankValue of unusedRanks) {
      const squaredDifference = (n - unusedRanks.length - rankValue) ** 2;
      const nextProbabilities = distributionsBySubset[usedRankBits | (1 << rankValue)];
      for (let total = squaredDifference; total < nextProbabilities.length; total++)
        nextProbabilities[total] += probabilities[total - squaredDifference] / unusedRanks.length;
    }
  });
  return distributionsBySubset[2 ** n - 1];
}

/** `p` is the t approximation. `exact` is null unless there are at most 9 pairs and no ties. */
export function runSpearmanTest(
  x: readonly number[],
  y: readonly number[],
): { rho: number; p: number; exact: { S: number; p: number } | null } {
  const first = computeRanks(x);
  const second = computeRanks(y);
  const { r: rho, p } = runPearsonTest(first.ranks, second.ranks);
  if (x.length > MAX_EXACT_PAIR_COUNT || first.tieTerm + second.tieTerm > 0) return { rho, p, exact: null };
  const S = sum(first.ranks.map((rankValue, index) => (rankValue - second.ranks[index]) ** 2));
  return { rho, p, exact: { S, p: computeExactP(computeSpearmanDistribution(x.length), S, 'two.sided') } };
}

export interface OverlappingCorrelations {
  rJK: number;
  rJH: number;
  rKH: number;
  n: number;
}

type ZTests = Record<'dunn1969' | 'steiger1980' | 'hittner2003', { z: number; p: number }>;

/**
 * Tests whether variable j correlates more with k than with h. Zou's interval for the difference is always two-sided.
 */
export function compareOverlappingCorrelations(
  { rJK, rJH, rKH, n }: OverlappingCorrelations,
  { alternative = 'two.sided', confLevel = 0.95 }: Hypothesis = {},
): ZTests & { zou2007: { ci: Interval } } {
  const computeDependence = (a: number, b: number): number =>
    (rKH * (1 - a * a - b * b) - (a * b * (1 - a * a - b * b - rKH * rKH)) / 2) / ((1 - a * a) * (1 - b * b));
  const runZTest = (a: number, b = a): { z: number; p: number } => {
    const z = (Math.atanh(rJK) - Math.atanh(rJH)) * Math.sqrt((n - 3) / (2 - 2 * computeDependence(a, b)));
    return { z, p: computePFromZ(z, alternative) };
  };
  const [[lowK, highK], [lowH, highH]] = [rJK, rJH].map((r) => computeFisherInterval(r, n, confLevel));
  const combineMargins = (a: number, b: number): number =>
    Math.sqrt(a * a + b * b - 2 * computeDependence(rJK, rJH) * a * b);
  return {
    dunn1969: runZTest(rJK, rJH),
    steiger1980: runZTest((rJK + rJH) / 2),
    hittner2003: runZTest(Math.tanh((Math.atanh(rJK) + Math.atanh(rJH)) / 2)),
    zou2007: {
      ci: [rJK - rJH - combineMargins(rJK - lowK, highH - rJH), rJK - rJH + combineMargins(highK - rJK, rJH - lowH)],
    },
  };
}
