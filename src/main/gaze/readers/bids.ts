// Eye tracking in BIDS: a headerless table for each eye, described by sidecars, with events and trials in other tables.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { computePixelsPerDegree } from '../../geometry/degrees.ts';
import { mean, median } from '../../statistics/descriptive.ts';
import { findLowerBound } from '../../utils/arrays.ts';
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { readFileHead } from '../../io/byte-stream.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import { streamRows } from '../../io/tables/stream-rows.ts';
import { decodeText } from '../../io/text.ts';
import { findRowRange, estimateSampleInterval } from '../positions.ts';
import {
  EVENT_KINDS,
  EYE_CODES,
  EYES,
  type GazeEvent,
  type GazeSamples,
  type TrialInterval,
  type GazeStream,
  type TrackerFile,
} from '../recording.ts';
import { readSidecar, type BidsSidecar } from './bids-sidecars.ts';
import { getFileStem } from './participant-names.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable, TrackerTable } from './tracker-table.ts';

/** The columns that Likeness adds to events.tsv for the placement of `stim_file`. */
export const PLACEMENT_COLUMNS = ['stim_left', 'stim_top', 'stim_width', 'stim_height'];

const LIKENESS_CONVENTIONS = {
  blockVariable: 'block',
  practiceVariable: 'practice',
  responseVariable: 'response',
  responseTimeVariable: 'response_ms',
};

const MAX_EVENT_SECONDS = 10;

const DATA_ROW = /^"?(-?\d[\d.,e+-]*|n\/a|nan)"?[\t;]/i;

async function readHeaderlessTable(
  file: string,
  columns: string[],
  onProgress: ProgressCallback,
  visit: (table: TrackerTable) => void,
): Promise<boolean> {
  const table = new TrackerTable(file, columns);
  return streamRows(file, DATA_ROW, onProgress, (cells, line) => {
    const isTitleOrEmpty = !cells.slice(1).some(Boolean) && !/^[\d.,]+$/.test(cells[0]);
    if (cells.length > 1 && !isTitleOrEmpty && cells[0] !== columns[0]) visit(Object.assign(table, { cells, line }));
  });
}

/** Sidecars from the standard's drafts list the time last, although the table has it first. */
async function resolveColumns(file: string, { Columns: listed }: BidsSidecar, warnings: string[]): Promise<string[]> {
  if (!listed)
    throw createFileError(
      file,
      'no sidecar lists its "Columns". Keep the .json files beside it, and those in the parent directories.',
    );
  const rows = decodeText(await readFileHead(file))
    .split('\n')
    .slice(0, -1)
    .map((line) => line.split('\t'));
  const isIncreasing = (column: number): boolean =>
    rows.slice(1).every((cells, row) => Number(cells[column]) > Number(rows[row][column]));
  if (!listed.includes('timestamp') || isIncreasing(listed.indexOf('timestamp')) || !isIncreasing(0)) return listed;
  warnings.push(
    'its sidecar lists the timestamp in a column that does not rise. The first column does, and was read as the time.',
  );
  return ['timestamp', ...listed.filter((name) => name !== 'timestamp')];
}

async function readEye(
  file: string,
  onProgress: ProgressCallback,
  warnings: string[],
): Promise<{ stream: GazeStream; sidecar: BidsSidecar; isTruncated: boolean }> {
  const sidecar = await readSidecar(file);
  const units = sidecar.x_coordinate?.Units ?? 'pixel';
  if (
    (sidecar.SampleCoordinateSystem ?? 'gaze-on-screen') !== 'gaze-on-screen' ||
    !/^(pixels?|px|a\.u\.)$/.test(units)
  ) {
    throw createFileError(
      file,
      `its positions are ${sidecar.SampleCoordinateSystem ?? ''} in ${units}, not pixels of a screen.`,
    );
  }
  const columns = await resolveColumns(file, sidecar, warnings);
  const header = new TrackerTable(file, columns);
  const time = header.findColumn('timestamp');
  const x = header.requireColumn('x_coordinate');
  const y = header.requireColumn('y_coordinate');
  const pupil = header.findColumn('pupil_size');
  const intervalMs = 1000 / (sidecar.SamplingFrequency ?? NaN);
  // "eye1" does not mean the left one.
  const eyeName = (sidecar.RecordedEye ?? /_recording-(left|right)/i.exec(basename(file))?.[1])?.toLowerCase();
  const eye = EYE_CODES[eyeName === 'left' || eyeName === 'right' ? eyeName : 'combined'];
  const builder = new GazeStreamBuilder(file, /sub-([^_]+)/.exec(basename(file))?.[1]);
  const isTruncated = await readHeaderlessTable(file, columns, onProgress, (table) => {
    builder.addSample(time < 0 ? builder.samples.length * intervalMs : table.getNumber(time), table.line);
    builder.samples.setEye(eye, table.getNumber(x), table.getNumber(y), table.getNumber(pupil));
  });
  // The time unit is often missing, so it is inferred from the sampling rate.
  const measuredUnitMs = intervalMs / estimateSampleInterval(builder.samples.time.subarray(0, builder.samples.length));
  const timeUnitMs = Number.isFinite(measuredUnitMs)
    ? 1000 ** Math.round(Math.log(measuredUnitMs) / Math.log(1000))
    : sidecar.timestamp?.Units === 's'
      ? 1000
      : 1;
  if (timeUnitMs !== 1)
    builder.samples.time.forEach(
      (value, row) => (builder.samples.time[row] = Math.round(value * timeUnitMs * 1e4) / 1e4),
    );
  await readEvents(file, columns, builder, eye, timeUnitMs);
  return { stream: builder.finish(), sidecar, isTruncated };
}

