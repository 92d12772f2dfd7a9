import { scaleShorterSide } from '../geometry/fit.ts';
import type { Size } from '../geometry/placement.ts';

/** At this length of the shorter side, a pixel is less than half of the gaze maps' default smoothing. */
export const GAZE_TARGET_LENGTH = 28;

/** Returns the size of the target maps that span a network input of `canvas` pixels. */
export function getGazeTargetSize(canvas: Size): Size {
  return scaleShorterSide(canvas, GAZE_TARGET_LENGTH);
}
