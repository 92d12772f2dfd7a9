// Pupil Player's gaze or fixations on a surface, which is taken to be the screen: seconds, and fractions with y upwards.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LineNumber } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { EVENT_KINDS, EYE_CODES, type TrackerMessage, type TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable } from './tracker-table.ts';

/** The threshold that Pupil Labs recommends. */
const MIN_CONFIDENCE = 0.6;

interface SampleRow {
  time: number;
  x: number;
  y: number;
  line: LineNumber;
}

/** Reads the annotations, whose further columns are the fields that the experiment attached to each. */
async function readAnnotations(file: string): Promise<TrackerMessage[]> {
  const messages: TrackerMessage[] = [];
  await readTrackerTable(
    file,
    /\blabel\b/i,
    () => undefined,
    (table) => {
      const timeColumn = table.requireColumn('timestamp');
      const labelColumn = table.requireColumn('label');
      const standardColumns = [timeColumn, labelColumn, table.findColumn('index'), table.findColumn('duration')];
      const fieldColumns = [...table.header.keys()].filter(
        (column) => table.header[column] !== '' && !standardColumns.includes(column),
      );
      return () => {
        if (table.getText(timeColumn) === '') return;
        const fields = fieldColumns.map((column) => [table.header[column], table.getText(column)] as const);
        messages.push({
          time: 1000 * table.getNumber(timeColumn),
          text: table.getText(labelColumn),
          variables: Object.fromEntries(fields),
        });
      };
    },
  );
  return messages;
}

export default async function readPupilSurface(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const recordings: { builder: GazeStreamBuilder; rows: SampleRow[] }[] = [];
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.pupilSurface, onProgress, (table) => {
    const builder = new GazeStreamBuilder(file, table.sheetName);
    // Player writes no rows while the surface's markers are hidden.
    builder.metadata = { inFractions: true, gapsAreLoss: 'everywhere' };
    const rows: SampleRow[] = [];
    recordings.push({ builder, rows });
    const hasFixations = table.findColumn('start_timestamp') >= 0;
    const idColumn = hasFixations ? table.requireColumn(['fixation_id', 'id']) : -1;
    const durationColumn = table.findColumn('duration');
    const confidenceColumn = table.findColumn('confidence');
    const columns = (
      hasFixations ? ['start_timestamp', 'norm_pos_x', 'norm_pos_y'] : ['gaze_timestamp', 'x_norm', 'y_norm']
    ).map((name) => table.requireColumn(name));
    const fixationIds = new Set<string>();
    return () => {
      if (table.getText(columns[0]) === '' && table.getText(columns[1]) === '') return;
      const [seconds, x, yFromBottom] = columns.map((column) => table.getNumber(column));
      const time = 1000 * seconds;
      const y = 1 - yFromBottom;
      if (!hasFixations) {
        rows.push({ time, x: table.getNumber(confidenceColumn) < MIN_CONFIDENCE ? NaN : x, y, line: table.line });
        return;
      }
      // A fixation is repeated for every frame of the scene video.
      if (fixationIds.has(table.getText(idColumn)) || Number.isNaN(time)) return;
      fixationIds.add(table.getText(idColumn));
      const duration = table.getNumber(durationColumn);
      builder.events.push({ kind: EVENT_KINDS.fixation, eye: EYE_CODES.combined, start: time, duration, x, y });
    };
  });
  // An export keeps its annotations one directory above its surfaces.
  const annotationFile = ['.', '..']
    .map((directory) => join(dirname(file), directory, 'annotations.csv'))
    .find(existsSync);
  const messages = annotationFile ? await readAnnotations(annotationFile) : [];
  const streams = recordings.map(({ builder, rows }) => {
    // The two eye cameras' clocks are merged, and can step backwards.
    for (const { time, x, y, line } of rows.sort((a, b) => a.time - b.time)) {
      builder.addSample(time, line);
      builder.samples.setEye(EYE_CODES.combined, x, y, NaN);
    }
    return { ...builder.finish(), messages: [...messages] };
  });
  return { streams, warnings: [], isTruncated, timeUnitMs: 1000, sidecarFiles: annotationFile ? [annotationFile] : [] };
}