/** Returns the time of a row index, which may be fractional or lie outside the recording. */
function getRowTime(time: Float64Array, rowIndex: number, intervalMs: number): number {
  const row = Math.max(0, Math.min(time.length - 1, Math.floor(rowIndex)));
  return time[row] + (rowIndex - row) * intervalMs;
}

/** Returns a function from an event's onset to ms. `OnsetSource` names the samples' column that onsets refer to, or "n/a" for row indices. */
async function createOnsetConverter(
  sampleFile: string,
  columns: string[],
  source: string,
  time: Float64Array,
  timeUnitMs: number,
): Promise<(onset: number) => number> {
  if (source === 'timestamp') return (onset) => timeUnitMs * onset;
  const intervalMs = estimateSampleInterval(time);
  if (isMissing(source)) return (onset) => getRowTime(time, onset, intervalMs);
  const column = columns.indexOf(source);
  if (column < 0)
    throw createFileError(sampleFile, `its events’ OnsetSource is "${source}", which is not one of its columns.`);
  const values = new Float64Array(time.length);
  let rowCount = 0;
  await readHeaderlessTable(
    sampleFile,
    columns,
    () => undefined,
    (table) => (values[rowCount++] = table.getNumber(column)),
  );
  const step = estimateSampleInterval(values);
  return (onset) => {
    const row = Math.max(0, findLowerBound(values.length, (index) => values[index] > onset) - 1);
    return time[row] + ((onset - values[row]) / step) * intervalMs;
  };
}

/** Reads the `_physioevents` table that belongs to `sampleFile`, if there is one. */
async function readEvents(
  sampleFile: string,
  columns: string[],
  builder: GazeStreamBuilder,
  eye: number,
  timeUnitMs: number,
): Promise<void> {
  const file = sampleFile.replace(/_physio(?=\.tsv(\.gz)?$)/i, '_physioevents');
  if (!existsSync(file)) return;
  const samples = builder.samples.finish();
  const sidecar = await readSidecar(file);
  const convertOnset = await createOnsetConverter(
    sampleFile,
    columns,
    sidecar.OnsetSource ?? 'timestamp',
    samples.time,
    timeUnitMs,
  );
  const events: GazeEvent[] = [];
  await readHeaderlessTable(
    file,
    await resolveColumns(file, sidecar, []),
    () => undefined,
    (table) => {
      const start = convertOnset(table.getNumber(table.requireColumn('onset')));
      const duration = table.getNumber(table.findColumn('duration'));
      const type = table.getKeyword(table.findColumn('trial_type'));
      const text = table.getText(table.findColumn('message'));
      if (!isMissing(text) && !Number.isNaN(start)) builder.messages.push({ time: start, text });
      if (Object.hasOwn(EVENT_KINDS, type) && !Number.isNaN(start + duration))
        events.push({ kind: EVENT_KINDS[type as keyof typeof EVENT_KINDS], eye, start, duration });
    },
  );
  // Durations are specified in seconds, but the specification's example has milliseconds.
  const durationUnitMs = median(events.map(({ duration }) => duration)) > MAX_EVENT_SECONDS ? 1 : 1000;
  for (const event of events) {
    event.duration *= durationUnitMs;
    const rows = findRowRange(samples.time, event.start, event.start + event.duration);
    event.x = mean(samples[`${EYES[eye]}X`]?.subarray(...rows) ?? []);
    event.y = mean(samples[`${EYES[eye]}Y`]?.subarray(...rows) ?? []);
    builder.events.push(event);
  }
}

