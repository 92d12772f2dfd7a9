// Scores for which images, runs and participants are all random, and their linear combinations.
import { range } from 'es-toolkit';
import { mean } from './descriptive.ts';

/** One image's score. */
export interface CrossedScore {
  value: number;
  /** Each run's deviation from `value`. It is empty if the score does not depend on runs. */
  runs: readonly number[];
  /**
   * The change in `value` under each resample of the participants. An index denotes the same resample in every image.
   */
  participantEffects: readonly number[];
  /** As `people`, for the second-order term of the score's expansion in the participants. Absent for a linear score. */
  curvature?: readonly number[];
  /**
   * For a score that depends on the other images' gaze: the image's jackknife group, and the decrease in the score when
   * each group of images is omitted from that gaze.
   */
  centre?: { group: number; effects: readonly number[] };
}

export const createFixedScore = (value: number): CrossedScore => ({ value, runs: [], participantEffects: [] });

/** Returns the mean of the runs' `scores`. A run whose score is NaN has a deviation of 0. */
export function averageOverRuns(scores: readonly number[], participantEffects: readonly number[]): CrossedScore {
  const value = mean(scores);
  return { value, runs: scores.map((score) => score - value || 0), participantEffects };
}

/** Returns `constant` plus the sum of each score times its factor. Runs are paired by index. */
export function combineScores(terms: [factor: number, CrossedScore][], constant = 0): CrossedScore {
  const addEffects = (getEffects: (score: CrossedScore) => readonly number[] | undefined): number[] => {
    const totals: number[] = [];
    for (const [factor, score] of terms) {
      const effects = getEffects(score) ?? [];
      while (totals.length < effects.length) totals.push(0);
      for (let index = 0; index < effects.length; index++) totals[index] += factor * (effects[index] || 0);
    }
    return totals;
  };
  const group = terms.find(([, { centre }]) => centre)?.[1].centre?.group;
  return {
    value: terms.reduce((total, [factor, score]) => total + factor * score.value, constant),
    runs: addEffects(({ runs }) => runs),
    participantEffects: addEffects(({ participantEffects }) => participantEffects),
    curvature: addEffects(({ curvature }) => curvature),
    centre: group === undefined ? undefined : { group, effects: addEffects(({ centre }) => centre?.effects) },
  };
}

export const subtractScores = (minuends: CrossedScore[], subtrahends: CrossedScore[]): CrossedScore[] =>
  minuends.map((score, imageIndex) =>
    combineScores([
      [1, score],
      [-1, subtrahends[imageIndex]],
    ]),
  );

/** Returns the effects with shape [runs or participant resamples, images]. */
export function getEffectColumns(scores: CrossedScore[], effectKind: 'runs' | 'participantEffects'): number[][] {
  const count = scores.reduce((max, score) => Math.max(max, score[effectKind].length), 0);
  return range(count).map((index) => scores.map((score) => score[effectKind][index] || 0));
}

/** Returns the mean square of the effects' means over the images, or 0 if there are none. */
export function computeMeanSquareEffect(
  scores: CrossedScore[],
  effectKind: 'participantEffects' | 'curvature',
): number {
  const totals = new Float64Array(scores.reduce((count, score) => Math.max(count, score[effectKind]?.length ?? 0), 0));
  for (const score of scores) score[effectKind]?.forEach((effect, index) => (totals[index] += effect || 0));
  return mean(totals.map((total) => (total / scores.length) ** 2)) || 0;
}

export const dropMissingScores = (scores: CrossedScore[]): CrossedScore[] =>
  scores.filter(({ value }) => !Number.isNaN(value));

/** The transform that is applied to a mean for reporting, and its derivative. */
export type ScoreScale = Record<'transform' | 'computeDerivative', (mean: number) => number>;
export const IDENTITY_SCALE: ScoreScale = { transform: (value) => value, computeDerivative: () => 1 };
export const INVERSE_FISHER_SCALE: ScoreScale = {
  transform: Math.tanh,
  computeDerivative: (z) => 1 - Math.tanh(z) ** 2,
};

/**
 * Metrics are stored in single precision, so a noise ceiling that is within this distance of its baseline equals it.
 */
const MIN_CEILING_DISTANCE = 1e-5;

/**
 * Returns scores whose mean is (score - baseline) / (ceiling - baseline), with that ratio's variance by the delta
 * method.
 */
export function normalizeToCeiling(
  scores: CrossedScore[],
  baselines: CrossedScore[],
  ceilings: CrossedScore[],
  { transform, computeDerivative }: ScoreScale,
): CrossedScore[] {
  const parts = [scores, baselines, ceilings];
  const completeIndices = range(scores.length).filter((imageIndex) =>
    parts.every((part) => !Number.isNaN(part[imageIndex].value)),
  );
  const means = parts.map((part) => mean(completeIndices.map((imageIndex) => part[imageIndex].value)));
  const [score, baseline, ceiling] = means.map(transform);
  if (Math.abs(ceiling - baseline) < MIN_CEILING_DISTANCE) return [];
  const normalized = (score - baseline) / (ceiling - baseline);
  const factors = [1, normalized - 1, -normalized].map(
    (factor, index) => (factor * computeDerivative(means[index])) / (ceiling - baseline),
  );
  const constant = factors.reduce((rest, factor, index) => rest - factor * means[index], normalized);
  return completeIndices.map((imageIndex) =>
    combineScores(
      parts.map((part, index) => [factors[index], part[imageIndex]]),
      constant,
    ),
  );
}
