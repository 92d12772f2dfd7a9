// A mask is an image that is white inside its region. An all-black mask means that the image has no such region.
import sharp from 'sharp';
import { createGaussianBlur } from '../geometry/filters.ts';
import { getAnalysedRegion, getGridSize, type ImageFit, type SizedMap } from '../geometry/fit.ts';
import type { Size } from '../geometry/placement.ts';
import { openMask, readImageSize } from './decode.ts';
import type { ImageSource } from './decoding.ts';
import type { OrientationTransform } from './orientation.ts';
import type { MaskPixels } from './regions/rasterize.ts';

/** Returns the mask on the grid of `image`, as values from 0 to 1. A mask may be smaller or larger than its image. */
export async function decodeMaskToGrid(bytes: Uint8Array, image: Size, fit?: ImageFit): Promise<SizedMap> {
  const mask = openMask(bytes);
  const grid = getGridSize(image, fit);
  const resized = mask
    .extract(getAnalysedRegion(await readImageSize(mask), fit))
    .resize(grid.width, grid.height, { fit: 'fill', kernel: 'linear' });
  const levels = new Float32Array(await resized.toColourspace('b-w').raw({ depth: 'uchar' }).toBuffer());
  for (let pixelIndex = 0; pixelIndex < levels.length; pixelIndex++) levels[pixelIndex] /= 255;
  return { values: levels, ...grid };
}

const REGION_SMOOTHING = { window: 10, sigma: 5 };

/** Returns the mean of the raters' `masks`, scaled to a maximum of 1 and then smoothed, or null if all are empty. */
export function computeRegionMap(masks: SizedMap[]): SizedMap | null {
  const [{ width, height }] = masks;
  const total = new Float32Array(width * height);
  let max = 0;
  for (const { values } of masks)
    for (let pixelIndex = 0; pixelIndex < total.length; pixelIndex++)
      max = Math.max(max, (total[pixelIndex] += values[pixelIndex]));
  if (max === 0) return null;
  for (let pixelIndex = 0; pixelIndex < total.length; pixelIndex++) total[pixelIndex] /= max;
  return { values: createGaussianBlur({ width, height }, REGION_SMOOTHING)(total), width, height };
}

/** Returns the Dice coefficient, which is NaN if both masks are empty, and whether each mask is non-empty. */
export function computeMaskOverlap(
  first: Float32Array,
  second: Float32Array,
): { dice: number; marked: [boolean, boolean] } {
  let intersection = 0;
  let firstArea = 0;
  let secondArea = 0;
  for (let pixelIndex = 0; pixelIndex < first.length; pixelIndex++) {
    intersection += Math.min(first[pixelIndex], second[pixelIndex]);
    firstArea += first[pixelIndex];
    secondArea += second[pixelIndex];
  }
  return { dice: (2 * intersection) / (firstArea + secondArea), marked: [firstArea > 0, secondArea > 0] };
}

export function convertMaskToPng(source: ImageSource): Promise<Buffer> {
  return openMask(source).toColourspace('b-w').png().toBuffer();
}

export function encodeMask({ pixels, width, height }: MaskPixels): Promise<Buffer> {
  return sharp(pixels, { raw: { width, height, channels: 1 } })
    .toColourspace('b-w')
    .png()
    .toBuffer();
}

/** Returns the transformed mask as a PNG. */
export async function transformMask(bytes: Uint8Array, { isMirrored, degrees }: OrientationTransform): Promise<Buffer> {
  // sharp mirrors before it rotates.
  return sharp(await convertMaskToPng(bytes))
    .flop(isMirrored)
    .rotate(degrees)
    .toColourspace('b-w')
    .png()
    .toBuffer();
}
