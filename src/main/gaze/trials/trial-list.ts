// Reads a sidecar table that names each trial's image: messages with times, trials with onsets, or a row per trial.
import { readdir } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { median } from '../../statistics/descriptive.ts';
import { isImageName } from '../../stimuli/image-names.ts';
import { createFileError, type UserError } from '../../utils/errors.ts';
import { formatCount } from '../../../shared/format.ts';
import { isMissing, readNumbers } from '../../io/tables/numbers.ts';
import { isTotalRow, readTable, type TableRow, type ParsedTable } from '../../io/tables/read-table.ts';
import { TIME_UNITS_MS } from '../mapping-constants.ts';
import type { GazeMapping } from '../mapping.ts';
import { findRowRange } from '../positions.ts';
import { getRecordingName } from '../readers/participant-names.ts';
import { COLUMN_NAMES } from '../readers/table-columns.ts';
import { convertTime, type TrialInterval, type GazeStream, type TrackerFile } from '../recording.ts';
import { ONSET_TEXT } from './intervals.ts';

/** In `trialList`, this stands for the recording's name. */
const NAME_PLACEHOLDER = '{name}';

const addUnitSuffixes = (...names: string[]): string[] =>
  names.flatMap((name) => [name, ...Object.keys(TIME_UNITS_MS).map((unit) => `${name}_${unit}`)]);

const COLUMNS = {
  participant: { names: COLUMN_NAMES.participant },
  trial: { names: COLUMN_NAMES.trial },
  image: { names: [...COLUMN_NAMES.image, 'picture', 'stim_file'] },
  message: { names: [...COLUMN_NAMES.message, 'label', 'text'] },
  time: { names: addUnitSuffixes('onset', 'start', 'start_time', 'system_time_stamp', 'timestamp', 'time') },
  end: { names: addUnitSuffixes('offset', 'end', 'end_time') },
  duration: { names: addUnitSuffixes('duration') },
};

export type TrialList = ParsedTable<keyof typeof COLUMNS>;

const ONSET_MESSAGE = /^(?:[a-z]+[ _])?(?:onset|on|start|show)[\s:=_]+/i;
const OFFSET_MESSAGE = /^(?:[a-z]+[ _])?(?:offset|off|end|stop|hide)[\s:=_]+/i;

export function resolveTrialList(recordingFile: string, pattern: string): string {
  return resolve(dirname(recordingFile), pattern.replaceAll(NAME_PLACEHOLDER, getRecordingName(recordingFile)));
}

/** Rewrites the path of one recording's list as a pattern, so that every recording is read with its own list. */
export function generalizeTrialList(path: string, recordingFiles: string[]): string {
  if (path.includes(NAME_PLACEHOLDER)) return path;
  for (const file of recordingFiles) {
    const listFile = resolveTrialList(file, path);
    // The list itself may be among the files of an import.
    if (listFile === file) continue;
    const namePattern = new RegExp(`(?<![a-z\\d])${RegExp.escape(getRecordingName(file))}(?![a-z\\d])`, 'i');
    const name = basename(listFile).replace(namePattern, NAME_PLACEHOLDER);
    if (name !== basename(listFile)) return join(relative(dirname(file), dirname(listFile)), name);
  }
  return isAbsolute(path) && recordingFiles.some((file) => file !== path && dirname(file) === dirname(path))
    ? basename(path)
    : path;
}

/** Each matches the part of a table's file name that follows its recording's name. */
const SIDECAR_SUFFIXES = {
  messages: /[_.-](msgs?|messages)\.(csv|tsv|txt|xlsx)$/i,
  trials: /[_.-](trials|trial[_-]?list)\.(csv|tsv|txt|xlsx)$/i,
};

function isSidecarOf(name: string, recordingFile: string, suffix: RegExp): boolean {
  return suffix.test(name) && name.replace(suffix, '').toLowerCase() === getRecordingName(recordingFile).toLowerCase();
}

/** Returns whether `name` is a message file, or the trial list of one of `siblingNames`. */
export function isSidecarTable(name: string, siblingNames: string[]): boolean {
  const { messages, trials } = SIDECAR_SUFFIXES;
  return (
    messages.test(name) || (trials.test(name) && siblingNames.some((sibling) => isSidecarOf(name, sibling, trials)))
  );
}

/** Returns the path of NAME_msg.csv or NAME_trials.csv, or the like, beside the recording NAME. */
export async function findSidecarTable(
  recordingFile: string,
  kind: keyof typeof SIDECAR_SUFFIXES,
): Promise<string | undefined> {
  const names = (await readdir(dirname(recordingFile))).sort();
  const name = names.find((candidate) => isSidecarOf(candidate, recordingFile, SIDECAR_SUFFIXES[kind]));
  return name && join(dirname(recordingFile), name);
}

