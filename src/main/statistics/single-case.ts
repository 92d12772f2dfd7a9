// One value against a sample: Crawford and Howell (1998), with the intervals of Crawford and Garthwaite (2002).
import type { Moments } from './descriptive.ts';
import { computeTTwoSidedP, computeTUpperTail, type Interval } from './distributions.ts';
import { computeEffectSizeInterval, runOneSampleTTest, type TTest } from './t-tests.ts';

export interface SingleCaseResult {
  t: number;
  df: number;
  p: number;
  /** The value's distance from the sample mean, in sample SDs. */
  z: number;
  /** The estimated proportion of the population that lies below the value. */
  below: number;
}

export function runCrawfordHowellTest(sample: Moments, value: number): SingleCaseResult {
  const meanTest = runOneSampleTTest({ ...sample, mean: value }, sample.mean);
  const t = meanTest.t / Math.sqrt(sample.n + 1);
  const df = sample.n - 1;
  return { t, df, p: computeTTwoSidedP(t, df), z: meanTest.d, below: computeTUpperTail(-t, df) };
}

/** Returns the 95% confidence interval for the z of `value`. */
export function computeSingleCaseZInterval(sample: Moments, value: number): Interval {
  return computeEffectSizeInterval(runOneSampleTTest({ ...sample, mean: value }, sample.mean), sample.n);
}

/**
 * Runs two one-sided tests (TOST) that a difference lies within `margin` of zero, and returns the one with the larger
 * p.
 */
export function runEquivalenceTest({ meanDiff, se, df }: TTest, margin: number): { t: number; df: number; p: number } {
  const t = se > 0 ? (margin - Math.abs(meanDiff)) / se : NaN;
  return { t, df, p: computeTUpperTail(t, df) };
}
