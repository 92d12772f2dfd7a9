// Converts gaze from fractions of the screen to pixels.
import { createFileError } from '../../utils/errors.ts';
import type { GazeMapping } from '../mapping.ts';
import { EYES, type GazeStream } from '../recording.ts';
import type { ScreenGeometry } from './screen.ts';

/**
 * Converts the positions of `stream` to pixels, in place, and returns the screen in the same unit. If the screen's size
 * is unknown, the positions stay fractions and the screen is the unit square.
 */
export function convertGazeToPixels(
  file: string,
  stream: GazeStream,
  screen: ScreenGeometry,
  mapping: GazeMapping,
): ScreenGeometry {
  if (!stream.inFractions) return screen;
  if (!screen.tracked) {
    const needsPixels = [mapping.placement, ...Object.values(mapping.placements ?? {}), mapping.cross].some(
      (position) => typeof position === 'object',
    );
    if (needsPixels)
      throw createFileError(
        file,
        'its gaze is in fractions of the screen, so the mapping must give the screen’s size in pixels.',
      );
    const unitSquare = { left: 0, top: 0, width: 1, height: 1 };
    return { ...screen, tracked: unitSquare, display: unitSquare };
  }
  const { width, height } = screen.tracked;
  const toPixels = (fraction: number | undefined, lengthPx: number): number =>
    Math.round((fraction ?? NaN) * lengthPx * 100) / 100;
  for (const eye of EYES) {
    stream.samples[`${eye}X`]?.forEach((x, row, column) => (column[row] = toPixels(x, width)));
    stream.samples[`${eye}Y`]?.forEach((y, row, column) => (column[row] = toPixels(y, height)));
  }
  for (const event of stream.events) {
    event.x = toPixels(event.x, width);
    event.y = toPixels(event.y, height);
  }
  return screen;
}
