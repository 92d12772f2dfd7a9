// Zeiler and Fergus (2014), arXiv:1311.2901.
import { range } from 'es-toolkit';
import { tf, type Tensor } from '../../engine/tensorflow.ts';
import type { PerturbationEvaluator } from '../perturbation-evaluator.ts';

const WINDOWS_PER_SHORTER_SIDE = 7;

/** Each pixel gets the mean drop in the score over the windows that occlude it. Windows overlap by 50%. */
export default async function computeOcclusionMap(evaluator: PerturbationEvaluator): Promise<Tensor> {
  const { activations, baseline } = evaluator;
  const { width, height } = evaluator.mapSize;
  const windowSize = Math.max(1, Math.round(Math.min(width, height) / WINDOWS_PER_SHORTER_SIDE));
  const stride = Math.max(1, windowSize >> 1);
  const listStarts = (length: number): number[] =>
    range(Math.ceil((length - windowSize) / stride) + 1).map((index) => index * stride);
  const corners = listStarts(height).flatMap((top) => listStarts(width).map((left) => [top, left]));
  const createWindowMask = ([top, left]: number[]): Float32Array => {
    const mask = new Float32Array(width * height);
    for (let y = top; y < Math.min(height, top + windowSize); y++)
      mask.fill(1, y * width + left, y * width + Math.min(width, left + windowSize));
    return mask;
  };
  const scores = await evaluator.computeScores(corners.length + 1, (index) =>
    index === corners.length
      ? activations
      : baseline
          .sub(activations)
          .mul(evaluator.createSpatialMask(createWindowMask(corners[index])))
          .add(activations),
  );
  const scoreDrops = new Float32Array(width * height);
  const counts = new Float32Array(width * height);
  corners.forEach((corner, index) =>
    createWindowMask(corner).forEach((isOccluded, pixelIndex) => {
      scoreDrops[pixelIndex] += isOccluded * (scores[corners.length] - scores[index]);
      counts[pixelIndex] += isOccluded;
    }),
  );
  return tf.tensor(
    scoreDrops.map((scoreDrop, pixelIndex) => scoreDrop / counts[pixelIndex]),
    [1, height, width],
  );
}
