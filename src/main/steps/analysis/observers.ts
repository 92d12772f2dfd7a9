// An observer is a network or a baseline whose maps the metrics score.
import { range } from 'es-toolkit';
import { argmax } from '../../statistics/descriptive.ts';
import { getMatrixRow } from '../../utils/arrays.ts';
import type { RunExplanation } from '../saliency/explain.ts';

export interface MapObserver {
  name: string;
  /** The number of training runs. It is zero for a fixed network, which has no variance between runs. */
  runs: number;
}

export const CENTRE_BIAS = 'Centre bias';
export const OTHER_GAZE = 'Another image’s gaze';
export const EDGES = 'Edges';
export const UNTRAINED = 'Untrained network';
/** This is reported beside the noise ceiling, and is not an observer. */
export const LEAVE_ONE_OUT = 'One against the rest';

/** These baselines are computed from the images and the gaze. They follow the networks in every list. */
export const NON_NETWORK_BASELINES: MapObserver[] = [CENTRE_BIAS, OTHER_GAZE, EDGES].map((name) => ({
  name,
  runs: 0,
}));

export const isBaseline = (name: string): boolean =>
  name.startsWith(UNTRAINED) || NON_NETWORK_BASELINES.some((baseline) => baseline.name === name);

/** Splits `items`, which has one element for each map, into one list for each observer. */
export function splitByObserver<Item>(observers: MapObserver[], items: readonly Item[]): Item[][] {
  const remaining = [...items];
  return observers.map(({ runs }) => remaining.splice(0, runs || 1));
}

/** Returns a run's predicted category index for each image, or NaN where it predicts none. */
export function getPredictedLabels({ probabilities }: RunExplanation, imageCount: number): number[] {
  return range(imageCount).map((image) => {
    const imageProbabilities = getMatrixRow(probabilities, image, probabilities.length / imageCount);
    return imageProbabilities[0] >= 0 ? argmax(imageProbabilities) : NaN;
  });
}
