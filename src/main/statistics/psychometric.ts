// Maximum-likelihood psychometric functions: P = guess + (1 - guess - lapse) F(intercept + slope x).

import { dot, sum } from './descriptive.ts';
import { normalQuantile, computeNormalUpperTail } from './distributions.ts';

/** `k` of `n` responses at level `x`. A network's probability is a `k` with an `n` of 1. */
export interface LevelCounts {
  x: number;
  k: number;
  n: number;
}

const logistic = (z: number): number => 1 / (1 + Math.exp(-z));

/** `density` also receives the smaller tail of the distribution function at `z`. */
const SHAPES = {
  logistic: {
    cdf: logistic,
    density: (_z: number, tail: number) => tail * (1 - tail),
    quantile: (p: number) => Math.log(p / (1 - p)),
  },
  gaussian: {
    cdf: (z: number) => computeNormalUpperTail(-z),
    density: (z: number) => Math.exp(-(z * z) / 2) / Math.sqrt(2 * Math.PI),
    quantile: (p: number) => normalQuantile(p, 0, 1),
  },
};

/** A rate that is null is fitted, from 0 to `maxRate`. */
export interface PsychometricModel {
  shape: keyof typeof SHAPES;
  guess: number | null;
  lapse: number | null;
  maxRate: number;
}

type Estimates = 'intercept' | 'slope' | 'guess' | 'lapse' | 'mu' | 'sigma' | 'slopeAtMu' | 'deviance';

export interface PsychometricFit extends Record<Estimates, number> {
  /** `separated`: a step fits at least as well as any curve, so there are no estimates. */
  status: 'ok' | 'out_of_range' | 'flat' | 'separated';
  /** The level at which P is 0.5. It equals `mu` unless the guess and lapse rates differ. */
  pse: number;
  /** The standard error of `mu`. */
  muSe: number;
  slopeSe: number;
  /** The reduction in deviance from a constant to the curve or to a step function, whichever fits better. */
  gain: number;
}

/** Intercept, slope, guess and lapse. */
type Parameters = number[];

/** `q` is 1 - `p`, which the caller may compute without cancellation error. */
function computeDeviance({ k, n }: LevelCounts, p: number, q = 1 - p): number {
  return 2 * ((k > 0 ? k * Math.log(k / (n * p)) : 0) + (k < n ? (n - k) * Math.log((n - k) / (n * q)) : 0));
}

interface Evaluation {
  parameters: Parameters;
  deviance: number;
  score: number[];
  /** The Fisher information matrix, with shape [4, 4]. */
  information: number[];
}

function evaluateLikelihood(
  levels: readonly LevelCounts[],
  model: PsychometricModel,
  parameters: Parameters,
): Evaluation {
  const [intercept, slope, guess, lapse] = parameters;
  const { cdf, density } = SHAPES[model.shape];
  const fittedCount = model.guess === null || model.lapse === null ? 4 : 2;
  const result = { parameters, deviance: 0, score: [0, 0, 0, 0], information: new Array<number>(16).fill(0) };
  const span = 1 - guess - lapse;
  const gradient = [NaN, NaN, NaN, NaN];
  for (const level of levels) {
    const z = intercept + slope * level.x;
    // The smaller tail is the one that rounding would lose.
    const tail = cdf(-Math.abs(z));
    const below = z < 0 ? tail : 1 - tail;
    const above = z < 0 ? 1 - tail : tail;
    const p = guess + span * below;
    const q = lapse + span * above;
    const derivative = span * density(z, tail);
    gradient[0] = derivative;
    gradient[1] = derivative * level.x;
    gradient[2] = above;
    gradient[3] = -below;
    const weight = 1 / Math.max(p * q, 1e-150);
    result.deviance += computeDeviance(level, p, q);
    for (let row = 0; row < fittedCount; row++) {
      result.score[row] += weight * (level.k * q - (level.n - level.k) * p) * gradient[row];
      for (let column = 0; column < fittedCount; column++)
        result.information[4 * row + column] += level.n * weight * gradient[row] * gradient[column];
    }
  }
  return result;
}

/**
 * Solves for the parameters at `freeIndices` by Gauss-Jordan elimination, and returns 0 for any that is not
 * identifiable.
 * A bootstrap calls this a million times, and a matrix library would take ten times as long.
 */
