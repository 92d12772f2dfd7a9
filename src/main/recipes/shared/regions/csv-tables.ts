// The exported rows of AOI indices. docs/reference.md describes their columns.
import { chunk } from 'es-toolkit';
import type { TimeWindow } from '../../../gaze/dwell.ts';
import type { CsvCell } from '../../../io/tables/write-csv.ts';
import { roundToFloat32Digits, type ReportTable } from '../../../reports/report-table.ts';
import {
  computeInsideOutsideRatios,
  type RegionImage,
  type RegionIndex,
} from '../../../steps/analysis/region-indices.ts';
import { HUMANS_LABEL } from '../../../steps/analysis/test-results.ts';
import { buildEstimateRows } from '../report/estimates-table.ts';

interface RegionTableLayout {
  test: { path: string }[];
  timeWindows: TimeWindow[];
  /** The number of runs of each network observer. It is zero for fixed networks, which have one map each. */
  runCount: number;
  /** Returns whether the region is smaller than one pixel of the map of `observer`, or null if that does not apply. */
  isSubpixel(image: RegionImage, observer: string, region: RegionIndex): boolean | null;
}

export function buildRegionEstimateRows(regions: RegionIndex[], timeWindows: TimeWindow[]): CsvCell[][] {
  return regions.flatMap(({ name, observers, estimates, windows }) => [
    ...buildEstimateRows(`${name} index`, observers, estimates),
    ...windows.flatMap((estimate, windowIndex) =>
      buildEstimateRows(`${name} index`, [HUMANS_LABEL], [estimate], undefined, timeWindows[windowIndex]),
    ),
  ]);
}

function* generateRegionRows(regions: RegionIndex[], layout: RegionTableLayout): Generator<CsvCell[]> {
  const { test, timeWindows, runCount } = layout;
  for (const region of regions) {
    const { name, observers, images } = region;
    for (const regionImage of images) {
      const { image, area, networks, people, windows } = regionImage;
      const buildRow = (observer: string, run: number | null, fraction: number, time?: TimeWindow): CsvCell[] => {
        const { ofMeans, ofSums } = computeInsideOutsideRatios(fraction, area);
        const isSubpixel = layout.isSubpixel(regionImage, observer, region);
        return [
          name,
          test[image].path,
          roundToFloat32Digits(area),
          isSubpixel === null ? null : Number(isSubpixel),
          ...(observer === HUMANS_LABEL ? ['human', null] : ['network', observer]),
          run,
          ...(time ?? [null, null]),
          ...[fraction, ofMeans, ofSums].map((value) => (Number.isFinite(value) ? roundToFloat32Digits(value) : null)),
        ];
      };
      for (const [observerIndex, runs] of chunk([...networks], runCount || 1).entries())
        yield* runs.map((fraction, runIndex) =>
          buildRow(observers[observerIndex], runCount > 0 ? runIndex + 1 : null, fraction),
        );
      yield buildRow(HUMANS_LABEL, null, people);
      yield* windows.map((fraction, windowIndex) => buildRow(HUMANS_LABEL, null, fraction, timeWindows[windowIndex]));
    }
  }
}

/** Returns the table with one row for each region, image, observer, run and time window. */
export function buildRegionsTable(regions: RegionIndex[], layout: RegionTableLayout): ReportTable {
  return {
    columns: [
      'region',
      'image',
      'area',
      'below_cell',
      'observer',
      'condition',
      'run',
      'from_ms',
      'to_ms',
      'share_inside',
      'ratio_of_means',
      'ratio_of_sums',
    ],
    rows: generateRegionRows(regions, layout),
  };
}
