// Builds crossed designs: each image's scores, with their variation between runs and when one participant is left out (the jackknife).
import { chunk, range, uniq } from 'es-toolkit';
import { computeFisherZ } from '../../statistics/correlation.ts';
import type { CrossedDesign } from '../../statistics/crossed-estimate.ts';
import { averageOverRuns, type CrossedScore } from '../../statistics/crossed-scores.ts';
import { mean, sum } from '../../statistics/descriptive.ts';
import { getMatrixRow } from '../../utils/arrays.ts';
import { checkImageOrder } from '../image-order.ts';
import type { ProjectedGaze } from '../gaze/project-gaze.ts';
import { checkScoreOrder, type RunScores } from '../saliency/score.ts';

export interface WithParticipants {
  participants: string[];
}

/** The numbers of conditions and runs. `runs` is zero if each condition has a single score that is not a sample of runs. */
export type DesignSize = Record<'conditions' | 'runs', number>;

/** One condition's score on one image. */
export interface ImageScore {
  /** One value for each run, or a single number if there are no runs. NaN is missing. */
  value: number[] | number;
  /** The score without each of the image's participants in turn. Absent if it does not depend on them. */
  leaveOneOut?: number[];
  /** The second derivative in the weights of two of the image's participants. Absent for a linear score. */
  getCurvature?: (first: number, second: number) => number;
}

/** Reshapes `values` from a flat list to [condition, run]. */
export function splitByCondition(values: ArrayLike<number>, { runs: runCount }: DesignSize): ImageScore['value'][] {
  return runCount > 0 ? chunk(Array.from(values), runCount) : Array.from(values);
}

/** The second-order term shrinks as 1 / participants² while its cost grows as participants², so large samples omit it. */
const MAX_PARTICIPANTS_FOR_CURVATURE = 100;

/** Returns an effect for each pair of participants. Their mean square is the variance of the second-order term. */
function listCurvatures(
  getCurvature: NonNullable<ImageScore['getCurvature']>,
  participantIndices: number[],
  participantCount: number,
): number[] {
  if (participantCount > MAX_PARTICIPANTS_FOR_CURVATURE || participantIndices.length < 3) return [];
  const pairCount = (participantCount * (participantCount - 1)) / 2;
  const effects = new Array<number>(pairCount).fill(0);
  // The factor n / (n - 1) is the jackknife's.
  const scale = (Math.sqrt(pairCount) * participantIndices.length) / (participantIndices.length - 1);
  for (const [first, later] of participantIndices.entries()) {
    for (const [second, earlier] of participantIndices.entries())
      if (earlier < later) effects[(later * (later - 1)) / 2 + earlier] = scale * getCurvature(first, second);
  }
  return effects;
}

export function buildCrossedDesign<Image extends WithParticipants>(
  images: Image[],
  scoreImage: (image: Image) => ImageScore[],
): CrossedDesign {
  const names = uniq(images.flatMap(({ participants }) => participants));
  const indexByName = new Map(names.map((name, index) => [name, index]));
  const participants = images.map((image) => image.participants.map((name) => indexByName.get(name) ?? 0));
  const imageScores = images.map(scoreImage);
  const getMean = ({ value }: ImageScore): number => mean([value].flat());
  const conditionMeans = (imageScores.at(0) ?? []).map((_, condition) =>
    mean(imageScores.map((row) => getMean(row[condition]))),
  );

  const toCrossedScore = (score: ImageScore, participantIndices: number[], condition: number): CrossedScore => {
    const { value, leaveOneOut, getCurvature } = score;
    const participantEffects = new Array<number>(leaveOneOut && names.length > 1 ? names.length : 0).fill(0);
    if (leaveOneOut && participantEffects.length > 0) {
      const centre = mean(leaveOneOut);
      for (const [index, participant] of participantIndices.entries()) {
        // Leaving out an image's only participant leaves out the image.
        const change =
          participantIndices.length > 1 ? centre - leaveOneOut[index] : getMean(score) - conditionMeans[condition];
        // With this factor, the mean square over the participants is the jackknife's variance.
        participantEffects[participant] = Math.sqrt(names.length - 1) * change || 0;
      }
    }
    const curvature = getCurvature && listCurvatures(getCurvature, participantIndices, names.length);
    return {
      ...(typeof value === 'number'
        ? { value, runs: [], participantEffects }
        : averageOverRuns(value, participantEffects)),
      curvature,
    };
  };
  const scores = imageScores.map((row, image) =>
    row.map((score, condition) => toCrossedScore(score, participants[image], condition)),
  );
  return { scores, participants };
}

