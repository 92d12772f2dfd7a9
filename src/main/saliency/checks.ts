// Two checks of a saliency method: whether its maps depend on the weights (Adebayo and others 2018, arXiv:1810.03292),
// and whether deleting the most salient pixels changes the decision (Petsiuk and others 2018, arXiv:1806.07421).
import type { InputNormalisation } from '../engine/pixels.ts';
import type { SizedMap } from '../geometry/fit.ts';
import { resizeBilinear } from '../geometry/resize.ts';
import { computePearsonR } from '../statistics/correlation.ts';
import { sum } from '../statistics/descriptive.ts';
import { createRankedMap } from '../metrics/ranked-map.ts';
import { getMeanColour } from '../networks/input-layout.ts';
import type { RgbImage } from '../stimuli/decode.ts';

export const DELETION_FRACTIONS = [0, 0.05, 0.1, 0.2, 0.35, 0.5];

/**
 * Returns one image per non-zero deletion fraction, with that fraction of the most salient pixels set to the mean
 * colour. `map` is stretched over the image, so it may come from an image with another aspect ratio.
 */
export function createDeletionImages(image: RgbImage, map: SizedMap, normalisation: InputNormalisation): RgbImage[] {
  const { order } = createRankedMap(resizeBilinear(map, image));
  const meanColour = getMeanColour(normalisation);
  return DELETION_FRACTIONS.slice(1).map((fraction) => {
    const pixels = new Uint8Array(image.pixels);
    for (const pixelIndex of order.subarray(Math.round((1 - fraction) * order.length)))
      pixels.set(meanColour, 3 * pixelIndex);
    return { ...image, pixels };
  });
}

/** Returns the mean height of `curve` by the trapezoidal rule. `curve` has one value per deletion fraction. */
export function computeDeletionArea(curve: number[]): number {
  const trapezoids = DELETION_FRACTIONS.slice(1).map(
    (fraction, previousIndex) =>
      ((fraction - DELETION_FRACTIONS[previousIndex]) * (curve[previousIndex] + curve[previousIndex + 1])) / 2,
  );
  return sum(trapezoids) / DELETION_FRACTIONS[trapezoids.length];
}

/** Returns Spearman's correlation, or NaN if either map is empty. */
export const computeMapRankCorrelation = (a: Float32Array, b: Float32Array): number =>
  computePearsonR(createRankedMap(a).ranks, createRankedMap(b).ranks);
