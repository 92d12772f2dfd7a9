// The sample text of SMI's IDF Converter and BeGaze: microseconds, and 0, 0 for lost gaze.
import { computePixelsPerDegree } from '../../geometry/degrees.ts';
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import type { TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { addSmiMessage, getSmiSetting } from './smi.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable, type TrackerTable } from './tracker-table.ts';

const MESSAGE_CELL_COUNT = 4;

export default async function readSmiSamples(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const builders: GazeStreamBuilder[] = [];
  const beginTable = (table: TrackerTable, preamble: string): (() => void) => {
    const readSettingNumbers = (name: string): number[] =>
      getSmiSetting(preamble, name)
        .split(/\s+/)
        .map((value) => Number(value.replace(',', '.')) || NaN);
    const [[width, height], [millimetres], [distance]] = [
      'Calibration Area',
      'Stimulus Dimension [mm]',
      'Head Distance [mm]',
    ].map(readSettingNumbers);
    const builder = new GazeStreamBuilder(file, getSmiSetting(preamble, 'Subject') || table.sheetName);
    builders.push(builder);
    builder.metadata = {
      screen: height > 0 ? { left: 0, top: 0, width, height } : null,
      pixelsPerDegree: computePixelsPerDegree(width, millimetres, distance),
    };
    const [time, type, trial, stimulus] = ['Time', 'Type', 'Trial', 'Stimulus'].map((name) => table.findColumn(name));
    const eyes = ['L', 'R', 'B'].map((eye) => [
      table.findColumn(`${eye} POR X`),
      table.findColumn(`${eye} POR Y`),
      table.findColumn([`${eye} Mapped Diameter`, `${eye} Dia X`]),
    ]);
    if (eyes.every(([x]) => x < 0))
      throw createFileError(file, 'it has no gaze positions. Export the data again with "POR".');

    return () => {
      if (table.getKeyword(type) !== 'smp' && table.getKeyword(type) !== 'msg') return;
      const timeMs = table.getNumber(time) / 1000;
      builder.markTrial(table.getText(trial), timeMs, () => ({
        label: table.getText(trial),
        imageName: table.getText(stimulus) || undefined,
      }));
      if (table.getKeyword(type) === 'msg') return addSmiMessage(builder, timeMs, table.getText(3));
      builder.addSample(timeMs, table.line);
      eyes.forEach((columns, eye) => {
        const [x, y, pupil] = columns.map((column) => table.getNumber(column));
        if (columns[0] >= 0) builder.samples.setEye(eye, x === 0 && y === 0 ? NaN : x, y, pupil);
      });
    };
  };
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.smi, onProgress, beginTable, (cells) =>
    cells.at(1)?.trim().toLowerCase() === 'msg' ? MESSAGE_CELL_COUNT : undefined,
  );
  return { streams: builders.map((builder) => builder.finish()), warnings: [], isTruncated, timeUnitMs: 0.001 };
}
