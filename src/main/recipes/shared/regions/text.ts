// The findings and the methods text on AOI indices.
import { formatCount } from '../../../../shared/format.ts';
import { formatOrUndefined } from '../../../reports/apa.ts';
import { median } from '../../../statistics/descriptive.ts';
import { computeInsideOutsideRatios, type RegionIndex } from '../../../steps/analysis/region-indices.ts';
import { getRegionFraction } from './results.ts';

/** `observers` are those that the sentences name. */
export function describeRegionFindings(regionIndex: RegionIndex, observers = regionIndex.observers): string[] {
  const { name, estimates, images } = regionIndex;
  const formatByObserver = (getValue: (observer: string) => number): string =>
    observers.map((observer) => `${observer} ${formatOrUndefined(getValue(observer))}`).join(', ');
  const formatMedians = (kind: 'ofMeans' | 'ofSums'): string =>
    formatByObserver((observer) =>
      median(
        images.map(
          (image) => computeInsideOutsideRatios(getRegionFraction(regionIndex, image, observer), image.area)[kind],
        ),
      ),
    );
  return [
    `The ${name} index, which is 1 for uniform attention: ${formatByObserver((observer) => estimates[regionIndex.observers.indexOf(observer)].value)}.`,
    `In the median image, its ratio of means was ${formatMedians('ofMeans')}; and its ratio of sums ${formatMedians('ofSums')}.`,
  ];
}

export function describeRegionMethods(regionIndices: RegionIndex[] = []): string | false {
  const regions = regionIndices.map(({ name, images }) => `${name}, ${formatCount(images.length, 'image')}`);
  return (
    regions.length > 0 &&
    `Region masks (${regions.join('; ')}) were averaged over raters, normalised and smoothed (window 10 px, σ = 5 px). A region’s index was the mean density of attention inside it over that outside it, each averaged over images.`
  );
}
