import { createFileError } from '../utils/errors.ts';
import type { GazeMapping } from './mapping.ts';
import { EYES, type GazeStream } from './recording.ts';

/** Moves the origin of `stream`'s positions to the screen's top left, with y downwards. Returns a note if y's direction was assumed. */
export function moveOriginToTopLeft(file: string, stream: GazeStream, { yAxis, screen }: GazeMapping): string[] {
  const { origin = ['top', 'left'] } = stream;
  const words = origin.map((word) => word.toLowerCase().replace('centre', 'center'));
  if (words.includes('top') && words.includes('left')) return [];
  if (!words.every((word) => /^(top|bottom|left|right|center)$/.test(word)))
    throw createFileError(
      file,
      `its ScreenOrigin is "${origin.join(' ')}", which is not top, bottom or center and left, right or center.`,
    );
  const width = stream.screen?.width ?? screen?.width;
  const height = stream.screen?.height ?? screen?.height;
  if (!width || !height)
    throw createFileError(
      file,
      `its ScreenOrigin is "${origin.join(' ')}", so a sidecar must give the ScreenResolution, or the mapping the screen’s size.`,
    );
  const isCentredInY = !words.includes('top') && !words.includes('bottom');
  const originX = words.includes('left') ? 0 : words.includes('right') ? width : width / 2;
  const originY = isCentredInY ? height / 2 : words.includes('top') ? 0 : height;
  const xSign = words.includes('right') ? -1 : 1;
  const ySign = (isCentredInY ? yAxis !== 'down' : words.includes('bottom')) ? -1 : 1;
  for (const eye of EYES) {
    stream.samples[`${eye}X`]?.forEach((x, row, column) => (column[row] = originX + xSign * x));
    stream.samples[`${eye}Y`]?.forEach((y, row, column) => (column[row] = originY + ySign * y));
  }
  for (const event of stream.events) {
    event.x = originX + xSign * (event.x ?? NaN);
    event.y = originY + ySign * (event.y ?? NaN);
  }
  return isCentredInY && !yAxis
    ? [
        'its origin is the screen’s centre, and y is taken to run upwards, as in PsychoPy. The mapping can reverse that.',
      ]
    : [];
}
