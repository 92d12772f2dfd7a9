import { uniq } from 'es-toolkit';
import { computePixelsPerDegree } from '../../geometry/degrees.ts';
import type { Rectangle } from '../../geometry/placement.ts';
import type { GazeMapping } from '../mapping.ts';
import type { TrackerMessage, GazeStream } from '../recording.ts';

export interface ScreenGeometry {
  /** The screen in the coordinates of the gaze. */
  tracked: Rectangle | null;
  /** The rectangle that a full-screen image covers. */
  display: Rectangle | null;
  /** NaN if it is not known. */
  pixelsPerDegree: number;
  warnings: string[];
}

/** These messages give the last pixel (1919), although some software writes the size (1920). */
function parseScreenMessages(messages: TrackerMessage[], keyword: string): Rectangle[] {
  const roundUpToEven = (length: number): number => length + (Math.round(length) % 2);
  return messages.flatMap(({ text }) => {
    const [left, top, right, bottom] = text.startsWith(keyword)
      ? text
          .split(/[\s,=]+/)
          .slice(1)
          .map(Number)
      : [];
    return right > left && bottom > top
      ? [{ left, top, width: roundUpToEven(right - left), height: roundUpToEven(bottom - top) }]
      : [];
  });
}

/** Returns the screen's geometry. Values in the mapping override those in the file. */
export function resolveScreen(stream: GazeStream, { screen: mappedScreen = {} }: GazeMapping): ScreenGeometry {
  const [displayRectangles, gazeRectangles] = ['DISPLAY_COORDS', 'GAZE_COORDS'].map((keyword) =>
    parseScreenMessages(stream.messages, keyword),
  );
  const sizes = uniq([...gazeRectangles, ...displayRectangles].map(({ width, height }) => `${width} x ${height}`));
  const mappedRectangle =
    mappedScreen.width && mappedScreen.height
      ? { left: 0, top: 0, width: mappedScreen.width, height: mappedScreen.height }
      : null;
  const tracked = mappedRectangle ?? stream.screen ?? gazeRectangles.at(0) ?? displayRectangles.at(0) ?? null;
  const measured = computePixelsPerDegree(
    tracked?.width ?? NaN,
    mappedScreen.widthCm ?? NaN,
    mappedScreen.distanceCm ?? NaN,
  );
  return {
    tracked,
    display: mappedRectangle ?? displayRectangles.at(0) ?? tracked,
    pixelsPerDegree: measured || (stream.pixelsPerDegree ?? NaN),
    warnings:
      sizes.length > 1 && !mappedRectangle
        ? [`it gives the screen as ${sizes.join(' and as ')}. Check that gaze lies where it should.`]
        : [],
  };
}
