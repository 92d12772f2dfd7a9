// PsychoPy and jsPsych write a row for every screen, and many of those rows are not trials.
import { isImageName } from '../stimuli/image-names.ts';
import { createFileError } from '../utils/errors.ts';
import { findColumn } from '../io/tables/header.ts';
import { isMissing } from '../io/tables/numbers.ts';
import { getColumnKey, type TableRow, type ParsedTable } from '../io/tables/read-table.ts';
import type { ResponseColumnRole } from './response-mapping.ts';

export type ExperimentProgram = 'PsychoPy' | 'jsPsych';

export function detectExperimentProgram({ header }: ParsedTable<ResponseColumnRole>): ExperimentProgram | null {
  const keys = header.map(getColumnKey);
  if (keys.some((key) => key === 'psychopyversion' || key.endsWith('thisrepn'))) return 'PsychoPy';
  return keys.includes('trialtype') && keys.includes('timeelapsed') ? 'jsPsych' : null;
}

/** Returns the columns with a PsychoPy loop's counters, which are empty in rows outside that loop. */
export function findLoopColumns(header: string[]): number[] {
  return header.flatMap((name, index) => (/this(rep|trial)?n$/.test(getColumnKey(name)) ? index : []));
}

/** Returns the column with another `property` of the PsychoPy component that wrote column `columnIndex`, or -1. */
export function findComponentColumn(header: string[], columnIndex: number, property: string): number {
  const name = header[columnIndex].replace(/(?<=\.)[^.]*$|(?<=[\s_])keys$/i, property);
  return name === header[columnIndex] ? -1 : findColumn(header, { names: [name] });
}

/** Returns whether a row of a program's log has a level or an image, unlike an instruction screen. */
export function showsStimulus({ position }: ParsedTable<ResponseColumnRole>, { cells }: TableRow): boolean {
  return position.level >= 0 ? !isMissing(cells[position.level]) : isImageName(cells[position.image] ?? '');
}

/** Returns the column with the time of the response in column `responseIndex` (-1 if none), and its unit. */
export function findTimeColumn(
  { header, position }: ParsedTable<ResponseColumnRole>,
  responseIndex: number,
  program: ExperimentProgram | null,
): { columnIndex: number; unitMs: number } {
  if (!program || position.responseMs >= 0 || responseIndex < 0) return { columnIndex: position.responseMs, unitMs: 1 };
  if (program === 'jsPsych') return { columnIndex: findColumn(header, { names: ['rt'] }), unitMs: 1 };
  return { columnIndex: findComponentColumn(header, responseIndex, 'rt'), unitMs: 1000 };
}

/**
 * jsPsych up to version 5 writes -1 as the response and the response time of a timeout. A -1 with a valid time is a
 * response.
 */
export function clearTimeoutCode(trial: { response: string | null; responseMs: number }): void {
  if (trial.responseMs >= 0) return;
  trial.responseMs = NaN;
  if (/^-1([.,]0+)?$/.test(trial.response ?? '')) trial.response = null;
}

/** The file's name can stand for the participant only if the file holds one run of a jsPsych experiment. */
export function assertSingleRun({ file, header, rows }: ParsedTable<ResponseColumnRole>): void {
  const columnIndex = findColumn(header, { names: ['trial_index'] });
  const firstRows = rows.filter(({ cells }) => cells[columnIndex] === '0');
  if (firstRows.length > 1)
    throw createFileError(
      file,
      `"trial_index" restarts, so the file holds ${firstRows.length} runs, and no column names their participants. Name that column, or the one participant.`,
      firstRows[1].line,
    );
}

/** PsychoPy writes a list where a component stores all keys. The first is the response. */
export function parseFirstListItem(cell: string): string {
  return /^\[\s*u?['"]?([^'",\]]*)/.exec(cell)?.[1] ?? cell;
}
