// As R's `t.test`. The tests need only each sample's moments, so they also accept published summary statistics.
import { computeMoments, type Moments } from './descriptive.ts';
import {
  computeNoncentralTCdf,
  computePFromTails,
  tQuantile,
  computeTUpperTail,
  type Alternative,
  type Interval,
} from './distributions.ts';

export interface Hypothesis {
  alternative?: Alternative;
  confLevel?: number;
}

export interface TTest {
  meanDiff: number;
  se: number;
  t: number;
  df: number;
  p: number;
  /** One-sided if the test is. */
  ci: Interval;
  /** Cohen's d. */
  d: number;
}

function createTTest(meanDiff: number, se: number, df: number, sd: number, hypothesis: Hypothesis): TTest {
  const { alternative = 'two.sided', confLevel = 0.95 } = hypothesis;
  const t = se > 0 ? meanDiff / se : NaN;
  const margin = se * tQuantile(alternative === 'two.sided' ? (1 + confLevel) / 2 : confLevel, df);
  return {
    meanDiff,
    se,
    t,
    df,
    p: computePFromTails(computeTUpperTail(-t, df), computeTUpperTail(t, df), alternative),
    ci: [
      alternative === 'less' ? -Infinity : meanDiff - margin,
      alternative === 'greater' ? Infinity : meanDiff + margin,
    ],
    d: sd > 0 ? meanDiff / sd : NaN,
  };
}

/** The interval is for the mean's distance from `mu`. */
export function runOneSampleTTest({ mean, variance, n }: Moments, mu: number, hypothesis: Hypothesis = {}): TTest {
  return createTTest(mean - mu, Math.sqrt(variance / n), n - 1, Math.sqrt(variance), hypothesis);
}

export function runPairedTTest(x: readonly number[], y: readonly number[], hypothesis: Hypothesis = {}): TTest {
  return runOneSampleTTest(computeMoments(x.map((value, index) => value - y[index])), 0, hypothesis);
}

/** d is in units of the square root of the mean of the two variances. */
export function runWelchTTest(x: Moments, y: Moments, hypothesis: Hypothesis = {}): TTest {
  const meanVarianceX = x.variance / x.n;
  const meanVarianceY = y.variance / y.n;
  const df = (meanVarianceX + meanVarianceY) ** 2 / (meanVarianceX ** 2 / (x.n - 1) + meanVarianceY ** 2 / (y.n - 1));
  return createTTest(
    x.mean - y.mean,
    Math.sqrt(meanVarianceX + meanVarianceY),
    df,
    Math.sqrt((x.variance + y.variance) / 2),
    hypothesis,
  );
}

export function runStudentTTest(x: Moments, y: Moments, hypothesis: Hypothesis = {}): TTest {
  const df = x.n + y.n - 2;
  const sd = Math.sqrt(((x.n - 1) * x.variance + (y.n - 1) * y.variance) / df);
  return createTTest(x.mean - y.mean, sd * Math.sqrt(1 / x.n + 1 / y.n), df, sd, hypothesis);
}

/**
 * Returns a two-sided interval for d by inverting the noncentral t. `n` is the sample size, or 1 / (1/n1 + 1/n2) for
 * two samples.
 */
export function computeEffectSizeInterval({ t, df }: TTest, n: number, confLevel = 0.95): Interval {
  const findNoncentrality = (probability: number): number => {
    const searchRadius = 10 * (Math.abs(t) + 1);
    let low = t - searchRadius;
    let high = t + searchRadius;
    while (high - low > 1e-11 * searchRadius) {
      const middle = (low + high) / 2;
      if (computeNoncentralTCdf(t, df, middle) > probability) low = middle;
      else high = middle;
    }
    return (low + high) / 2;
  };
  return [findNoncentrality((1 + confLevel) / 2) / Math.sqrt(n), findNoncentrality((1 - confLevel) / 2) / Math.sqrt(n)];
}
