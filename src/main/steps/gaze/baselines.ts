import { computeCentreBiasScores, computeReliability, type SplitHalfReliability } from '../../metrics/baselines.ts';
import { readSerializedItems, type SerializedFile } from '../../io/serialization.ts';
import { checkImageOrder, type IndexedByImage } from '../image-order.ts';
import { getSizedGazeMap, type ImageGaze } from './gaze-maps.ts';

export interface ImageBaseline extends SplitHalfReliability, IndexedByImage {
  /** The number of participants. */
  viewers: number;
  centreBias: number;
}

export default function computeBaselines(
  _parameters: object,
  { gaze }: { gaze: SerializedFile<ImageGaze[]>[] },
): ImageBaseline[] {
  const centreBiasScores = computeCentreBiasScores({
    [Symbol.iterator]: () => readSerializedItems(gaze).map(getSizedGazeMap),
  });
  const images = Array.from(readSerializedItems(gaze), ({ viewers: participantDwells, covariance }, imageIndex) => ({
    imageIndex,
    viewers: participantDwells.length,
    centreBias: centreBiasScores[imageIndex],
    ...computeReliability(covariance),
  }));
  return checkImageOrder(images);
}
