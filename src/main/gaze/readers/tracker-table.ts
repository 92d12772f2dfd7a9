// Streams the tables that trackers export, for their readers.
import { createFileError, type LineNumber } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import {
  findDecimalSeparatorByGrouping,
  isMissing,
  findDecimalSeparator,
  parseNumber,
  type DecimalSeparator,
} from '../../io/tables/numbers.ts';
import { getColumnKey, isTotalRow } from '../../io/tables/read-table.ts';
import { streamRows, type CellCounter, type RowBatch } from '../../io/tables/stream-rows.ts';

const MAX_LOOKAHEAD_ROWS = 1000;

/** A table's header and its current row. A missing column has the index -1, and no values. */
export class TrackerTable {
  readonly file: string;
  readonly header: string[];
  /** Empty unless several sheets have the header. It then stands for a participant that no column names. */
  readonly sheetName: string;
  cells: string[] = [];
  line: LineNumber = 0;
  private readonly keys: string[];
  /** The decimal separator is inferred from these columns first, and then from the others. */
  private readonly numericColumns = new Set<number>();
  private decimalSeparator: DecimalSeparator | undefined;
  /** The decimal separator for rows whose numbers are all ambiguous. */
  private readonly fallbackSeparator: DecimalSeparator | undefined;

  constructor(file: string, header: string[], batch: RowBatch = { rows: [], sheetName: '' }) {
    this.sheetName = batch.sheetName;
    this.fallbackSeparator = findDecimalSeparatorByGrouping(batch.rows.slice(0, MAX_LOOKAHEAD_ROWS).flat());
    this.file = file;
    this.header = header.map((name) => name.trim());
    this.keys = header.map((name) => getColumnKey(name.replace(/[[(].*/, '')));
  }

  /**
   * Returns the index of the first of `names` that exists, or -1. Names are matched without the unit in brackets. Among
   * columns of one name, those in another unit than `unit` are skipped, and one in the same letter case is preferred: a
   * script may add "time" beside the tracker's "TIME".
   */
  findColumn(names: string | string[], unit = /./): number {
    for (const name of [names].flat()) {
      const key = getColumnKey(name);
      const columns = [...this.keys.keys()].filter(
        (column) => this.keys[column] === key && (this.getUnit(column) === '' || unit.test(this.getUnit(column))),
      );
      if (columns.length > 0) return columns.find((column) => this.header[column].startsWith(name)) ?? columns[0];
    }
    return -1;
  }

  requireColumn(names: string | string[], unit?: RegExp): number {
    const column = this.findColumn(names, unit);
    if (column < 0)
      throw createFileError(this.file, `the column "${[names].flat()[0]}" is missing. Export the data again with it.`);
    return column;
  }

  getUnit(column: number): string {
    return /[[(](.*)[\])]/.exec(this.header[column] ?? '')?.[1] ?? '';
  }

  getText(column: number): string {
    return column >= 0 && column < this.cells.length ? this.cells[column].trim() : '';
  }

  /** Returns the cell in lower case, for tracker keywords, which are case-insensitive. */
  getKeyword(column: number): string {
    return this.getText(column).toLowerCase();
  }

  getNumber(column: number): number {
    return this.parseCell(this.getText(column), column);
  }

  /** Reads a cell such as "(0.5, 0.25)". */
  getNumberPair(column: number): [number, number] {
    if (isMissing(this.getText(column))) return [NaN, NaN];
    const parts = this.getText(column)
      .replace(/^[([]\s*|\s*[)\]]$/g, '')
      .split(/\s*[,;]\s*|\s+/);
    if (parts.length !== 2)
      throw createFileError(
        this.file,
        `the column "${this.header[column]}" must hold two numbers, as in (0.5, 0.25).`,
        this.line,
      );
    return [this.parseCell(parts[0], column), this.parseCell(parts[1], column)];
  }

  private parseCell(cell: string, column: number): number {
    if (cell === '') return NaN;
    this.numericColumns.add(column);
    const value = parseNumber(
      cell,
      () =>
        (this.decimalSeparator ??=
          findDecimalSeparator([...this.numericColumns].map((other) => this.getText(other))) ??
          findDecimalSeparator(this.cells)) ?? this.fallbackSeparator,
    );
    if (Number.isFinite(value)) return value;
    if (isMissing(cell)) return NaN;
    throw createFileError(
      this.file,
      `"${cell.slice(0, 40)}" in column "${this.header[column]}" is not a number.`,
      this.line,
    );
  }
}

/**
 * Calls `beginTable` with the header of each sheet, and calls the function that it returns for every row below. The lines
 * above the header are passed as `preamble`. Returns whether the file is truncated.
 */
export async function readTrackerTable(
  file: string,
  headerPattern: RegExp,
  onProgress: ProgressCallback,
  beginTable: (table: TrackerTable, preamble: string) => () => void,
  getCellCount?: CellCounter,
): Promise<boolean> {
  let preamble = '';
  let current: { table: TrackerTable; readRow: () => void; hasRowNames?: boolean } | undefined;
  const visitRow = (cells: string[], line: LineNumber, batch: RowBatch): void => {
    if (current && current.table.sheetName !== batch.sheetName) {
      current = undefined;
      preamble = '';
    }
    if (current) {
      const { table, readRow } = current;
      // Skips empty rows, and the header of a second export that was appended.
      if (cells.every((cell) => cell.trim() === '') || (cells[0] === table.header[0] && cells[1] === table.header[1]))
        return;
      if (isTotalRow(cells)) return;
      // A row of units lies between the header and the first data row.
      if (table.line === 0 && !cells.some((cell) => /\d/.test(cell))) return;
      // R's write.table numbers the rows in a column that has no header cell.
      current.hasRowNames ??= cells[0] === '1' && cells.length === table.header.length + 1 && cells.at(-1) !== '';
      table.cells = current.hasRowNames ? cells.slice(1) : cells;
      table.line = line;
      readRow();
    } else if (headerPattern.test(cells.join('\t'))) {
      const table = new TrackerTable(file, cells, batch);
      current = { table, readRow: beginTable(table, preamble) };
    } else preamble += `${cells.join('\t')}\n`;
  };
  return streamRows(file, headerPattern, onProgress, visitRow, getCellCount);
}
