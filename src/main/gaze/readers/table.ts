// Reads any table with one row per fixation or per sample. A mapping names the columns that have no default name.
import { range } from 'es-toolkit';
import { IMAGE_PIXELS } from '../../geometry/placement.ts';
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatCount } from '../../../shared/format.ts';
import { assertUniqueColumns } from '../../io/tables/header.ts';
import { readNumbers } from '../../io/tables/numbers.ts';
import { getColumnKey, isTotalRow, readTable, type ParsedTable } from '../../io/tables/read-table.ts';
import { TIME_UNITS_MS } from '../mapping-constants.ts';
import type { GazeMapping } from '../mapping.ts';
import { convertTime, EVENT_KINDS, EYE_CODES, type GazeStream, type TrackerFile } from '../recording.ts';
import { getDefaultParticipant } from './participant-names.ts';
import { getColumnSpecs, type TableColumn as Column } from './table-columns.ts';
import { GazeStreamBuilder } from './stream-builder.ts';

const NUMERIC_COLUMNS = ['x', 'y', 'duration', 'index', 'onset', 'end', 'time'] as const;
type NumericColumns = Record<(typeof NUMERIC_COLUMNS)[number], Float64Array>;

/** No fixation is this short in milliseconds, and few are this long in seconds. */
const MAX_DURATION_SECONDS = 20;
/** A later first onset means that times are on the tracker's clock, and not relative to the image's onset. */
const MAX_FIRST_ONSET_MS = 30_000;

/** Column keys that may be a fixation's duration or a sample's time. */
const TIME_KEY = /dur|dauer|dwell|^len|length|time|zeit|^ts?$|^t?(ms|us|sec)$/;
const TRIAL_TIME_KEY = /^(rt|resp|react|trial|stim)/;

/** A table without durations is one of fixations only if no unread column could be their duration, or a sample's time. */
function checkDurationIsAbsent(
  { file, header, headerLine, position }: ParsedTable<Column>,
  mapping: GazeMapping,
): void {
  if (position.duration >= 0 || position.time >= 0 || position.end >= 0 || mapping.fixationDurationMs) return;
  const candidate = header.find(
    (name, column) =>
      !Object.values(position).includes(column) &&
      TIME_KEY.test(getColumnKey(name)) &&
      !TRIAL_TIME_KEY.test(getColumnKey(name)),
  );
  if (candidate)
    throw createFileError(
      file,
      `the column "duration_ms" is missing. If "${candidate}" is a fixation’s duration or onset, or a sample’s time, name it in the mapping. If not, give one duration for all fixations there.`,
      headerLine,
    );
}

function checkValues(
  { file, rows, header, position }: ParsedTable<Column>,
  numbers: NumericColumns,
  mapping: GazeMapping,
): void {
  const textColumns = (['participant', 'image'] as const).filter((key) => position[key] >= 0);
  const requiredColumns = (['duration', 'time', 'index', 'onset', 'end'] as const).filter((key) =>
    key === 'duration' ? position[key] >= 0 : numbers[key].some((value) => !Number.isNaN(value)),
  );
  rows.forEach(({ cells, line }, row) => {
    const emptyColumn =
      textColumns.find((key) => !cells[position[key]]) ??
      requiredColumns.find((key) => Number.isNaN(numbers[key][row]));
    if (emptyColumn) throw createFileError(file, `the column "${header[position[emptyColumn]]}" has no value.`, line);
    if (numbers.duration[row] < 0)
      throw createFileError(file, `the duration ${numbers.duration[row]} is negative.`, line);
  });
  if (mapping.timeUnit === 's' && numbers.duration.every((duration) => duration >= MAX_DURATION_SECONDS))
    throw createFileError(
      file,
      `the mapping’s time unit is seconds, but every duration is ${MAX_DURATION_SECONDS} or more, so they look like milliseconds.`,
    );
  // Onsets stand for durations where there are none.
  const times =
    Number.isNaN(numbers.duration[0]) && numbers.onset.some((onset) => onset > 0) ? numbers.onset : numbers.duration;
  if (!mapping.timeUnit && times.every((time) => time < MAX_DURATION_SECONDS)) {
    throw createFileError(
      file,
      `every ${times === numbers.onset ? 'onset' : 'duration'} is below ${MAX_DURATION_SECONDS}, so they look like seconds. Give them in milliseconds, or name their unit in a mapping.`,
    );
  }
  const coordinates = [...numbers.x, ...numbers.y].filter((value) => !Number.isNaN(value));
  if (coordinates.length === 0) throw createFileError(file, 'no row has a position.');
  if (
    !mapping.coordinates &&
    coordinates.every((value) => Math.abs(value) <= 2) &&
    coordinates.some((value) => !Number.isInteger(value))
  ) {
    throw createFileError(
      file,
      'x and y look like fractions of the image. Give them in the image’s pixels, or name their kind in a mapping.',
    );
  }
}

