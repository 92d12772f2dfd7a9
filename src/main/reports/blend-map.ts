import { COLOUR_MAPS } from '../../shared/figures/colour-maps.ts';
import type { SizedMap } from '../geometry/fit.ts';
import { resizeBilinear } from '../geometry/resize.ts';
import type { RgbImage } from '../stimuli/decode.ts';

/** [256, 3] RGB values. */
const COLOURS = Uint8Array.from(COLOUR_MAPS.map.colours.flatMap(({ r, g, b }) => [r, g, b]));

/** Returns `image` with `map` resized to it, coloured and blended over it. `map` and `opacity` are from 0 to 1. */
export function blendMap({ pixels, width, height }: RgbImage, map: SizedMap, opacity: number): RgbImage {
  const values = resizeBilinear(map, { width, height });
  const blended = new Uint8ClampedArray(pixels.length);
  for (let pixelIndex = 0, offset = 0; pixelIndex < values.length; pixelIndex++) {
    const colourOffset = 3 * Math.round(255 * values[pixelIndex]);
    for (let channel = 0; channel < 3; channel++, offset++)
      blended[offset] = (1 - opacity) * pixels[offset] + opacity * COLOURS[colourOffset + channel];
  }
  return { pixels: new Uint8Array(blended.buffer), width, height };
}
