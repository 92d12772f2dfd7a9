import { range } from 'es-toolkit';
import type { InputLayout } from '../../geometry/canvas.ts';
import { computeCoverage } from '../../geometry/coverage.ts';
import { createSquareSize, type SizedMap } from '../../geometry/fit.ts';
import type { Size } from '../../geometry/placement.ts';
import { hasSameSize, resizeMap, shrinkByArea } from '../../geometry/resize.ts';
import { createCentreMap } from '../../manipulations/controls.ts';
import { GAZE_TARGET_LENGTH, getGazeTargetSize } from '../../saliency/gaze-target-size.ts';
import { augmentMap, type Augmentation } from '../../stimuli/augmentations.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import { getSizedGazeMap, type GridMap } from './gaze-maps.ts';

interface GazeTargetParameters extends Omit<Augmentation, 'view'> {
  /** The number of augmentations. */
  views: number;
  isCentre: boolean;
  /** Each image's position in the network's input. It is absent if the inputs are squares without padding. */
  layouts?: InputLayout[];
}

/** Each pixel of the result is the mean of `map` over the part of that pixel that the image covers, or else zero. */
function toTarget(map: SizedMap, size: Size, layout?: InputLayout): Float32Array {
  if (!layout || hasSameSize(layout.image, layout.canvas)) return shrinkByArea(map, size);
  const { canvas, image } = layout;
  const imageValues = resizeMap(map, image);
  const values = new Float32Array(canvas.width * canvas.height);
  for (let y = 0; y < image.height; y++)
    values.set(
      imageValues.subarray(y * image.width, (y + 1) * image.width),
      (image.top + y) * canvas.width + image.left,
    );
  const coverage = computeCoverage(layout, size);
  return shrinkByArea({ values, ...canvas }, size).map((value, index) => coverage[index] && value / coverage[index]);
}

/** Returns [image, pixel] for each augmentation. An image with no gaze gets zeros, which give no gradient. */
export default function computeGazeTargets(
  { views: augmentationCount, seed, isUnmirrored, isCentre, layouts }: GazeTargetParameters,
  { gaze }: { gaze: GridMap[] },
): Float32Array[] {
  const size = layouts ? getGazeTargetSize(layouts[0].canvas) : createSquareSize(GAZE_TARGET_LENGTH);
  const maps = gaze.map(getSizedGazeMap).map((map) => (map && isCentre ? createCentreMap(map) : map));
  return range(augmentationCount).map((view) =>
    concatFloat32(
      maps.map((map, imageIndex) =>
        map
          ? toTarget(augmentMap(map, { view, seed, isUnmirrored }, imageIndex), size, layouts?.[imageIndex])
          : new Float32Array(size.width * size.height),
      ),
    ),
  );
}
