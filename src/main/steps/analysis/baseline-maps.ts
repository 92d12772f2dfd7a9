import type { GazeGrid } from '../../gaze/maps.ts';
import type { SizedMap } from '../../geometry/fit.ts';
import { resizeMap } from '../../geometry/resize.ts';
import type { RgbImage } from '../../stimuli/decode.ts';
import { computeEdgeMap } from '../../stimuli/edges.ts';
import { getSizedGazeMap, type ImageGaze } from '../gaze/gaze-maps.ts';

/** Returns the maps of the baselines `OTHER_GAZE` and `EDGES`. The first is null if the other image has no gaze. */
export function computeBaselineMaps(
  otherGaze: ImageGaze,
  image: RgbImage,
  grid: GazeGrid,
): { otherGaze: SizedMap | null; edges: SizedMap } {
  const otherGazeMap = getSizedGazeMap(otherGaze);
  return {
    otherGaze: otherGazeMap && { ...grid, values: resizeMap(otherGazeMap, grid) },
    edges: { ...image, values: computeEdgeMap(image, grid.sigma) },
  };
}
