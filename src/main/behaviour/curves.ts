// One observer's psychometric curve: its point of subjective equality (PSE), or why it has none.
import { range } from 'es-toolkit';
import { createBinomialSampler } from '../statistics/binomial.ts';
import { mean, computeQuantiles, sum } from '../statistics/descriptive.ts';
import {
  computeChiSquaredUpperTail,
  limitInterval,
  normalQuantile,
  computeNormalUpperTail,
  tQuantile,
  type Interval,
} from '../statistics/distributions.ts';
import {
  fitPsychometric,
  evaluatePsychometric,
  type LevelCounts,
  type PsychometricModel,
  type PsychometricFit,
} from '../statistics/psychometric.ts';
import type { Random } from '../utils/random.ts';

export const NO_PSE_REASONS = {
  'too few levels': 'fewer than three levels were tested',
  flat: 'the curve is flat',
  reversed: 'the curve runs the wrong way',
  outside: 'the 50% point lies outside the tested levels',
};
export type NoPseReason = keyof typeof NO_PSE_REASONS;

const PARAMETER_NAMES = ['pse', 'slope', 'guess', 'lapse'] as const;
type ParameterName = (typeof PARAMETER_NAMES)[number];

/** NaN marks a missing value. The field names are saved in projects. */
export interface PsychometricCurve extends Record<ParameterName, number> {
  /** The observed counts, in ascending order of level. */
  levels: LevelCounts[];
  /**
   * 95% confidence intervals. A fixed rate has none. The slope has no upper limit if many resamples are step functions.
   */
  intervals: Record<ParameterName, Interval>;
  noPse: NoPseReason | null;
  /** Whether the responses are a step function, which has a PSE but no slope. */
  isStep: boolean;
  deviance: number;
  /** The probability of a deviance at least this large under the fitted curve. It is NaN for a network. */
  fitP: number;
  /** The root-mean-square difference between the observed proportions and the curve. */
  error: number;
  isPoor: boolean;
  /** The fitted proportions at `CURVE_POINT_COUNT` equally spaced levels, from the lowest to the highest. */
  line: number[];
}

export const CURVE_POINT_COUNT = 61;
const ALPHA = 0.05;
const POOR_FIT_RMSE = 0.1;
const MISSING_INTERVAL: Interval = [NaN, NaN];

const getProportion = ({ k, n }: LevelCounts): number => k / n;

/** Interpolates linearly between `points`, which are sorted by x. Returns NaN if `x` is outside their range. */
export function interpolateLinear(points: [x: number, y: number][], x: number): number {
  const nextIndex = points.findIndex(([pointX]) => pointX >= x - 1e-9);
  if (nextIndex <= 0) return nextIndex === 0 && points[0][0] <= x + 1e-9 ? points[0][1] : NaN;
  const [x0, y0] = points[nextIndex - 1];
  const [x1, y1] = points[nextIndex];
  return y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
}

export const listCurvePositions = (minLevel: number, maxLevel: number): number[] =>
  range(CURVE_POINT_COUNT).map((index) => minLevel + ((maxLevel - minLevel) * index) / (CURVE_POINT_COUNT - 1));

/** Interpolates the PSE between the last level with a proportion below 0.5 and the first with one above 0.5. */
function estimateStep(levels: LevelCounts[]): { pse: number; interval: Interval } {
  const low = levels.findLast((level) => getProportion(level) < 0.5);
  const high = levels.find((level) => getProportion(level) > 0.5);
  if (!low || !high || low.x > high.x) return { pse: NaN, interval: MISSING_INTERVAL };
  const transitionLevels = levels.filter(({ x }) => x >= low.x && x <= high.x);
  const pse = interpolateLinear(
    transitionLevels.map((level) => [getProportion(level), level.x]),
    0.5,
  );
  // A level with both responses may lie on either side of the step, so the interval extends to its neighbour.
  const [before, after] = [low, high].map((level, endIndex) =>
    getProportion(level) % 1 === 0
      ? level
      : (levels.at(Math.max(0, levels.indexOf(level) + 2 * endIndex - 1)) ?? level),
  );
  return { pse, interval: [before.x, after.x] };
}