/** Returns the files of every eye of `run`. Other recordings, such as cardiac ones, are left out. */
async function findEyeFiles(file: string, run: string): Promise<string[]> {
  const eyeFiles: string[] = [];
  for (const name of (await readdir(dirname(file))).sort()) {
    const path = join(dirname(file), name);
    if (name === basename(file)) eyeFiles.push(path);
    else if (name.startsWith(run) && /^_recording-[^_]+_physio\.tsv(\.gz)?$/i.test(name.slice(run.length))) {
      // A decompressed copy of a compressed table is the same eye.
      const isCopy = [...eyeFiles, file].some((other) => getFileStem(other) === getFileStem(name));
      const { PhysioType, Columns } = await readSidecar(path);
      if (!isCopy && (PhysioType === 'eyetrack' || Columns?.includes('x_coordinate'))) eyeFiles.push(path);
    }
  }
  return eyeFiles;
}

/** Reads each row of events.tsv as a trial. `clockOffsetMs` is the sample time at which its onsets are zero. */
async function readTrials(file: string, clockOffsetMs: number): Promise<TrialInterval[]> {
  const intervals: TrialInterval[] = [];
  await readTrackerTable(
    file,
    /^"?onset\b/i,
    () => undefined,
    (table) => () => {
      const start = Math.round(1e4 * (clockOffsetMs + 1000 * table.getNumber(table.requireColumn('onset')))) / 1e4;
      const end = start + (1000 * table.getNumber(table.findColumn('duration')) || Infinity);
      const variables = Object.fromEntries(table.header.map((name, column) => [name, table.getText(column)]));
      const imageName = ['stim_file', 'stim_name']
        .map((name) => table.getText(table.findColumn(name)))
        .find((name) => !isMissing(name));
      const [left, top, width, height] = PLACEMENT_COLUMNS.map((name) => table.getNumber(table.findColumn(name)));
      const placement = { anchor: 'rectangle', left, top, width, height } as const;
      const viewings =
        imageName && width > 0 && height > 0 ? [{ imageName, placement, onset: start, offset: null }] : [];
      if (!Number.isNaN(start))
        intervals.push({ label: String(intervals.length + 1), start, end, variables, imageName, viewings });
    },
  );
  intervals
    .sort((a, b) => a.start - b.start)
    .forEach(
      (interval, index) => interval.end === Infinity && (interval.end = intervals.at(index + 1)?.start ?? Infinity),
    );
  return intervals;
}

/** Reads all eyes of the run that `file` belongs to. */
export default async function readBids(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const run = basename(file).replace(/(_recording-[^_]+)?_physio\.tsv(\.gz)?$/i, '');
  const eyeFiles = await findEyeFiles(file, run);
  const warnings: string[] = [];
  const eyes = [];
  for (const eyeFile of eyeFiles) eyes.push(await readEye(eyeFile, onProgress, warnings));
  const [{ stream, sidecar }, ...others] = eyes;
  for (const { stream: other } of others) {
    const { time } = other.samples;
    if (time.length !== stream.samples.time.length || time.some((value, row) => value !== stream.samples.time[row])) {
      throw createFileError(
        file,
        'the two eyes’ files of this run have different times. Move one of them away to import the other alone.',
      );
    }
    stream.samples = { ...other.samples, ...stream.samples } satisfies GazeSamples;
    stream.events = stream.events.concat(other.events);
    if (stream.messages.length === 0) stream.messages = other.messages;
  }

  const trialFile = join(dirname(file), `${run}_events.tsv`);
  const {
    ScreenResolution: [width, height] = [],
    ScreenSize: [metres] = [],
    ScreenDistance = NaN,
    ScreenOrigin,
  } = (await readSidecar(trialFile)).StimulusPresentation ?? {};
  const hasMarkers = stream.messages.some(({ text }) => text.startsWith('TRIALID'));
  const intervals = existsSync(trialFile)
    ? await readTrials(trialFile, (stream.samples.time.at(0) ?? 0) - 1000 * (sidecar.StartTime ?? 0))
    : [];
  Object.assign(stream, {
    intervals: intervals.length > 0 ? intervals : hasMarkers ? null : stream.intervals,
    screen: width > 0 && height > 0 ? { left: 0, top: 0, width, height } : null,
    origin: ScreenOrigin,
    pixelsPerDegree: computePixelsPerDegree(width, metres, ScreenDistance),
    validationError: mean(eyes.map((eye) => eye.sidecar.AverageCalibrationError ?? NaN)),
  } satisfies Partial<GazeStream>);
  const isLikenessExport =
    intervals.length > 0 && PLACEMENT_COLUMNS[0] in intervals[0].variables && 'response_ms' in intervals[0].variables;
  return {
    streams: [stream],
    warnings,
    sidecarFiles: eyeFiles.filter((eyeFile) => basename(eyeFile) !== basename(file)),
    conventions: isLikenessExport ? LIKENESS_CONVENTIONS : undefined,
    isTruncated: eyes.some(({ isTruncated }) => isTruncated),
  };
}