/** The score sum(numerators) / sum(denominators), in which each participant has one term. */
export function scoreRatio(numerators: ArrayLike<number>, denominators: ArrayLike<number>): ImageScore {
  const numerator = sum(numerators);
  const denominator = sum(denominators);
  const leaveOneOut = Array.from(numerators, (term, index) => (numerator - term) / (denominator - denominators[index]));
  return { value: numerator / denominator, leaveOneOut };
}

/** The sufficient statistics of one image's similarity. */
export interface PooledSimilarity extends WithParticipants {
  /** [participant, participant]: the covariance of their gaze maps. */
  covariance: Float64Array;
  /** For each condition, its standardised maps' covariance with each participant's gaze map, as a mean over runs. */
  agreements: Float64Array[];
  /** [condition, run]: Fisher's z with the pooled gaze map. */
  z: Float64Array;
}

export function poolRuns(runs: RunScores[], gaze: ProjectedGaze[], size: DesignSize): PooledSimilarity[] {
  const byCondition = chunk(checkScoreOrder(runs), Math.max(1, size.runs));
  let end = 0;
  return checkImageOrder(gaze).map(({ participants, covariance }, image) => {
    const start = end;
    end += participants.length;
    const agreements = byCondition.map((conditionRuns) =>
      Float64Array.from(participants, (_, index) =>
        mean(conditionRuns.map(({ agreement }) => agreement[start + index])),
      ),
    );
    return { participants, covariance, agreements, z: Float64Array.from(runs, ({ r }) => computeFisherZ(r[image])) };
  });
}

/** Returns the design for estimating each condition's similarity, as Fisher's z. */
export function buildSimilarityDesign(images: PooledSimilarity[], size: DesignSize): CrossedDesign {
  return buildCrossedDesign(images, ({ participants: { length }, covariance, agreements, z }) => {
    const total = sum(covariance);
    const rowSums = range(length).map((index) => sum(getMatrixRow(covariance, index, length)));
    const norms = rowSums.map((rowSum, index) => Math.sqrt(total - 2 * rowSum + covariance[index * (length + 1)]));
    return splitByCondition(z, size).map((value, condition): ImageScore => {
      const terms = agreements[condition];
      const agreement = sum(terms);
      const r = agreement / Math.sqrt(total);
      // The derivatives of the logarithm of the norm, and of r, in each participant's weight.
      const logNormGradients = rowSums.map((rowSum) => rowSum / total);
      const rGradients = logNormGradients.map(
        (logNormGradient, index) => terms[index] / Math.sqrt(total) - r * logNormGradient,
      );
      return {
        value,
        leaveOneOut: norms.map((norm, index) => computeFisherZ((agreement - terms[index]) / norm)),
        getCurvature(p, q) {
          const normTerm = covariance[p * length + q] / total - logNormGradients[p] * logNormGradients[q];
          const rTerm = -rGradients[p] * logNormGradients[q] - rGradients[q] * logNormGradients[p] - r * normTerm;
          return (rTerm + (2 * r * rGradients[p] * rGradients[q]) / (1 - r * r)) / (1 - r * r);
        },
      };
    });
  });
}

/**
 * Returns the design for differences between conditions, as r. The norm of the gaze map is common to the conditions, so it is held fixed,
 * which makes r a mean over the participants. Fisher's z, or a norm that varies, makes the test reject too often near r = 0.85.
 */
export function buildDifferenceDesign(images: PooledSimilarity[], size: DesignSize): CrossedDesign {
  return buildCrossedDesign(images, ({ participants: { length }, covariance, agreements, z }) => {
    const normTerms = new Array<number>(length).fill(Math.sqrt(sum(covariance)) / length);
    return splitByCondition(z.map(Math.tanh), size).map((value, condition) => ({
      value,
      leaveOneOut: scoreRatio(agreements[condition], normTerms).leaveOneOut,
    }));
  });
}

/** Returns [image, run]: 1 if the run's prediction was correct, and otherwise 0. */
export function computeCorrectness(runs: RunScores[], labels: number[]): Float64Array[] {
  checkScoreOrder(runs);
  return labels.map((label, image) => Float64Array.from(runs, ({ predicted }) => Number(predicted[image] === label)));
}

export function buildAccuracyDesign(runs: RunScores[], labels: number[], conditionCount: number): CrossedDesign {
  const size = { conditions: conditionCount, runs: runs.length / conditionCount || 0 };
  const images = computeCorrectness(runs, labels).map((correct) => ({ participants: [], correct }));
  return buildCrossedDesign(images, ({ correct }) => splitByCondition(correct, size).map((value) => ({ value })));
}
