// Likeness's part of the cases in gaze.ts. Usage: WORK FILE SUMMARY
import '../src/main/utils/disable-maglev.ts';
import { range } from 'es-toolkit';
import { writeFileSync } from 'node:fs';
import type { ParticipantDwell } from '../src/main/gaze/dwell.ts';
import { computeGazeMap } from '../src/main/gaze/maps.ts';
import readAsc from '../src/main/gaze/readers/eyelink-asc.ts';
import readEdf from '../src/main/gaze/readers/eyelink-edf.ts';
import { GRID_SIZE } from '../src/main/geometry/grid.ts';
import { mean } from '../src/main/statistics/descriptive.ts';

const [work, file, summaryPath] = process.argv.slice(2);
const IMAGE_COUNT = 720;
const WINDOW_COUNT = 20;
const PARTICIPANT_COUNT = 23;
const PIXEL_COUNT = 3;

/** In each time window a participant fixates a few neighbouring pixels near the centre. gaze.py has the same formula. */
function simulateDwell(imageIndex: number, windowIndex: number, participantIndex: number): ParticipantDwell {
  const computeCoordinate = (salt: number): number =>
    40 + ((imageIndex * 31 + (windowIndex >> 2) * salt + participantIndex * participantIndex * (salt + 4)) % 140);
  const pixelIndices = Int32Array.from(
    range(PIXEL_COUNT),
    (step) => (computeCoordinate(17) + (step >> 1)) * GRID_SIZE + computeCoordinate(53) + step,
  );
  return { participant: '', cells: pixelIndices, milliseconds: new Float64Array(PIXEL_COUNT).fill(50 / PIXEL_COUNT) };
}

let seconds = 0;
async function runTimed<Result>(task: () => Result): Promise<Awaited<Result>> {
  const startMs = performance.now();
  const result = await task();
  seconds += (performance.now() - startMs) / 1000;
  return result;
}

if (work === 'maps') {
  const centres: number[] = [];
  for (const imageIndex of range(IMAGE_COUNT)) {
    const windows = range(WINDOW_COUNT).map((windowIndex) =>
      range(PARTICIPANT_COUNT).map((participantIndex) => simulateDwell(imageIndex, windowIndex, participantIndex)),
    );
    const maps = await runTimed(() =>
      [...windows, windows.flat()].map((dwells) =>
        computeGazeMap(dwells, { width: GRID_SIZE, height: GRID_SIZE, sigma: 20 }),
      ),
    );
    centres.push(...maps.map((map) => map?.[113 * GRID_SIZE + 113] ?? NaN));
  }
  writeFileSync(summaryPath, JSON.stringify({ maps: centres.length, centre: mean(centres) }));
} else {
  const [{ samples }] = (await runTimed(() => (file.endsWith('.edf') ? readEdf : readAsc)(file, () => undefined)))
    .streams;
  writeFileSync(
    summaryPath,
    JSON.stringify({ seen: samples.leftX?.filter(Number.isFinite).length, x: mean(samples.leftX ?? []) }),
  );
}
console.log(seconds);