function solveLinearSystem(information: number[], freeIndices: number[], rightHandSide: number[]): number[] {
  const matrix = information.slice();
  const solution = [0, 0, 0, 0];
  for (const index of freeIndices) solution[index] = rightHandSide[index];
  for (const pivot of freeIndices) {
    if (!(matrix[5 * pivot] > 1e-13 * information[5 * pivot])) matrix[5 * pivot] = Infinity;
    for (const row of freeIndices) {
      if (row === pivot) continue;
      const factor = matrix[4 * row + pivot] / matrix[5 * pivot];
      for (const column of freeIndices)
        if (column > pivot) matrix[4 * row + column] -= factor * matrix[4 * pivot + column];
      solution[row] -= factor * solution[pivot];
    }
  }
  for (const index of freeIndices) solution[index] /= matrix[5 * index];
  return solution;
}

const MAX_ITERATION_COUNT = 300;
/**
 * Near the maximum a step reduces the deviance by less than this rounding error, so it is accepted without improvement.
 */
const DEVIANCE_TOLERANCE = 1e-9;

/** Fisher scoring with step halving. A rate at its bound is held there while its score points outward. */
function maximizeLikelihood(
  levels: readonly LevelCounts[],
  model: PsychometricModel,
  start: Parameters,
  minGain: number,
): Evaluation {
  const clampParameter = (value: number, index: number): number =>
    index < 2 ? value : Math.max(0, Math.min(model.maxRate, value));
  const fittedIndices = [0, 1, ...(model.guess === null ? [2] : []), ...(model.lapse === null ? [3] : [])];
  let best = evaluateLikelihood(levels, model, start);
  for (let iteration = 0; iteration < MAX_ITERATION_COUNT; iteration++) {
    const { parameters, score, information, deviance } = best;
    const canMove = (index: number): boolean =>
      index < 2 || clampParameter(parameters[index] + Math.sign(score[index]), index) !== parameters[index];
    const step = solveLinearSystem(information, fittedIndices.filter(canMove), score);
    const expectedGain = dot(step, score);
    for (let stepSize = 1; stepSize > 1e-9 && best.parameters === parameters; stepSize /= 2) {
      const candidate = evaluateLikelihood(
        levels,
        model,
        parameters.map((value, index) =>
          step[index] === 0 ? value : clampParameter(value + stepSize * step[index], index),
        ),
      );
      if (
        candidate.deviance < deviance ||
        (stepSize === 1 && expectedGain < DEVIANCE_TOLERANCE && candidate.deviance < deviance + DEVIANCE_TOLERANCE)
      )
        best = candidate;
    }
    if (best.parameters === parameters || expectedGain < minGain) break;
  }
  return best;
}

/**
 * Returns the deviances of a constant and of the best step function in either direction. The level at the step may have
 * any height.
 */
function computeReferenceDeviances(
  levels: readonly LevelCounts[],
  { guess, lapse, maxRate }: PsychometricModel,
): [line: number, step: number] {
  const resolveRate = (fixedRate: number | null, observedRate: number): number =>
    fixedRate ?? Math.min(maxRate, observedRate || 0);
  const totals = { x: 0, k: sum(levels.map(({ k }) => k)), n: sum(levels.map(({ n }) => n)) };
  const constantDeviance = sum(levels.map((level) => computeDeviance(level, totals.k / totals.n)));
  // Levels at one height can be pooled, so each step costs the same however many there are.
  const computeLoss = (k: number, n: number, p: number): number =>
    -2 * ((k > 1e-12 ? k * Math.log(p) : 0) + (n - k > 1e-12 ? (n - k) * Math.log(1 - p) : 0));
  const sorted = levels.toSorted((a, b) => a.x - b.x);
  let minLoss = Infinity;
  for (const ordered of [sorted, sorted.toReversed()]) {
    const low = { k: 0, n: 0 };
    const tryStep = (k: number, n: number): void => {
      const highK = totals.k - low.k - k;
      const highN = totals.n - low.n - n;
      const lowerAsymptote = resolveRate(guess, low.k / low.n);
      const upperAsymptote = 1 - resolveRate(lapse, 1 - highK / highN);
      const height = Math.max(lowerAsymptote, Math.min(upperAsymptote, k / n || 0));
      const total =
        computeLoss(low.k, low.n, lowerAsymptote) +
        computeLoss(k, n, height) +
        computeLoss(highK, highN, upperAsymptote);
      if (total < minLoss) minLoss = total;
    };
    for (let first = 0, next = 0; first < ordered.length; first = next) {
      const atStep = { k: 0, n: 0 };
      for (; next < ordered.length && ordered[next].x === ordered[first].x; next++)
        [atStep.k, atStep.n] = [atStep.k + ordered[next].k, atStep.n + ordered[next].n];
      tryStep(0, 0);
      tryStep(atStep.k, atStep.n);
      [low.k, low.n] = [low.k + atStep.k, low.n + atStep.n];
    }
    tryStep(0, 0);
  }
  return [constantDeviance, constantDeviance + minLoss - computeLoss(totals.k, totals.n, totals.k / totals.n)];
}

