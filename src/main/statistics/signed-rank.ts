// Wilcoxon's test for pairs, as R's `wilcox.test`: exact where it can be, else normal with a continuity correction.
import { dot, computeRanks, sum } from './descriptive.ts';
import { computeApproximateP, computeExactP, type Alternative } from './distributions.ts';

export interface RankTest extends ReturnType<typeof computeApproximateP> {
  exact: { p: number } | null;
  p: number;
  z: number;
  /** The effect size, |z| over the square root of the number of observations or pairs. */
  r: number;
}

export interface SignedRankResult extends RankTest {
  V: number;
  nNonZero: number;
  /** As `r`, when zero differences are ranked too. */
  rPratt: number;
}

export const MIN_NORMAL_APPROXIMATION_SIZE = 50;

/** Returns the probability of each sum of positive ranks if each sign is positive with probability 0.5. */
function computeExactDistribution(pairCount: number): Float64Array {
  const probabilities = new Float64Array((pairCount * (pairCount + 1)) / 2 + 1);
  probabilities[0] = 1;
  for (let rankValue = 1; rankValue <= pairCount; rankValue++) {
    for (let total = probabilities.length - 1; total >= 0; total--) {
      probabilities[total] = (probabilities[total] + (total >= rankValue ? probabilities[total - rankValue] : 0)) / 2;
    }
  }
  return probabilities;
}

function computeSignedRanks(differences: number[]): { signed: number[]; tieTerm: number } {
  const { ranks, tieTerm } = computeRanks(differences.map(Math.abs));
  return { signed: ranks.map((rankValue, index) => rankValue * Math.sign(differences[index])), tieTerm };
}

export function runSignedRankTest(
  x: readonly number[],
  y: readonly number[],
  alternative: Alternative = 'two.sided',
): SignedRankResult {
  const differences = x.map((value, index) => value - y[index]);
  const { signed, tieTerm } = computeSignedRanks(differences.filter((difference) => difference !== 0));
  const n = signed.length;
  const V = sum(signed.filter((rankValue) => rankValue > 0));
  const excess = sum(signed) / 2;
  const sd = Math.sqrt(dot(signed, signed)) / 2;
  const isExact = n > 0 && n < MIN_NORMAL_APPROXIMATION_SIZE && tieTerm === 0 && n === x.length;
  const exact = isExact ? { p: computeExactP(computeExactDistribution(n), V, alternative) } : null;
  const normal = computeApproximateP(excess, sd, alternative);
  const computeEffectSize = (ranks: number[]): number => Math.abs(sum(ranks)) / Math.sqrt(dot(ranks, ranks) * x.length);
  return {
    V,
    nNonZero: n,
    z: excess / sd,
    exact,
    ...normal,
    p: (exact ?? normal.normalCorrected).p,
    r: computeEffectSize(signed),
    rPratt: computeEffectSize(computeSignedRanks(differences).signed),
  };
}
