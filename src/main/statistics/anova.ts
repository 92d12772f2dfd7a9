// One-way analyses of variance, as R's `oneway.test` and car's `leveneTest`.
import { dot, median, computeMoments, sum, type Moments } from './descriptive.ts';
import { computeFUpperTail } from './distributions.ts';

export interface FTest {
  F: number;
  df1: number;
  df2: number;
  p: number;
}

const createFTest = (F: number, df1: number, df2: number): FTest => ({
  F,
  df1,
  df2,
  p: computeFUpperTail(F, df1, df2),
});

function computeWeightedSumOfSquares(groups: readonly Moments[], weights: number[]): number {
  const means = groups.map(({ mean }) => mean);
  const centre = dot(weights, means) / sum(weights);
  return sum(means.map((mean, groupIndex) => weights[groupIndex] * (mean - centre) ** 2));
}

/** F and p are NaN if no group varies. */
export function computeClassicalAnova(
  groups: readonly Moments[],
): FTest & { ssBetween: number; ssWithin: number; etaSquared: number } {
  const sizes = groups.map(({ n }) => n);
  const ssBetween = computeWeightedSumOfSquares(groups, sizes);
  const ssWithin = sum(groups.map(({ variance, n }) => (n > 1 ? (n - 1) * variance : 0)));
  const df1 = groups.length - 1;
  const df2 = sum(sizes) - groups.length;
  const residual = ssWithin > 0 ? ssWithin : NaN;
  const etaSquared = ssBetween / (ssBetween + residual);
  return { ...createFTest(ssBetween / df1 / (residual / df2), df1, df2), ssBetween, ssWithin, etaSquared };
}

/** F and p are NaN if any group has no variance. */
export function computeWelchAnova(groups: readonly Moments[]): FTest {
  const k = groups.length;
  const weights = groups.map(({ variance, n }) => (variance > 0 ? n / variance : NaN));
  const imbalance =
    sum(groups.map(({ n }, groupIndex) => (1 - weights[groupIndex] / sum(weights)) ** 2 / (n - 1))) / (k * k - 1);
  return createFTest(
    computeWeightedSumOfSquares(groups, weights) / (k - 1) / (1 + 2 * (k - 2) * imbalance),
    k - 1,
    1 / (3 * imbalance),
  );
}

/**
 * Tests whether the groups have equal variances. With the default `computeCentre` it is the Brown-Forsythe test. Two
 * values are equally far from their centre, so the test is undefined if every group has two values.
 */
export function runLeveneTest(
  groups: readonly number[][],
  computeCentre: (values: number[]) => number = median,
): FTest {
  const distances = groups.map((values) => {
    const centre = computeCentre(values);
    return computeMoments(values.map((value) => Math.abs(value - centre)));
  });
  const { F, df1, df2 } = computeClassicalAnova(distances);
  return createFTest(F, df1, df2);
}
