// Upper tails are computed directly from the incomplete functions, because 1 - cdf would round small p-values to zero.
import betainc from '@stdlib/math-base-special-betainc';
import gammainc from '@stdlib/math-base-special-gammainc';

export { default as normalQuantile } from '@stdlib/stats-base-dists-normal-quantile';
export { default as tQuantile } from '@stdlib/stats-base-dists-t-quantile';

export type Alternative = 'two.sided' | 'less' | 'greater';
export type Interval = [low: number, high: number];

/** The values that a proportion or a probability can have. */
export const PROPORTION_RANGE: Interval = [0, 1];
/** The values that a correlation, a kappa or a difference of two proportions can have. */
export const SIGNED_UNIT_RANGE: Interval = [-1, 1];
export const UNBOUNDED_RANGE: Interval = [-Infinity, Infinity];

/** An interval that is narrower than this comes from data that do not vary. */
const MIN_INTERVAL_WIDTH = 1e-9;

export function clampValue(value: number, [min, max]: Interval): number {
  return Math.max(min, Math.min(max, value));
}

/**
 * Returns `interval` as it can be reported. Clamping it to `valueRange`, the values that its quantity can have, leaves
 * its coverage unchanged. An infinite limit is undefined (NaN), and so is an interval of no width.
 */
export function limitInterval(interval: Interval, valueRange = UNBOUNDED_RANGE): Interval {
  const [low, high] = interval.map((limit) => clampValue(limit, valueRange));
  if (high - low < MIN_INTERVAL_WIDTH) return [NaN, NaN];
  return [Number.isFinite(low) ? low : NaN, Number.isFinite(high) ? high : NaN];
}

export function computeChiSquaredUpperTail(value: number, df: number): number {
  return gammainc(value / 2, df / 2, true, true);
}

export function computeNormalUpperTail(z: number): number {
  const tail = computeChiSquaredUpperTail(z * z, 1) / 2;
  return z < 0 ? 1 - tail : tail;
}

export function computeFUpperTail(value: number, df1: number, df2: number): number {
  return betainc(df2 / (df2 + df1 * value), df2 / 2, df1 / 2, true, false);
}

export function computeTTwoSidedP(t: number, df: number): number {
  return computeFUpperTail(t * t, 1, df);
}

export function computeTUpperTail(t: number, df: number): number {
  return t < 0 ? 1 - computeTTwoSidedP(t, df) / 2 : computeTTwoSidedP(t, df) / 2;
}

/** `less` and `greater` are the probabilities of a statistic at most, and at least, as large as the observed one. */
export function computePFromTails(less: number, greater: number, alternative: Alternative): number {
  return { less, greater, 'two.sided': Math.min(1, 2 * Math.min(less, greater)) }[alternative];
}

export function computePFromZ(z: number, alternative: Alternative): number {
  return computePFromTails(computeNormalUpperTail(-z), computeNormalUpperTail(z), alternative);
}

/** `statistic` is a non-negative integer, and `probabilities[k]` is the null probability of the value k. */
export function computeExactP(probabilities: Float64Array, statistic: number, alternative: Alternative): number {
  const sumTail = (tail: Float64Array): number => tail.reduce((sum, probability) => sum + probability, 0);
  return computePFromTails(
    sumTail(probabilities.subarray(0, statistic + 1)),
    sumTail(probabilities.subarray(statistic)),
    alternative,
  );
}

/** For a rank statistic that lies `excess` above its mean, with and without the continuity correction. */
export function computeApproximateP(
  excess: number,
  sd: number,
  alternative: Alternative,
): Record<'normalCorrected' | 'normalUncorrected', { p: number }> {
  const computeP = (correction: number): number =>
    sd > 0
      ? computePFromTails(
          computeNormalUpperTail(-(excess + correction) / sd),
          computeNormalUpperTail((excess - correction) / sd),
          alternative,
        )
      : NaN;
  return { normalCorrected: { p: computeP(0.5) }, normalUncorrected: { p: computeP(0) } };
}

/** Above this value the first weight of the series underflows, and a normal approximation is used, as in R. */
const MAX_SERIES_NONCENTRALITY = 37.62;

/** The distribution function of the noncentral t: a Poisson mixture of incomplete beta functions. */
export function computeNoncentralTCdf(t: number, df: number, noncentrality: number): number {
  if (t < 0) return 1 - computeNoncentralTCdf(-t, df, -noncentrality);
  if (Math.abs(noncentrality) > MAX_SERIES_NONCENTRALITY)
    return computeNormalUpperTail((noncentrality - t * (1 - 1 / (4 * df))) / Math.sqrt(1 + (t * t) / (2 * df)));
  const x = (t * t) / (t * t + df);
  const rate = noncentrality ** 2 / 2;
  let [even, odd] = [1, noncentrality * Math.sqrt(2 / Math.PI)].map((factor) => factor * Math.exp(-rate));
  let total = 0;
  for (let term = 0; term < rate || even > 1e-17; term++) {
    total += even * betainc(x, term + 0.5, df / 2, true, false) + odd * betainc(x, term + 1, df / 2, true, false);
    [even, odd] = [(even * rate) / (term + 1), (odd * rate) / (term + 1.5)];
  }
  return computeNormalUpperTail(noncentrality) + total / 2;
}