/** Returns the curve and its fit. The intervals are missing, except for the PSE of a step function. */
function fitCurve(
  levels: LevelCounts[],
  model: PsychometricModel,
  isFlat: (fit: PsychometricFit, rise: number) => boolean,
): [PsychometricCurve, PsychometricFit] {
  const fit = fitPsychometric(levels, model);
  const isStep = fit.status === 'separated';
  const observed = levels.map((level): [number, number] => [level.x, getProportion(level)]);
  const predictProportion = (x: number): number =>
    isStep ? interpolateLinear(observed, x) : evaluatePsychometric(x, fit, model);
  const minLevel = levels[0].x;
  const maxLevel = levels[levels.length - 1].x;
  const rise = predictProportion(maxLevel) - predictProportion(minLevel);
  const estimates = {
    pse: isStep ? estimateStep(levels).pse : fit.pse,
    slope: fit.slope,
    guess: fit.guess,
    lapse: fit.lapse,
  };
  const failedChecks: Record<NoPseReason, boolean> = {
    'too few levels': levels.length < 3,
    flat: isFlat(fit, rise),
    reversed: rise < 0,
    outside: !(estimates.pse >= minLevel && estimates.pse <= maxLevel),
  };
  const noPse = (Object.keys(failedChecks) as NoPseReason[]).find((reason) => failedChecks[reason]) ?? null;
  const curve: PsychometricCurve = {
    ...estimates,
    pse: noPse ? NaN : estimates.pse,
    levels,
    noPse,
    isStep: isStep && !noPse,
    intervals: {
      pse: isStep && !noPse ? estimateStep(levels).interval : MISSING_INTERVAL,
      slope: MISSING_INTERVAL,
      guess: MISSING_INTERVAL,
      lapse: MISSING_INTERVAL,
    },
    deviance: fit.deviance,
    fitP: NaN,
    isPoor: false,
    error: isStep ? NaN : Math.sqrt(mean(observed.map(([x, proportion]) => (proportion - predictProportion(x)) ** 2))),
    line: listCurvePositions(minLevel, maxLevel).map(predictProportion),
  };
  return [curve, fit];
}

/**
 * Returns Efron's bias-corrected percentile interval. The correction matters because slopes tend to be overestimated.
 */
function computeBiasCorrectedInterval(estimate: number, resamples: number[]): Interval {
  const fractionBelow = mean(
    resamples.map((value) => (value === estimate ? 0.5 : (1 + Math.sign(estimate - value)) / 2)),
  );
  if (Number.isNaN(fractionBelow)) return MISSING_INTERVAL;
  const [bias, criticalZ] = [Math.max(0.2, Math.min(0.8, fractionBelow)), 1 - ALPHA / 2].map((probability) =>
    normalQuantile(probability, 0, 1),
  );
  const [low, high] = computeQuantiles(
    resamples,
    [-criticalZ, criticalZ].map((z) => computeNormalUpperTail(-2 * bias - z)),
  );
  return limitInterval([low, high]);
}

/**
 * A curve is flat unless it fits significantly better than a constant. The intervals and `fitP` come from a parametric
 * bootstrap with `resampleCount` resamples (Wichmann and Hill 2001).
 */
export function fitParticipantCurve(
  levels: LevelCounts[],
  model: PsychometricModel,
  resampleCount: number,
  random: Random,
): PsychometricCurve {
  const [curve, fit] = fitCurve(
    levels,
    model,
    ({ gain }) => !(computeChiSquaredUpperTail(Math.max(0, gain), 1) < ALPHA),
  );
  if (fit.status === 'separated' || levels.length < 3) return curve;
  const samplers = levels.map(({ x, n }) => createBinomialSampler(n, evaluatePsychometric(x, fit, model), random));
  const resamples = range(resampleCount).map(() => {
    const responses = levels.map(({ x, n }, index) => ({ x, k: samplers[index](), n }));
    const sampleFit = fitPsychometric(responses, model, fit);
    if (sampleFit.status !== 'separated') return sampleFit;
    return { ...sampleFit, pse: estimateStep(responses).pse, slope: Math.sign(fit.slope) * Infinity };
  });
  for (const name of PARAMETER_NAMES)
    curve.intervals[name] = computeBiasCorrectedInterval(
      fit[name],
      resamples.map((sampleFit) => sampleFit[name]),
    );
  if (curve.noPse) curve.intervals.pse = MISSING_INTERVAL;
  const fitP = (1 + resamples.filter(({ deviance }) => deviance >= fit.deviance).length) / (1 + resampleCount);
  return { ...curve, fitP, isPoor: fitP < ALPHA };
}

/**
 * Fits a network's probabilities, which have no trials to resample. A curve is flat if it rises by less than `minRise`.
 * The intervals come from the residuals, so they express only how well the curve's shape constrains the estimates.
 */
export function fitNetworkCurve(levels: LevelCounts[], model: PsychometricModel, minRise: number): PsychometricCurve {
  const [curve, fit] = fitCurve(levels, model, (_, rise) => Math.abs(rise) < Math.max(minRise, 1e-9));
  const df = levels.length - 2 - [model.guess, model.lapse].filter((rate) => rate === null).length;
  if (fit.status === 'separated' || df < 1) return curve;
  const pearsonChiSquared = sum(
    levels.map(({ x, k }) => {
      const p = evaluatePsychometric(x, fit, model);
      return (k - p) ** 2 / Math.max(p * (1 - p), 1e-12);
    }),
  );
  const marginFactor = tQuantile(1 - ALPHA / 2, df) * Math.sqrt(pearsonChiSquared / df);
  curve.intervals.pse = limitInterval([curve.pse - marginFactor * fit.muSe, curve.pse + marginFactor * fit.muSe]);
  curve.intervals.slope = limitInterval([
    fit.slope - marginFactor * fit.slopeSe,
    fit.slope + marginFactor * fit.slopeSe,
  ]);
  return { ...curve, isPoor: curve.error > POOR_FIT_RMSE };
}
