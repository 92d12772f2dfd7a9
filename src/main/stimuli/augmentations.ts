// Each image has a few fixed augmentations instead of new random ones in every epoch, so frozen layers process each
// only once.
import type { SizedMap } from '../geometry/fit.ts';
import type { Rectangle, Size } from '../geometry/placement.ts';
import { createSeededRandom } from '../utils/random.ts';

export const MIN_CROP_FRACTION = 0.8;

export interface Augmentation {
  /** The augmentation's index. 0 is the original, and 1 its mirror image unless `isUnmirrored`. The rest are crops. */
  view: number;
  seed: number;
  /** If this is absent, every augmentation with an odd index is mirrored. */
  isUnmirrored?: true;
}

export const isMirroredAugmentation = ({ view, isUnmirrored }: Augmentation): boolean =>
  !isUnmirrored && view % 2 === 1;

/** Returns the crop within an image of `size`, at its aspect ratio. `imageIndex` is the image's index in its group. */
export function computeAugmentationCrop(
  { view, seed, isUnmirrored }: Augmentation,
  imageIndex: number,
  size: Size,
): Rectangle {
  const random = createSeededRandom(seed, 'view', view, imageIndex);
  const cropFraction = view < (isUnmirrored ? 1 : 2) ? 1 : random.uniform(MIN_CROP_FRACTION, 1);
  const width = Math.round(cropFraction * size.width);
  const height = Math.round(cropFraction * size.height);
  const left = Math.round(random.uniform() * (size.width - width));
  const top = Math.round(random.uniform() * (size.height - height));
  return { left, top, width, height };
}

/** Crops and mirrors `map` as `augmentation` does the image. */
export function augmentMap(map: SizedMap, augmentation: Augmentation, imageIndex: number): SizedMap {
  const { left, top, width, height } = computeAugmentationCrop(augmentation, imageIndex, map);
  const values = new Float32Array(width * height);
  for (let row = 0; row < height; row++) {
    const start = (top + row) * map.width + left;
    const rowValues = map.values.slice(start, start + width);
    values.set(isMirroredAugmentation(augmentation) ? rowValues.reverse() : rowValues, row * width);
  }
  return { values, width, height };
}