export function evaluatePsychometric(
  x: number,
  { intercept, slope, guess, lapse }: PsychometricFit,
  { shape }: PsychometricModel,
): number {
  return guess + (1 - guess - lapse) * SHAPES[shape].cdf(intercept + slope * x);
}

/** An iteration that reduces the deviance by less than this ends within about 0.01 standard errors of the maximum. */
const RESAMPLE_MIN_GAIN = 0.01;

/** For a bootstrap resample, `generatingFit` is the only starting point, and the convergence criterion is looser. */
export function fitPsychometric(
  observedLevels: readonly LevelCounts[],
  model: PsychometricModel,
  generatingFit?: PsychometricFit,
): PsychometricFit {
  // Levels are rescaled to the range -1 to 1 for the fit, whatever their unit.
  let minLevel = Infinity;
  let maxLevel = -Infinity;
  for (const { x } of observedLevels) {
    minLevel = Math.min(minLevel, x);
    maxLevel = Math.max(maxLevel, x);
  }
  const midpoint = (minLevel + maxLevel) / 2;
  const halfRange = (maxLevel - minLevel) / 2 || 1;
  const levels = observedLevels.map(({ x, k, n }) => ({ x: (x - midpoint) / halfRange, k, n }));
  const rates = [model.guess, model.lapse].map((rate) => rate ?? model.maxRate / 4);
  // With non-zero guess or lapse rates, the likelihood can have several local maxima.
  const starts = generatingFit
    ? [[generatingFit.intercept + generatingFit.slope * midpoint, generatingFit.slope * halfRange]]
    : rates.some(Boolean)
      ? [-0.5, 0, 0.5].flatMap((mu) => [-4, 3, 12].map((b) => [-b * mu, b]))
      : [[0, 0]];
  const [{ parameters, deviance, information }] = starts
    .map((start) => maximizeLikelihood(levels, model, [...start, ...rates], generatingFit ? RESAMPLE_MIN_GAIN : 1e-17))
    .sort((first, second) => first.deviance - second.deviance);
  // With no lapses, a step function allows only one level to have both responses.
  const cannotBeStep = !rates.some(Boolean) && levels.filter(({ k, n }) => k > 0 && k < n).length > 1;
  const [constantDeviance, stepDeviance] =
    generatingFit && cannotBeStep ? [NaN, Infinity] : computeReferenceDeviances(levels, model);
  const isSeparated = stepDeviance <= deviance + 1e-7;
  const isFlat = Math.abs(parameters[1]) < 1e-9;
  const [a, b, guess, lapse] = isSeparated ? parameters.map(() => NaN) : parameters;
  const slope = isFlat && !isSeparated ? 0 : b / halfRange;
  const sigma = slope === 0 ? NaN : 1 / slope;
  const mu = midpoint - a * sigma;
  const { quantile, density } = SHAPES[model.shape];
  const pse = Math.max(guess, lapse) < 0.5 ? mu + sigma * quantile((0.5 - guess) / (1 - guess - lapse)) : NaN;
  const gradient = [1, -a / b, 0, 0];
  return {
    status: isSeparated ? 'separated' : isFlat ? 'flat' : pse < minLevel || pse > maxLevel ? 'out_of_range' : 'ok',
    intercept: a - slope * midpoint,
    slope,
    guess,
    lapse,
    mu,
    sigma,
    pse,
    gain: constantDeviance - Math.min(deviance, stepDeviance),
    muSe: Math.abs(sigma) * Math.sqrt(dot(gradient, solveLinearSystem(information, [0, 1], gradient))),
    slopeSe: Math.sqrt(solveLinearSystem(information, [0, 1], [0, 1, 0, 0])[1]) / halfRange,
    slopeAtMu: ((1 - guess - lapse) * density(0, 0.5)) / sigma,
    deviance: isSeparated ? NaN : Math.max(0, deviance),
  };
}
