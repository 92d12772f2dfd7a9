// Reads the values of single images from an AOI's index.
import { mean } from '../../../statistics/descriptive.ts';
import {
  computeInsideOutsideRatios,
  type RegionImage,
  type RegionIndex,
} from '../../../steps/analysis/region-indices.ts';
import { getMatrixRow } from '../../../utils/arrays.ts';
import { HUMANS_LABEL } from '../../../steps/analysis/test-results.ts';

/** Returns the fraction of `observer`'s attention inside a region: the mean over runs, or the human value (in `windowIndex`, if given). */
export function getRegionFraction(
  { observers }: RegionIndex,
  image: RegionImage,
  observer: string,
  windowIndex?: number,
): number {
  if (observer === HUMANS_LABEL) return windowIndex === undefined ? image.people : image.windows[windowIndex];
  const runCount = image.networks.length / observers.filter((name) => name !== HUMANS_LABEL).length;
  return mean(getMatrixRow(image.networks, observers.indexOf(observer), runCount));
}

/** Returns `observer`'s ratio of means for each of `imageCount` test images, or NaN where the image lacks the region. */
export function computeRegionRatios(
  regionIndex: RegionIndex,
  observer: string,
  imageCount: number,
  windowIndex?: number,
): number[] {
  const ratios = new Array<number>(imageCount).fill(NaN);
  for (const image of regionIndex.images) {
    const fraction = getRegionFraction(regionIndex, image, observer, windowIndex);
    ratios[image.image] = computeInsideOutsideRatios(fraction, image.area).ofMeans;
  }
  return ratios;
}
