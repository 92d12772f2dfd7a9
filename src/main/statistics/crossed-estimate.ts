// Estimates the mean of scores for which images, runs and participants are crossed random factors.
import { range } from 'es-toolkit';
import {
  getEffectColumns,
  combineScores,
  computeMeanSquareEffect,
  dropMissingScores,
  type CrossedScore,
} from './crossed-scores.ts';
import { mean, sum, variance } from './descriptive.ts';
import { tQuantile, computeTTwoSidedP, type Interval } from './distributions.ts';

/** NaN marks an undefined value. */
export interface CrossedEstimate {
  estimate: number;
  standardError: number;
  t: number;
  df: number;
  p: number;
  /** The 95% confidence interval, not corrected for multiple comparisons. */
  interval: Interval;
  /** The estimate over the standard deviation between images. */
  dz: number;
  /** The number of images that have a score. */
  images: number;
}

/** A standard deviation below this fraction of the scores' size is rounding error. */
const ROUNDING_TOLERANCE = 1e-7;

/**
 * If a score is nonlinear in the participants, its gradient at the limits of the interval differs from that at the
 * estimate.
 * Over two standard errors, the mean gradient differs by at most the Frobenius norm of the Hessian, so that norm is
 * added.
 */
function computeParticipantVariance(scores: CrossedScore[]): number {
  const gradientNorm = Math.sqrt(computeMeanSquareEffect(scores, 'participantEffects'));
  const curvatureNorm = Math.sqrt(2 * computeMeanSquareEffect(scores, 'curvature'));
  return (gradientNorm + curvatureNorm) ** 2;
}

/** A component of the variance of the mean. */
interface VarianceComponent {
  variance: number;
  df: number;
}

/**
 * If scores depend on the other images' gaze, this is a jackknife that also omits each group of images from that gaze.
 */
function computeImageVariance(scores: CrossedScore[]): VarianceComponent {
  const values = scores.map(({ value }) => value);
  const groupCount = scores.at(0)?.centre?.effects.length ?? 0;
  if (groupCount === 0) return { variance: variance(values) / values.length, df: values.length - 1 };
  const estimate = mean(values);
  const changes = range(groupCount).flatMap((group) => {
    let total = 0;
    let count = 0;
    let isEmpty = true;
    for (const { value, centre } of scores) {
      const effect = centre?.effects[group] || 0;
      isEmpty &&= effect === 0 && centre?.group !== group;
      if (centre?.group === group) continue;
      total += value - effect;
      count++;
    }
    return isEmpty ? [] : total / count - estimate;
  });
  const { length } = changes;
  return { variance: (variance(changes) * (length - 1) ** 2) / length, df: Math.min(length, values.length) - 1 };
}

/**
 * The variance is the multiway cluster-robust one (Cameron, Gelbach and Miller 2011). `participantDf` is the degrees of
 * freedom of the participants' component, and `designEffect` multiplies the images' component. With one run, one image
 * or no variation, there is no test and no interval.
 */
