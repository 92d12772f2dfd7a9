import { range } from 'es-toolkit';
import { tf, type Tensor, type Tensor4D } from '../../engine/tensorflow.ts';
import type { InputLayout } from '../../geometry/canvas.ts';
import { computeAxisCoverage } from '../../geometry/coverage.ts';
import { MIN_CROP_FRACTION } from '../../stimuli/augmentations.ts';
import type { Random } from '../../utils/random.ts';
import type { Augmentation } from './settings.ts';

/**
 * Returns the normalised coordinate at which the crop of a padded axis starts, such that the image's pixels are
 * sampled from the fractions `offset` to `offset + scale` of the image.
 */
function getCropStart(start: number, length: number, axisLength: number, offset: number, scale: number): number {
  return (start / (axisLength - 1)) * (1 - scale) + offset * ((length - 1) / (axisLength - 1));
}

function cropRandomly(images: Tensor, random: Random, layouts?: readonly InputLayout[]): Tensor {
  const [batchSize, height, width] = images.shape;
  const boxes = range(batchSize).map((imageIndex) => {
    const image = layouts?.[imageIndex].image ?? { left: 0, top: 0, width, height };
    const scale = random.uniform(MIN_CROP_FRACTION, 1);
    const top = getCropStart(image.top, image.height, height, random.uniform(0, 1 - scale), scale);
    const left = getCropStart(image.left, image.width, width, random.uniform(0, 1 - scale), scale);
    return [top, left, top + scale, left + scale];
  });
  const imageIndices = tf.tensor1d(range(batchSize), 'int32');
  const cropped = tf.image.cropAndResize(images as Tensor4D, boxes, imageIndices, [height, width]);
  if (!layouts) return cropped;
  const rowMask = layouts.flatMap(({ image }) => computeAxisCoverage(image.top, image.height, height, height));
  const columnMask = layouts.flatMap(({ image }) => computeAxisCoverage(image.left, image.width, width, width));
  const mask = tf.tensor(rowMask, [batchSize, height, 1, 1]).mul(tf.tensor(columnMask, [batchSize, 1, width, 1]));
  return cropped.sub(images).mul(mask).add(images);
}

/**
 * 'crop' enlarges a random 80 to 100% of each image's width and height to its full size. 'flip' mirrors with
 * probability 0.5. `layouts` locates each image within its padding, which keeps its position and its values.
 */
export function augmentImages(
  images: Tensor,
  augmentations: readonly Augmentation[],
  random: Random,
  layouts?: readonly InputLayout[],
): Tensor {
  const [batchSize] = images.shape;
  const cropped = augmentations.includes('crop') ? cropRandomly(images, random, layouts) : images;
  if (!augmentations.includes('flip')) return cropped;
  const sourceIndices = range(batchSize).map((imageIndex) => imageIndex + batchSize * random.below(2));
  return tf.gather(tf.concat([cropped, cropped.reverse(2)]), tf.tensor1d(sourceIndices, 'int32'));
}
