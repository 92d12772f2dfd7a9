// Finds a table's header row, and its columns by name.
import { createFileError, type LineNumber } from '../../utils/errors.ts';
import { formatTruncatedList } from '../../../shared/format.ts';

export interface ColumnSpec {
  /** The documented name, followed by its synonyms from the most likely. */
  names: readonly string[];
  required?: boolean;
  /** Whether each sheet's name fills this column in a workbook of several data sheets that lack it. */
  defaultsToSheetName?: boolean;
}

export interface TableRow {
  line: LineNumber;
  cells: string[];
}

export interface HeaderMatch {
  candidateIndex: number;
  rowIndex: number;
  matchCount: number;
}

export const MAX_ROWS_ABOVE_HEADER = 100;

/** Returns `name` in lower case without punctuation, so that "Duration (ms)" and "duration_ms" are equal. */
export function getColumnKey(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Returns the columns that match the first of `names` that has a match. An identical spelling is preferred to an equal key. */
function findCandidateColumns(header: string[], { names }: ColumnSpec): number[] {
  const keys = header.map(getColumnKey);
  const name = names.find((candidate) => keys.includes(getColumnKey(candidate)));
  if (name === undefined) return [];
  const nameKey = getColumnKey(name);
  const indices = keys.flatMap((key, index) => (key === nameKey ? index : []));
  const exactIndices = indices.filter((index) => header[index].toLowerCase() === name.toLowerCase());
  return exactIndices.length > 0 ? exactIndices : indices;
}

/** Returns the index of the column that `spec` names, or -1. */
export function findColumn(header: string[], spec: ColumnSpec): number {
  return findCandidateColumns(header, spec).at(0) ?? -1;
}

/** Returns the row that matches the most `specs` among several candidate parses. The widest row wins a tie. */
export function findHeader(candidates: string[][][], specs: ColumnSpec[]): HeaderMatch {
  let best = { candidateIndex: 0, rowIndex: 0, matchCount: -1, width: 0 };
  candidates.forEach((rows, candidateIndex) => {
    rows.slice(0, MAX_ROWS_ABOVE_HEADER).forEach((cells, rowIndex) => {
      const matchCount = specs.filter((spec) => findColumn(cells, spec) >= 0).length;
      const width = cells.filter((cell) => cell.trim() !== '').length;
      if (matchCount > best.matchCount || (matchCount === best.matchCount && width > best.width))
        best = { candidateIndex, rowIndex, matchCount, width };
    });
  });
  return best;
}

export function checkHeader(file: string, { line, cells: header }: TableRow, specs: ColumnSpec[]): void {
  const missing = specs
    .filter((spec) => spec.required && findColumn(header, spec) < 0)
    .map(({ names }) => `"${names[0]}"`);
  if (missing.length > 0) {
    const cause =
      missing.length === 1 ? `the column ${missing[0]} is missing` : `the columns ${missing.join(', ')} are missing`;
    const present = header.filter(Boolean).map((name) => name.slice(0, 40));
    throw createFileError(file, `${cause}. The header has: ${formatTruncatedList(present, 12) || 'nothing'}.`, line);
  }
  for (const spec of specs) {
    const indices = findCandidateColumns(header, spec);
    if (indices.length > 1) throw createDuplicateError(file, header[indices[1]], line);
  }
}

function createDuplicateError(file: string, name: string, line: LineNumber): Error {
  return createFileError(file, `two columns are named "${name}". Remove or rename one.`, line);
}

/** For readers that keep every column by its name. `checkHeader` checks only the columns that a spec names. */
export function assertUniqueColumns(table: { file: string; header: string[]; headerLine: LineNumber }): void {
  const names = new Set<string>();
  for (const name of table.header.filter(Boolean)) {
    if (names.has(name.toLowerCase())) throw createDuplicateError(table.file, name, table.headerLine);
    names.add(name.toLowerCase());
  }
}

/** A header row, and data rows of the same length. */
export interface TableGrid {
  header: TableRow;
  rows: TableRow[];
}

/** Trims every cell, takes the first row as the header, and drops empty rows, comments and repeated headers. */
export function buildGrid(file: string, allRows: TableRow[], specs: ColumnSpec[]): TableGrid {
  for (const { cells } of allRows) cells.forEach((cell, index) => (cells[index] = cell.trim()));
  const header = allRows.at(0) ?? { line: 1, cells: [] };
  checkHeader(file, header, specs);
  const width = header.cells.length;
  const repeatsHeader = ({ cells }: TableRow): boolean => header.cells.every((name, index) => cells[index] === name);
  const isComment = ({ cells }: TableRow): boolean =>
    cells[0].startsWith('#') && width > 1 && !cells.slice(1).some(Boolean);
  const rows = allRows.filter((row) => row.cells.some(Boolean) && !repeatsHeader(row) && !isComment(row));
  for (const { cells, line } of rows) {
    if (cells.length > width && cells.slice(width).some(Boolean)) {
      const cause = `the row has ${cells.length} cells and the header ${width}.`;
      throw createFileError(file, `${cause} A value that holds the separator needs quotation marks.`, line);
    }
    while (cells.length < width) cells.push('');
  }
  return { header, rows };
}
