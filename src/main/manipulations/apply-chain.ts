import type { Rectangle } from '../geometry/placement.ts';
import { MID_GREY, openRgbImage, decodeRgbImage, type RgbImage } from '../stimuli/decode.ts';
import { clampToByte, computePixelLuma } from '../stimuli/luma.ts';
import { createSeededRandom, type Random } from '../utils/random.ts';
import type { ImageEffect } from './conditions.ts';
import { isInverted, type ResolvedTransform } from './resolve-transforms.ts';

type EffectFunction = (image: RgbImage, amount: number, random: Random) => Uint8Array | Promise<Uint8Array>;

/** Each function may modify its input pixels in place. */
const EFFECT_FUNCTIONS: Record<ImageEffect, EffectFunction> = {
  grey({ pixels }) {
    for (let index = 0; index < pixels.length; index += 3)
      pixels[index] = pixels[index + 1] = pixels[index + 2] = computePixelLuma(pixels, index / 3) + 0.5;
    return pixels;
  },
  invert: async (image) => (await decodeRgbImage(openRgbImage(image).rotate(180))).pixels,
  // By default sharp truncates the Gaussian at a fifth of its peak, which makes it narrower than `sigma`.
  blur: async (image, sigma) =>
    (await decodeRgbImage(openRgbImage(image).blur({ sigma, precision: 'float', minAmplitude: 0.001 }))).pixels,
  noise({ pixels }, sd, random) {
    for (let offset = 0; offset < pixels.length; offset += 3) {
      const noiseValue = sd * random.normal();
      for (let index = offset; index < offset + 3; index++)
        pixels[index] = clampToByte(pixels[index] + noiseValue) + 0.5;
    }
    return pixels;
  },
  contrast: ({ pixels }, percent) =>
    pixels.map((level) => clampToByte(MID_GREY.r + ((level - MID_GREY.r) * percent) / 100) + 0.5),
};

function computeRowByteRanges(
  { left, top, width, height }: Rectangle,
  image: RgbImage,
): [start: number, end: number][] {
  const clampCoordinate = (value: number, length: number): number => Math.max(0, Math.min(length, value));
  const [startRow, endRow] = [top, top + height].map((y) => clampCoordinate(y, image.height));
  const columns = [left, left + width].map((x) => clampCoordinate(x, image.width));
  return Array.from({ length: endRow - startRow }, (_, row) => {
    const [start, end] = columns.map((x) => 3 * ((startRow + row) * image.width + x));
    return [start, end];
  });
}

/**
 * The noise depends only on `seed` and the image's `digest`, so it is the same in previews, studies and exports, at
 * every SD.
 */
export const createNoiseRandom = (seed: number, digest: string): Random => createSeededRandom(seed, 'noise', digest);

/** Applies `transforms` in order to a copy of `original`. Consecutive apertures are combined as their union. */
export async function applyTransforms(
  original: RgbImage,
  transforms: ResolvedTransform[],
  random: Random,
): Promise<RgbImage> {
  const image = { ...original, pixels: new Uint8Array(original.pixels) as Uint8Array };
  let unmaskedPixels = image.pixels;
  for (const [index, transform] of transforms.entries()) {
    if (!('rectangle' in transform)) {
      image.pixels = await EFFECT_FUNCTIONS[transform.effect](image, transform.amount, random);
      continue;
    }
    const { left, top, width, height } = transform.rectangle;
    const rotatedRectangle = { left: image.width - left - width, top: image.height - top - height, width, height };
    if (transform.effect === 'only' && (index === 0 || transforms[index - 1].effect !== 'only'))
      [unmaskedPixels, image.pixels] = [image.pixels, new Uint8Array(image.pixels.length)];
    for (const [start, end] of computeRowByteRanges(
      isInverted(transforms.slice(0, index)) ? rotatedRectangle : transform.rectangle,
      image,
    )) {
      if (transform.effect === 'cover') image.pixels.fill(0, start, end);
      else image.pixels.set(unmaskedPixels.subarray(start, end), start);
    }
  }
  return image;
}