export async function readTrialList(file: string): Promise<TrialList> {
  let table = await readTable(file, COLUMNS);
  // Under a header of unknown names, a data row with a value such as "trial" is the best match.
  if (table.header.some(isImageName)) {
    const noColumns = Object.fromEntries(Object.keys(COLUMNS).map((key) => [key, { names: [] }]));
    table = await readTable(file, noColumns);
  }
  const rows = table.rows.filter(({ cells }) => !isTotalRow(cells));
  const position = { ...table.position };
  if (position.time < 0) position.message = -1;
  if (position.image < 0) {
    const candidates = [...table.header.keys()].filter(
      (column) => column !== position.message && rows.some(({ cells }) => isImageName(cells[column])),
    );
    if (candidates.length === 1) position.image = candidates[0];
  }
  // Rows that each name an image are trials, unless some of them mark an image's offset.
  const marksOffsets = rows.some(({ cells }) =>
    /(^|[\W_])(off|offset|end|stop|hide)($|[\W_])/i.test(cells[position.message] ?? ''),
  );
  if (position.image >= 0 && !marksOffsets) position.message = -1;
  return { ...table, rows, position };
}

/** Returns the rows of `participant`. A list of one participant may spell the name in any way. */
function selectRows({ file, rows, position }: TrialList, participant: string, participantCount: number): TableRow[] {
  const groups = Map.groupBy(rows, ({ cells }) => cells[position.participant]?.toLowerCase() ?? '');
  groups.delete('');
  const selected = groups.get(participant.toLowerCase());
  if (selected) return selected;
  if (groups.size === 0 || (groups.size === 1 && participantCount === 1)) return rows;
  throw createFileError(file, `it has no row for the participant "${participant}".`);
}

function getVariables(
  { header }: TrialList,
  { cells }: TableRow,
  skippedColumns: number[] = [],
): Record<string, string> {
  return Object.fromEntries(
    header.flatMap((name, column) => (name && !skippedColumns.includes(column) ? [[name, cells[column]]] : [])),
  );
}

function getImageName({ position }: TrialList, { cells }: TableRow): string | undefined {
  return isMissing(cells[position.image] ?? '') ? undefined : cells[position.image];
}

/** Returns the rows' times in ms. A column is in the recording's unit unless its name ends in another. */
function readTimes(
  list: TrialList,
  rows: TableRow[],
  timeUnitMs: number,
): Record<'time' | 'end' | 'duration', Float64Array> {
  const columns = ['time', 'end', 'duration'] as const;
  const numbers = readNumbers({ ...list, rows }, columns);
  for (const column of columns) {
    const unit = /[\W_](ms|us|s)\W*$/i.exec(list.header[list.position[column]] ?? '')?.[1].toLowerCase();
    const unitMs = unit ? TIME_UNITS_MS[unit as keyof typeof TIME_UNITS_MS] : timeUnitMs;
    numbers[column] = numbers[column].map((value) => convertTime(value, unitMs));
  }
  return numbers;
}

function getGazeTimes({ samples, events }: GazeStream): Float64Array {
  return samples.time.length > 0 ? samples.time : Float64Array.from(events, ({ start }) => start).sort();
}

/** Times on another clock, or in another unit, would pair images with the wrong gaze. */
function findClockError(list: TrialList, times: number[], stream: GazeStream): UserError | null {
  const gazeTimes = getGazeTimes(stream);
  const first = gazeTimes[0];
  const last = gazeTimes[gazeTimes.length - 1];
  const insideCount = times.filter((time) => time >= first - 1000 && time <= last).length;
  const countsBetween = times.slice(1).map((time, index) => {
    const [from, to] = findRowRange(gazeTimes, times[index], time);
    return to - from;
  });
  const isTooDense = list.position.message < 0 && median(countsBetween) < (stream.samples.time.length > 0 ? 2 : 1);
  if (2 * insideCount >= times.length && !isTooDense) return null;
  return createFileError(
    list.file,
    `its column "${list.header[list.position.time]}" runs from ${times[0]} to ${times[times.length - 1]} ms, and the gaze from ${first} to ${last} ms. Give times on the recording’s clock, and end the column’s name in _s, _ms or _us if their unit differs.`,
  );
}

