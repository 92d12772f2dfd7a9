// The output of the steps that prepare images.
import { createSquareSize } from '../../geometry/fit.ts';
import type { Size } from '../../geometry/placement.ts';
import type { Condition } from '../../manipulations/index.ts';
import type { RgbImage } from '../../stimuli/decode.ts';

/** A group of images, scaled for a network but not padded, in one or more conditions. */
export interface GroupPixels extends Partial<Record<Condition, Uint8Array[]>> {
  /** Each image's size in every condition. It is absent if all images are square. */
  sizes?: Size[];
}

export function buildGroupPixels(images: readonly RgbImage[]): GroupPixels {
  const STD = images.map(({ pixels }) => pixels);
  if (images.every(({ width, height }) => width === height)) return { STD };
  return { STD, sizes: images.map(({ width, height }) => ({ width, height })) };
}

/** `row` is the index of `pixels` in the group that has these `sizes`. */
export function buildGroupImage(pixels: Uint8Array, sizes: GroupPixels['sizes'], row: number): RgbImage {
  return { pixels, ...(sizes?.[row] ?? createSquareSize(Math.sqrt(pixels.length / 3))) };
}

export function listGroupImages(group: GroupPixels, condition: Condition = 'STD'): RgbImage[] {
  return (group[condition] ?? []).map((pixels, row) => buildGroupImage(pixels, group.sizes, row));
}
