// Reads the output of SMI's Event Detector. Each row's first cell gives its type, and rows of different types are not sorted by time.
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { EVENT_KINDS, type TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { addSmiMessage, getSmiSetting } from './smi.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable, type TrackerTable } from './tracker-table.ts';

const TRIAL_COLUMN = 1;
const START_COLUMN = 3;
const TEXT_COLUMN = 4;
const DURATION_COLUMN = 5;
const FIRST_COORDINATE_COLUMN = 6;

/** How many cells of each kind of row are read. */
const CELL_COUNTS = new Map([
  ['fixation', 8],
  ['saccade', 10],
  ['blink', 6],
  ['userevent', 5],
  ['trigger', 4],
]);

interface EventRow {
  trial: string;
  time: number;
  text?: string;
}

export default async function readSmiEvents(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const recordings: { builder: GazeStreamBuilder; rows: EventRow[] }[] = [];
  const beginTable = (table: TrackerTable, preamble: string): (() => void) => {
    const builder = new GazeStreamBuilder(file, getSmiSetting(preamble, 'Subject') || table.sheetName);
    const rows: EventRow[] = [];
    recordings.push({ builder, rows });
    return () => {
      const [, name, eyeLetter] = /^(fixation|saccade|blink|userevent) ?([lrb]?)$/.exec(table.getKeyword(0)) ?? [];
      if (!name) return;
      const time = table.getNumber(START_COLUMN) / 1000;
      if (Number.isNaN(time)) throw createFileError(file, 'the event has no start.', table.line);
      rows.push({
        trial: table.getText(TRIAL_COLUMN),
        time,
        text: name === 'userevent' ? table.getText(TEXT_COLUMN) : undefined,
      });
      if (name === 'userevent') return;
      const kind = EVENT_KINDS[name as keyof typeof EVENT_KINDS];
      const [x, y, endX, endY] = [0, 1, 2, 3].map((index) =>
        index < [2, 4, 0][kind] ? table.getNumber(FIRST_COORDINATE_COLUMN + index) : NaN,
      );
      builder.events.push({
        kind,
        eye: 'lrb'.indexOf(eyeLetter || 'b'),
        start: time,
        duration: table.getNumber(DURATION_COLUMN) / 1000 || 0,
        x,
        y,
        endX,
        endY,
      });
    };
  };
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.smiEvents, onProgress, beginTable, ([type]) =>
    CELL_COUNTS.get(type.trim().toLowerCase().split(' ')[0]),
  );
  const streams = recordings.map(({ builder, rows }) => {
    for (const { trial, time, text } of rows.sort((a, b) => a.time - b.time)) {
      builder.markTrial(trial, time, () => ({ label: trial }));
      if (text !== undefined) addSmiMessage(builder, time, text);
    }
    return builder.finish();
  });
  return { streams, warnings: [], isTruncated, timeUnitMs: 0.001 };
}
