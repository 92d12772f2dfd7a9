// The benchmarks of reading recordings and computing gaze maps.
import { copyFileSync, createWriteStream, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { range } from 'es-toolkit';
import readAsc from '../src/main/gaze/readers/eyelink-asc.ts';
import { EVENT_KINDS } from '../src/main/gaze/recording.ts';
import { writeFileAtomic } from '../src/main/utils/files.ts';
import { generateAscChunks, generateEdfChunks, type SyntheticEyeLinkTrial } from './eyelink-writer.ts';
import type { BenchCase } from './main.ts';
import type { BenchCommand } from './measure.ts';
import { dataDirectory, PYTHON_ENVIRONMENT, root } from './environment.ts';

const getRealRecordingPath = (format: string): string =>
  join(dataDirectory, 'trackers', 'files', 'eyelink-pairs', `left_eye.${format}`);
const TRIAL_COUNT = 360;
const SAMPLES_PER_TRIAL = 10_000;

/** Returns the path of a one-hour recording at 1000 Hz, which repeats a real recording's samples and fixations. */
async function ensureHourRecording(format: string): Promise<string> {
  const path = join(root, '.toolchain', 'bench', `hour.${format}`);
  if (existsSync(path)) return path;
  const [{ samples, events }] = (await readAsc(getRealRecordingPath('asc'), () => undefined)).streams;
  const rowByTime = new Map([...samples.time].map((time, row) => [time, row]));
  const trials = range(TRIAL_COUNT).map((trial): SyntheticEyeLinkTrial => {
    const start = 10_000 + trial * (SAMPLES_PER_TRIAL + 100);
    const firstRow = (trial % 7) * SAMPLES_PER_TRIAL;
    const [x, y, pupil] = [samples.leftX, samples.leftY, samples.leftPupil].map(
      (column) => column?.subarray(firstRow, firstRow + SAMPLES_PER_TRIAL) ?? [],
    );
    const fixations = events.flatMap((event) => {
      const first = (rowByTime.get(event.start) ?? NaN) - firstRow;
      const last = first + event.duration / 2 - 1;
      return event.kind === EVENT_KINDS.fixation && first >= 0 && last < SAMPLES_PER_TRIAL
        ? [{ start: start + first, end: start + last, x: event.x ?? 0, y: event.y ?? 0 }]
        : [];
    });
    return { start, rate: 1000, x, y, pupil, fixations, messages: [`!V IMGLOAD CENTER ${trial}.png 640 512`] };
  });
  await writeFileAtomic(path, (temporaryPath) =>
    pipeline(
      format === 'asc' ? generateAscChunks(trials) : generateEdfChunks(trials),
      createWriteStream(temporaryPath),
    ),
  );
  return path;
}

/** Both implementations write a few summary statistics, which must agree. */
function defineGazeCase(
  peerName: string,
  work: string,
  prepareInput: (directory: string) => Promise<string> | string,
): BenchCase {
  let file = '';
  const buildCommand = (program: string, script: string, directory: string, implementation: string): BenchCommand => ({
    program,
    args: [join(root, 'bench', script), work, file, join(directory, implementation)],
    selfTimed: true,
  });
  return {
    peerName,
    async buildCommands(directory) {
      file = await prepareInput(directory);
      return { ours: buildCommand(process.execPath, 'gaze-work.ts', directory, 'ours') };
    },
    buildPeerCommand: (directory, python) => ({
      ...buildCommand(python, 'peers/gaze.py', directory, 'peer'),
      env: PYTHON_ENVIRONMENT,
    }),
    findDisagreements(directory) {
      const [ours, theirs] = ['ours', 'peer'].map(
        (implementation) => JSON.parse(readFileSync(join(directory, implementation), 'utf8')) as Record<string, number>,
      );
      return Object.keys(ours).flatMap((key) =>
        Math.abs(ours[key] / theirs[key] - 1) < 1e-3 ? [] : [`${key}: ${ours[key]} against ${theirs[key]}`],
      );
    },
  };
}

/** Copies the file at `path`, because the vendor's library writes files next to its input. */
function copyInput(directory: string, path: string): string {
  mkdirSync(join(directory, 'in'));
  copyFileSync(path, join(directory, 'in', basename(path)));
  return join(directory, 'in', basename(path));
}

const READERS = [
  ['asc', 'MNE'],
  ['asc', 'pymovements'],
  ['edf', 'eyelinkio'],
];

export const READING_CASES = Object.fromEntries(
  READERS.flatMap(([format, peer]) => [
    [
      `${format}-hour-${peer}`,
      defineGazeCase(peer, peer, async (directory) => copyInput(directory, await ensureHourRecording(format))),
    ],
    [
      `${format}-short-${peer}`,
      defineGazeCase(peer, peer, (directory) => copyInput(directory, getRealRecordingPath(format))),
    ],
  ]),
);

export const GAZE_MAP_CASE = defineGazeCase('SciPy', 'maps', () => '');