/** Sorts one participant's `rows` for one image by `order`. Where `order` restarts, a new presentation begins. */
function splitIntoPresentations(table: ParsedTable<Column>, rows: number[], order: Float64Array): number[][] {
  if (Number.isNaN(order[rows[0]])) return [rows];
  if (new Set(rows.map((row) => order[row])).size === rows.length)
    return [rows.toSorted((a, b) => order[a] - order[b])];
  const isSampleTable = table.position.time >= 0;
  const presentations: number[][] = [];
  rows.forEach((row, index) => {
    // Two samples may share a rounded time.
    if (
      index === 0 ||
      order[row] < order[rows[index - 1]] ||
      (order[row] === order[rows[index - 1]] && !isSampleTable)
    ) {
      if (!isSampleTable && (order[row] > order[rows[0]] || (index > 0 && table.position.trial >= 0))) {
        const { cells, line } = table.rows[row];
        const subject = `${cells[table.position.participant] ?? 'the participant'} on ${cells[table.position.image] ?? 'this trial'}`;
        throw createFileError(
          table.file,
          `the fixations of ${subject} repeat a number. Remove the repeated row, or distinguish the presentations in a "trial" column.`,
          line,
        );
      }
      presentations.push([]);
    }
    presentations[presentations.length - 1].push(row);
  });
  return presentations;
}

export default async function readGazeTable(
  file: string,
  _onProgress: ProgressCallback,
  mapping: GazeMapping,
): Promise<TrackerFile> {
  const table = await readTable(file, getColumnSpecs(mapping));
  assertUniqueColumns(table);
  table.rows = table.rows.filter(({ cells }) => !isTotalRow(cells));
  if (table.position.duration >= 0 || table.position.onset < 0) table.position.end = -1;
  checkDurationIsAbsent(table, mapping);
  const numbers = readNumbers(table, NUMERIC_COLUMNS);
  if (table.position.end >= 0) numbers.duration = numbers.end.map((end, row) => end - numbers.onset[row]);
  checkValues(table, numbers, mapping);
  const { x, y, index } = numbers;
  const timeUnitMs = TIME_UNITS_MS[mapping.timeUnit ?? 'ms'];
  const [duration, onset, time] = [numbers.duration, numbers.onset, numbers.time].map((column) =>
    column.map((value) => convertTime(value, timeUnitMs)),
  );
  const getCell = (row: number, key: Column): string =>
    table.position[key] < 0 ? '' : table.rows[row].cells[table.position[key]];
  const variableColumns = table.header.flatMap((name, column) =>
    name && NUMERIC_COLUMNS.every((key) => table.position[key] !== column) ? [column] : [],
  );
  const isSampleTable = table.position.time >= 0;
  const coordinates = mapping.coordinates ?? 'image';

  const defaultParticipant = getDefaultParticipant(file);
  const trialCounts = new Map<string, number>();

  const buildStream = (rows: number[], repeatIndex: number): GazeStream => {
    const [first] = rows;
    const participant = getCell(first, 'participant') || defaultParticipant;
    const trialNumber = (trialCounts.get(participant.toLowerCase()) ?? 0) + 1;
    trialCounts.set(participant.toLowerCase(), trialNumber);
    if (onset[first] > MAX_FIRST_ONSET_MS) {
      throw createFileError(
        file,
        `a trial’s first onset is ${onset[first]} ms. Onsets must count from when the image appeared.`,
        table.rows[first].line,
      );
    }
    const builder = new GazeStreamBuilder(file, participant);
    const start = isSampleTable ? time[first] : 0;
    const imageName = getCell(first, 'image') || undefined;
    // Rows that other trials interrupt may be two presentations, with a pause between them.
    const isContiguous = rows[rows.length - 1] - first === rows.length - 1;
    builder.metadata = {
      inFractions: coordinates === 'fraction',
      gapsAreLoss: isSampleTable && isContiguous ? 'within-trials' : undefined,
    };
    builder.markTrial('trial', start, () => ({
      label: getCell(first, 'trial') || String(trialNumber),
      idLabel: getCell(first, 'trial') || String(repeatIndex + 1),
      variables: Object.fromEntries(
        variableColumns.map((column) => [table.header[column], table.rows[first].cells[column]]),
      ),
      imageName,
      viewings:
        imageName && coordinates === 'image'
          ? [{ imageName, placement: IMAGE_PIXELS, onset: start, offset: null }]
          : [],
    }));
    for (const row of rows) {
      if (!isSampleTable)
        builder.events.push({
          kind: EVENT_KINDS.fixation,
          eye: EYE_CODES.combined,
          start: onset[row],
          duration: duration[row],
          x: x[row],
          y: y[row],
        });
      else {
        builder.addSample(time[row], table.rows[row].line);
        builder.samples.setEye(EYE_CODES.combined, x[row], y[row], NaN);
      }
    }
    return builder.finish();
  };

  const groups = Map.groupBy(range(table.rows.length), (row) =>
    foldCase(`${getCell(row, 'participant')}\0${getCell(row, 'image')}\0${getCell(row, 'trial')}`),
  );
  const order = isSampleTable ? time : Number.isNaN(index[0]) ? onset : index;
  const missingPositionCount = isSampleTable ? 0 : x.filter((value, row) => Number.isNaN(value + y[row])).length;
  return {
    streams: [...groups.values()].flatMap((group) => splitIntoPresentations(table, group, order).map(buildStream)),
    notes: table.notes,
    timeUnitMs,
    conventions: { coordinates },
    warnings:
      missingPositionCount > 0
        ? [`${formatCount(missingPositionCount, 'fixation')} without a position will count as off the image.`]
        : [],
  };
}
