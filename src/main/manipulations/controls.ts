// Control maps that replace an image's gaze map, to test whether an effect is specific to that gaze.
import type { SizedMap } from '../geometry/fit.ts';
import type { Size } from '../geometry/placement.ts';
import { resizeBilinear } from '../geometry/resize.ts';
import type { Random } from '../utils/random.ts';

/** Returns a central Gaussian with a standard deviation of a quarter of the width in x, and of the height in y. */
export function createCentreMap({ width, height }: Size): SizedMap {
  const values = Float32Array.from({ length: width * height }, (_, pixelIndex) => {
    const x = (pixelIndex % width) - (width - 1) / 2;
    const y = (Math.floor(pixelIndex / width) - (height - 1) / 2) * (width / height);
    return Math.exp(-(x ** 2 + y ** 2) / (2 * (width / 4) ** 2));
  });
  return { values, width, height };
}

/** Shifts a map cyclically by a quarter to three quarters of its width in x, and of its height in y. */
export function shiftMapRandomly({ values, width, height }: SizedMap, random: Random): SizedMap {
  const [shiftY, shiftX] = [height, width].map((length) => Math.round(length * random.uniform(0.25, 0.75)));
  const shifted = values.map(
    (_, pixelIndex) =>
      values[((Math.floor(pixelIndex / width) + shiftY) % height) * width + ((pixelIndex + shiftX) % width)],
  );
  return { values: shifted, width, height };
}

/** Resamples another image's map onto a grid of `size`, so that each pixel keeps its relative position. */
export function transferMap(map: SizedMap, { width, height }: Size): SizedMap {
  if (map.width === width && map.height === height) return map;
  return { values: resizeBilinear(map, { width, height }), width, height };
}
