// Computes, for one group of test images, the proportion of each observer's attention that falls in each AOI.
import { getSmoothingKernels } from '../../gaze/covariance.ts';
import {
  computeDwellByWindow,
  createEqualWindows,
  hasReconstructedOnsets,
  type ParticipantDwell,
} from '../../gaze/dwell.ts';
import { getGazeGrid, type GazeGrid } from '../../gaze/maps.ts';
import { createSquareSize, type SizedMap } from '../../geometry/fit.ts';
import { MEAN_MASK_SIZE } from '../../geometry/grid.ts';
import type { Size } from '../../geometry/placement.ts';
import { shrinkByArea } from '../../geometry/resize.ts';
import { projectOntoProfiles } from '../../geometry/separable-projection.ts';
import { getMapUpsampling } from '../../metrics/similarity.ts';
import { dotFloat64, mean, sum } from '../../statistics/descriptive.ts';
import { decodeMaskToGrid, computeRegionMap } from '../../stimuli/masks.ts';

import type { WithParticipants } from './designs.ts';
import { loadGroupMaps, type ImageGroupInputs, type ImageGroupSettings, type SquareLayout } from './group-maps.ts';

/** The sums of each participant's smoothed gaze map: inside the region, and over the whole grid. */
export interface RegionDwell extends WithParticipants {
  inside: Float64Array;
  total: Float64Array;
}

export interface RegionProportions {
  name: string;
  /** An index into the test images. */
  image: number;
  /** The region's area as a fraction of the grid. */
  area: number;
  /** The proportion of uniform gaze that is inside. Smoothing loses mass at the grid's edge, so it differs from `area`. */
  evenShare: number;
  /** [condition, run], flattened; NaN for an empty map. */
  networks: Float64Array;
  /** The number of pixels of each map on the grid, in the order of `networks`. Outputs that were cached earlier lack it. */
  mapPixelCounts?: number[];
  /** The participants' gaze over the full viewing duration. */
  people: RegionDwell;
  windows: RegionDwell[];
  /** The region's mask in relative coordinates, downsampled to [MEAN_MASK_SIZE, MEAN_MASK_SIZE]. */
  miniature: Float32Array;
  isRebuilt: boolean;
}

/** One file for each rater. */
export type ImageMasks = { name: string; files: Uint8Array[] }[];

const createFullRegion = ({ width, height }: Size): SizedMap => ({
  values: new Float32Array(width * height).fill(1),
  width,
  height,
});

/** Gaze smoothing and map upsampling are linear, so their transposes are applied to the mask and no full-size map is rendered. */
export default async function computeRegionProportions(
  settings: Omit<ImageGroupSettings, 'side'> & SquareLayout,
  inputs: ImageGroupInputs & { masks: ImageMasks[] },
): Promise<RegionProportions[]> {
  const { windows: windowCount, first: firstImageIndex } = settings;
  const allMaps = loadGroupMaps(settings, inputs);
  // Images of one size share these weights.
  const imageWeightCache = new Map<string, Float32Array>();
  const getImageGazeWeights = (grid: GazeGrid): Float32Array =>
    imageWeightCache.getOrInsertComputed(JSON.stringify(grid), () =>
      projectOntoProfiles(createFullRegion(grid), getSmoothingKernels(grid)),
    );
  const spans = [
    ...createEqualWindows(settings.durationMs, 1),
    ...createEqualWindows(settings.durationMs, windowCount),
  ];
  const sumWeightedDwell = (
    gazeWeights: Float32Array,
    { cells: pixelIndices, milliseconds }: ParticipantDwell,
  ): number =>
    milliseconds.reduce(
      (total, durationMs, pointIndex) => total + durationMs * gazeWeights[pixelIndices[pointIndex]],
      0,
    );

  const proportions: RegionProportions[] = [];
  for (const [indexInGroup, regions] of inputs.masks.entries()) {
    if (regions.length === 0) continue;
    const image = inputs.images[indexInGroup];
    const grid = getGazeGrid(image, settings);
    const dwell = computeDwellByWindow(image, settings, spans);
    // A map that is finer than the grid is reduced to it.
    const maps = Array.from(allMaps[indexInGroup], (map) => {
      const size = { width: Math.min(map.width, grid.width), height: Math.min(map.height, grid.height) };
      return {
        values: new Float64Array(shrinkByArea(map, size)),
        upsampling: getMapUpsampling(size, grid),
        sizeKey: `${size.width} ${size.height}`,
      };
    });
    // Returns each map's sum inside `region`. Maps of one size share the region's projection.
    const sumMapsInside = (region: SizedMap): number[] => {
      const weightsBySize = new Map<string, Float64Array>();
      return maps.map(({ values, upsampling, sizeKey }) =>
        dotFloat64(
          values,
          weightsBySize.getOrInsertComputed(sizeKey, () => new Float64Array(projectOntoProfiles(region, upsampling))),
        ),
      );
    };
    const imageGazeWeights = getImageGazeWeights(grid);
    const mapTotals = sumMapsInside(createFullRegion(grid));
    const masks = await Promise.all(
      regions.map(({ files }) => Promise.all(files.map((file) => decodeMaskToGrid(file, image, settings.fit)))),
    );
    for (const [index, { name }] of regions.entries()) {
      const region = computeRegionMap(masks[index]);
      if (!region) continue;
      const thumbnail = shrinkByArea(region, createSquareSize(MEAN_MASK_SIZE));
      const area = mean(thumbnail);
      // A region that fills the grid has no outside.
      if (area > 0.999) continue;
      const gazeWeights = projectOntoProfiles(region, getSmoothingKernels(grid));
      const [fullDuration, ...overTime] = dwell.map((participantDwells) => ({
        participants: participantDwells.map(({ participant }) => participant),
        inside: Float64Array.from(participantDwells, (participantDwell) =>
          sumWeightedDwell(gazeWeights, participantDwell),
        ),
        total: Float64Array.from(participantDwells, (participantDwell) =>
          sumWeightedDwell(imageGazeWeights, participantDwell),
        ),
      }));
      proportions.push({
        name,
        image: firstImageIndex + indexInGroup,
        area,
        miniature: thumbnail,
        people: fullDuration,
        windows: overTime,
        networks: Float64Array.from(sumMapsInside(region), (inside, runIndex) => inside / mapTotals[runIndex]),
        mapPixelCounts: maps.map(({ values }) => values.length),
        evenShare: sum(gazeWeights) / sum(imageGazeWeights),
        isRebuilt: hasReconstructedOnsets(image),
      });
    }
  }
  return proportions;
}
