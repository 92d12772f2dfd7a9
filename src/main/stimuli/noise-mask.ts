// Backward masks of pink noise: random phases under an amplitude spectrum of exactly 1/f.
import { computeInverseRealFft2, computeFft2 } from '../geometry/fourier.ts';
import type { Size } from '../geometry/placement.ts';
import { mean, variance } from '../statistics/descriptive.ts';
import type { Random } from '../utils/random.ts';
import { clampToByte } from './luma.ts';

/** Black and white are three SDs from the mean, so that clipping barely affects the spectrum. */
const MEAN = 128;
const SD = 42;

/** Returns grey levels of shape [height, width]. */
export function generatePinkNoise({ width, height }: Size, random: Random): Uint8Array {
  const spectrum = computeFft2(
    Float32Array.from({ length: width * height }, () => random.uniform()),
    { width, height },
  );
  for (let y = 0, offset = 0; y < height; y++) {
    for (let x = 0; x < width; x++, offset += 2) {
      const frequency = Math.hypot(Math.min(x, width - x) / width, Math.min(y, height - y) / height);
      const gain = frequency === 0 ? 0 : 1 / (frequency * Math.hypot(spectrum[offset], spectrum[offset + 1]));
      spectrum[offset] *= gain;
      spectrum[offset + 1] *= gain;
    }
  }
  const plane = computeInverseRealFft2(spectrum, { width, height });
  const centre = mean(plane);
  const scale = SD / Math.sqrt(variance(plane));
  return Uint8Array.from(plane, (value) => clampToByte(MEAN + scale * (value - centre)) + 0.5);
}
