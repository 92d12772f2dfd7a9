import { getSmoothingKernels } from '../../gaze/covariance.ts';
import { createSquareSize } from '../../geometry/fit.ts';
import type { Size } from '../../geometry/placement.ts';
import { getMapUpsampling, projectDwells } from '../../metrics/similarity.ts';
import { readSerializedItems, type SerializedFile } from '../../io/serialization.ts';
import { readMapLocations } from '../analysis/group-maps.ts';
import type { RunExplanation } from '../saliency/explain.ts';
import { checkImageOrder, type IndexedByImage } from '../image-order.ts';
import { getGazeGridSize, type ImageGaze } from './gaze-maps.ts';

/** One image's gaze as similarity needs it. `covariance` is [participant, participant] and `projected` is [participant, pixel]. */
export interface ProjectedGaze extends IndexedByImage {
  /** Values that earlier versions cached have none, and are on a square grid. */
  grid?: Size;
  participants: string[];
  covariance: Float64Array;
  projected: Float64Array;
}

type ProjectionSettings = Record<'sigma' | 'side', number>;

/** `mapSizes` has the size of each image's saliency map. By default, every map is a square of `side` pixels. */
export function projectGaze(
  { sigma, side }: ProjectionSettings,
  images: Iterable<ImageGaze>,
  mapSizes: readonly Size[] = [],
): ProjectedGaze[] {
  const projections = Array.from(images, (gaze, imageIndex) => {
    const grid = getGazeGridSize(gaze);
    const upsampling = getMapUpsampling(mapSizes.at(imageIndex) ?? createSquareSize(side), grid);
    return {
      imageIndex,
      grid,
      participants: gaze.viewers.map(({ participant }) => participant),
      // A subarray would keep the entire file's buffer in memory.
      covariance: gaze.covariance.slice(),
      projected: projectDwells(gaze.viewers, getSmoothingKernels(gaze.grid ?? { ...grid, sigma }), upsampling),
    };
  });
  return checkImageOrder(projections);
}

/** Only the map sizes are read from `maps`, which is needed unless every map is a square of `side` pixels. */
export default function projectGroups(
  settings: ProjectionSettings,
  { gaze, maps }: { gaze: SerializedFile<ImageGaze[]>[]; maps?: SerializedFile<RunExplanation[]> },
): ProjectedGaze[] {
  return projectGaze(settings, readSerializedItems(gaze), maps && readMapLocations(maps, settings)[0]);
}