export function computeCrossedEstimate(
  allScores: CrossedScore[],
  participantDf: number,
  designEffect = 1,
): CrossedEstimate {
  const scores = dropMissingScores(allScores);
  const imageCount = scores.length;
  const values = scores.map(({ value }) => value);
  const runs = getEffectColumns(scores, 'runs');
  const participants = getEffectColumns(scores, 'participantEffects');
  const computeNoise = (columns: number[][]): number => mean(columns.map(variance)) / imageCount || 0;

  const { variance: betweenImages, df: imageDf } = computeImageVariance(scores);
  const imageVariance = designEffect * betweenImages;
  const runVariance = runs.length > 0 ? variance(runs.map(mean)) / runs.length : 0;
  const participantVariance = computeParticipantVariance(scores);
  // The interactions with images are in the images' component and in the other two, so they are subtracted once.
  const interactions = (runs.length > 1 ? computeNoise(runs) / (runs.length - 1) : 0) + computeNoise(participants);
  const total = Math.max(runVariance + participantVariance + Math.max(0, imageVariance - interactions), imageVariance);

  // The harmonic mean of the degrees of freedom, weighted by variance, is the first-order form of Cochran and Cox's
  // (1950) critical value. Satterthwaite's formula rejects over 7% of nulls with three runs.
  const components: VarianceComponent[] = [
    { variance: imageVariance, df: imageDf },
    { variance: runVariance, df: runs.length - 1 },
    { variance: participantVariance, df: participantDf },
  ].filter((component) => component.variance > 0);
  const estimate = mean(values);
  const roundingError = ROUNDING_TOLERANCE * Math.max(1, Math.abs(estimate));
  const standardError = Math.sqrt(total) < roundingError ? 0 : Math.sqrt(total);
  const df =
    standardError > 0
      ? sum(components.map((component) => component.variance)) /
        sum(components.map((component) => component.variance / component.df))
      : NaN;
  const t = df > 0 ? estimate / standardError : NaN;
  const margin = tQuantile(0.975, df) * standardError;
  const imageSd = Math.sqrt(variance(values));
  return {
    estimate,
    standardError,
    t,
    df,
    p: computeTTwoSidedP(t, df),
    interval: [estimate - margin, estimate + margin],
    dz: imageSd > roundingError ? estimate / imageSd : NaN,
    images: imageCount,
  };
}

/**
 * Replaces a proportion's interval with Wilson's, at the effective sample size. Unlike the symmetric interval it keeps
 * its coverage near 0 and 1. If the standard error is 0, the sample size is the number of images.
 */
export function applyWilsonInterval(result: CrossedEstimate): CrossedEstimate {
  const { estimate: proportion, standardError, images: imageCount } = result;
  const isConstant = standardError === 0;
  const sampleSize = isConstant ? imageCount : (proportion * (1 - proportion)) / standardError ** 2;
  const ratio = tQuantile(0.975, isConstant ? imageCount - 1 : result.df) ** 2 / sampleSize;
  const centre = (proportion + ratio / 2) / (1 + ratio);
  const margin = Math.sqrt(ratio * proportion * (1 - proportion) + ratio ** 2 / 4) / (1 + ratio);
  return { ...result, interval: [Math.max(0, centre - margin), Math.min(1, centre + margin)] };
}

export interface CrossedDesign {
  /** The shape is [images, conditions]. */
  scores: CrossedScore[][];
  /** For each image, the indices of the participants who saw it. */
  participants: number[][];
}

/** Returns the conditions' means over runs, for each image that has a score in every condition. */
export function getMeansByImage({ scores }: CrossedDesign): Map<number, number[]> {
  const means = scores.map((conditions) => conditions.map(({ value }) => value));
  return new Map([...means.entries()].filter(([, values]) => !values.some(Number.isNaN)));
}

/** Estimates each contrast of the conditions, on those of `imageIndices` that have a score in every condition. */
export function estimateContrasts(
  design: CrossedDesign,
  contrasts: number[][],
  imageIndices = [...design.scores.keys()],
): CrossedEstimate[] {
  const complete = imageIndices.filter((imageIndex) =>
    design.scores[imageIndex].every(({ value }) => !Number.isNaN(value)),
  );
  const participantCount = new Set(complete.flatMap((imageIndex) => design.participants[imageIndex])).size;
  return contrasts.map((contrast) => {
    const terms = [...contrast.entries()].filter(([, weight]) => weight !== 0);
    const scores = complete.map((imageIndex) =>
      terms.length === 1 && terms[0][1] === 1
        ? design.scores[imageIndex][terms[0][0]]
        : combineScores(terms.map(([conditionIndex, weight]) => [weight, design.scores[imageIndex][conditionIndex]])),
    );
    return computeCrossedEstimate(scores, Math.max(1, participantCount - 1));
  });
}
