import { quoteName } from '../../../../shared/format.ts';
import type { RegionIndex } from '../../../steps/analysis/region-indices.ts';
import type { InspectorScore } from '../../inspector-model.ts';
import { computeRegionRatios } from './results.ts';

export function buildRegionScores(
  regions: RegionIndex[] | undefined,
  observer: string,
  imageCount: number,
): InspectorScore[] {
  return (regions ?? [])
    .filter(({ observers }) => observers.includes(observer))
    .map((region) => ({
      group: observer,
      title: `Index of ${quoteName(region.name)}`,
      values: () => computeRegionRatios(region, observer, imageCount),
    }));
}
