import { computeParticipantCovariance, getSmoothingKernels } from '../../gaze/covariance.ts';
import { computeDwellByParticipant, type ParticipantDwell } from '../../gaze/dwell.ts';
import { computeGazeMap, getGazeGrid, type GazeGrid, type GazeMapSettings } from '../../gaze/maps.ts';
import type { ImagePresentations } from '../../gaze/stored-gaze.ts';
import { createSquareSize, type SizedMap } from '../../geometry/fit.ts';
import { GRID_SIZE } from '../../geometry/grid.ts';
import type { Size } from '../../geometry/placement.ts';

export interface ImageGaze {
  /** Values that earlier versions cached have none. Their grid is square, with the `sigma` of the step's parameters. */
  grid?: GazeGrid;
  /** One entry for each participant. */
  viewers: ParticipantDwell[];
  /** [height, width] of the grid, from 0 to 1; null if there is no gaze. */
  map: Float32Array | null;
  /** [participant, participant]: the covariance of their gaze maps. */
  covariance: Float64Array;
}

export type GridMap = Pick<ImageGaze, 'grid' | 'map'>;

export function getGazeGridSize({ grid }: { grid?: Size }): Size {
  return grid ? { width: grid.width, height: grid.height } : createSquareSize(GRID_SIZE);
}

/** Returns null if the image has no gaze. */
export function getSizedGazeMap(gaze: GridMap): SizedMap | null {
  return gaze.map && { values: gaze.map, ...getGazeGridSize(gaze) };
}

export default function computeGazeMaps(
  settings: GazeMapSettings,
  { images }: { images: ImagePresentations[] },
): ImageGaze[] {
  return images.map((image) => {
    const grid = getGazeGrid(image, settings);
    const participantDwells = computeDwellByParticipant(image, settings);
    return {
      grid,
      viewers: participantDwells,
      map: computeGazeMap(participantDwells, grid),
      covariance: computeParticipantCovariance(participantDwells, getSmoothingKernels(grid)),
    };
  });
}