/** Adds `rows` to `stream` as messages or as trials. Returns an error, and adds nothing, if their times do not fit. */
function addTimedRows(list: TrialList, rows: TableRow[], stream: GazeStream, timeUnitMs: number): UserError | null {
  const { position } = list;
  const { time, end, duration } = readTimes(list, rows, timeUnitMs);
  const indices = [...rows.keys()].filter((index) => !Number.isNaN(time[index])).sort((a, b) => time[a] - time[b]);
  if (indices.length === 0)
    return createFileError(list.file, `the column "${list.header[position.time]}" has no value.`);
  const untimedRow = rows.find((row, index) => Number.isNaN(time[index]) && row.cells.some(isImageName));
  if (untimedRow)
    return createFileError(list.file, `the column "${list.header[position.time]}" has no value.`, untimedRow.line);
  const error = findClockError(
    list,
    indices.map((index) => time[index]),
    stream,
  );
  if (error) return error;
  if (position.message >= 0) {
    for (const index of indices) {
      const variables = getVariables(list, rows[index], [position.time, position.message]);
      stream.messages.push({ time: time[index], text: rows[index].cells[position.message], variables });
    }
    return null;
  }
  stream.intervals = indices.map((index, rank): TrialInterval => {
    const nextStart = rank + 1 < indices.length ? time[indices[rank + 1]] : Infinity;
    const ends = [end[index], time[index] + duration[index], nextStart];
    return {
      label: rows[index].cells[position.trial] || String(rank + 1),
      start: time[index],
      end: Math.min(...ends.filter((value) => value > time[index])),
      variables: getVariables(list, rows[index]),
      viewings: [],
    };
  });
  return null;
}

/** Returns the mapping that messages such as "onset_harbour.png" and "offset_harbour.png" imply. */
export function inferMessageConventions(streams: GazeStream[]): GazeMapping | undefined {
  const texts = streams.flatMap(({ messages }) => messages.map(({ text }) => text)).filter(isImageName);
  const findPrefix = (pattern: RegExp): string | undefined =>
    texts
      .find((text) => pattern.test(text))
      ?.match(pattern)?.[0]
      .trim();
  const onsetMessage = findPrefix(ONSET_MESSAGE);
  if (!onsetMessage) return undefined;
  return { onsetMessage, offsetMessage: findPrefix(OFFSET_MESSAGE), imageVariable: ONSET_TEXT };
}

/**
 * Adds a list that has times to the streams, as messages or as trials. Returns false if the list must be matched by
 * order: it has no times, or they are on another clock and the recording `marksTrials` itself.
 */
export function applyTimedList(list: TrialList, data: TrackerFile, marksTrials: boolean): boolean {
  if (list.position.time < 0) return false;
  const groups = Map.groupBy(data.streams, ({ participant }) => participant);
  if (groups.size < data.streams.length) {
    // Each trial has a separate clock, so the list's times cannot locate it.
    if (list.position.message < 0) return false;
    throw createFileError(
      list.file,
      'its messages cannot be timed, because each trial of the recording has its own clock.',
    );
  }
  for (const [index, stream] of data.streams.entries()) {
    const error = addTimedRows(list, selectRows(list, stream.participant, groups.size), stream, data.timeUnitMs ?? 1);
    if (error && index === 0 && marksTrials && list.position.message < 0) return false;
    if (error) throw error;
  }
  return true;
}

/**
 * Gives each participant's trials the variables and the image of their rows: by trial label if every label has one
 * row, or else in order if the counts agree.
 */
export function applyOrderedList(
  list: TrialList,
  intervalsByParticipant: Map<string, TrialInterval[]>,
  isTruncated: boolean,
): void {
  const pairs = [...intervalsByParticipant].flatMap(([participant, intervals]) => {
    const allRows = selectRows(list, participant, intervalsByParticipant.size);
    // An experiment's log also has rows for its instructions.
    const imageRows = allRows.filter((row) => getImageName(list, row) !== undefined);
    const rows = allRows.length === intervals.length || imageRows.length === 0 ? allRows : imageRows;
    const rowsByLabel = Map.groupBy(rows, ({ cells }) => cells[list.position.trial]?.toLowerCase());
    const labels = intervals.map(({ label }) => label.toLowerCase());
    const matchesLabels =
      new Set(labels).size === labels.length && labels.every((label) => rowsByLabel.get(label)?.length === 1);
    if (!matchesLabels && rows.length !== intervals.length && !(isTruncated && rows.length > intervals.length))
      throw createFileError(
        list.file,
        `it lists ${formatCount(rows.length, 'trial')}, and the recording of "${participant}" has ${intervals.length}. Give each row its trial’s label in a column "trial", or its time in a column "onset".`,
      );
    return intervals.map((interval, index) => ({
      interval,
      row: (matchesLabels && rowsByLabel.get(labels[index])?.[0]) || rows[index],
    }));
  });
  for (const { interval, row } of pairs) interval.variables = { ...interval.variables, ...getVariables(list, row) };
}
