// Trackers and scripts write a code, such as 0, 0, where the eye was lost. Such positions become missing.
import { formatCount, formatTruncatedList } from '../../shared/format.ts';
import type { GazeMapping } from './mapping.ts';
import { EVENT_KINDS, EYES, type GazeStream } from './recording.ts';

/** No screen has these coordinates. */
const OFF_SCREEN_CODES = [-32768, -32767, 32767, -9999, 9999, -999, 1e8];
/** These are codes where x and y both have the value, unless gaze also lies around that point. */
const ORIGIN_CODES = [0, -1];
const NEIGHBOURHOOD = { pixels: 3, fraction: 0.003 };
/** One or two fixations exactly on the corner can be real. */
const MIN_CODED_FIXATION_COUNT = 3;

/** Replaces each position for which `isLost` holds by NaN. */
function filterPositions(streams: GazeStream[], isLost: (x: number, y: number) => boolean): void {
  for (const { samples, events } of streams) {
    for (const eye of EYES) {
      const x = samples[`${eye}X`];
      const y = samples[`${eye}Y`];
      if (x && y) for (let row = 0; row < x.length; row++) if (isLost(x[row], y[row])) x[row] = y[row] = NaN;
    }
    for (const event of events)
      if (event.kind === EVENT_KINDS.fixation && isLost(event.x ?? NaN, event.y ?? NaN)) event.x = event.y = NaN;
  }
}

/** Returns the `ORIGIN_CODES` that occur more often than real positions in their neighbourhood. */
function findOriginCodes(streams: GazeStream[]): number[] {
  const radius = streams[0].inFractions ? NEIGHBOURHOOD.fraction : NEIGHBOURHOOD.pixels;
  const minCount = streams.some(({ samples }) => samples.time.length > 0) ? 1 : MIN_CODED_FIXATION_COUNT;
  const counts = ORIGIN_CODES.map((code) => ({ code, exact: 0, near: 0 }));
  filterPositions(streams, (x, y) => {
    if (!(x <= radius && y <= radius)) return false;
    const exact = counts.find(({ code }) => x === code && y === code);
    if (exact) exact.exact++;
    else for (const count of counts) if (Math.hypot(x - count.code, y - count.code) <= radius) count.near++;
    return false;
  });
  return counts.filter(({ exact, near }) => exact >= minCount && exact > near).map(({ code }) => code);
}

/** Returns a note if any position was a code. The mapping's `lostGazeCodes` replace the default codes. */
export function removeLostGazeCodes(streams: GazeStream[], { lostGazeCodes }: GazeMapping): string[] {
  if (streams.length === 0) return [];
  const pairCodes = lostGazeCodes ?? findOriginCodes(streams);
  const singleCodes = lostGazeCodes ? [] : OFF_SCREEN_CODES;
  const foundCodes = new Set<number>();
  let lostCount = 0;
  filterPositions(streams, (x, y) => {
    const isLost = (x === y && pairCodes.includes(x)) || singleCodes.includes(x) || singleCodes.includes(y);
    if (isLost) {
      foundCodes.add(singleCodes.includes(y) ? y : x);
      lostCount++;
    }
    return isLost;
  });
  if (lostCount === 0) return [];
  const codes = formatTruncatedList([...foundCodes].map(String));
  return [
    `${formatCount(lostCount, 'position')} with the code ${codes} for x and y ${lostCount === 1 ? 'was' : 'were'} read as lost gaze.`,
  ];
}
