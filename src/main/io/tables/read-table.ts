import { readFile } from 'node:fs/promises';
import { createFileError, type LineNumber } from '../../utils/errors.ts';
import { checkFileSize, LIMITS } from '../../utils/limits.ts';
import { limitHeapGrowth } from '../../utils/memory.ts';
import { buildGrid, findColumn, type ColumnSpec, type TableGrid, type TableRow } from './header.ts';
import { isJsonText, parseJsonRows } from './json-records.ts';
import { mergeSheets } from './merge-sheets.ts';
import { parseTextRows } from './text-table.ts';
import { decodeText } from '../text.ts';
import { isWorkbook, readSheets } from './workbook.ts';

export { checkHeader, getColumnKey, type ColumnSpec, type TableRow } from './header.ts';

export interface ParsedTable<Key extends string> {
  file: string;
  /** Null for a spreadsheet or JSON, whose numbers are not text. */
  separator: string | null;
  header: string[];
  headerLine: LineNumber;
  rows: TableRow[];
  /** The index of each requested column, or -1. */
  position: Record<Key, number>;
  /** How the file was read, such as which sheets were skipped. Each continues the prefix "FILE: ". */
  notes: string[];
}

/** Returns whether a row is a total that was added in a spreadsheet. "Mean" and "Average" do not count: they may name stimuli. */
export const isTotalRow = ([first]: string[]): boolean => /^(grand )?totals?:?$/i.test(first);

async function readGrid(
  file: string,
  specs: ColumnSpec[],
): Promise<TableGrid & Pick<ParsedTable<string>, 'separator' | 'notes'>> {
  await checkFileSize(file, LIMITS.textTableBytes);
  const bytes = await readFile(file);
  limitHeapGrowth(bytes.length);
  if (isWorkbook(bytes)) return { ...mergeSheets(file, await readSheets(file), specs), separator: null };
  const text = decodeText(bytes);
  if (text.includes('\0'))
    throw createFileError(file, 'this is not a text table or an .xlsx workbook. Save it as CSV or .xlsx.');
  if (isJsonText(text)) {
    // The line numbers are those of the same records saved as CSV.
    const rows = parseJsonRows(file, text).map((cells, index) => ({ line: index + 1, cells }));
    return { ...buildGrid(file, rows, specs), separator: null, notes: [] };
  }
  const { separator, rows } = parseTextRows(file, text, specs);
  return { ...buildGrid(file, rows, specs), separator, notes: [] };
}

/**
 * Reads CSV, TSV, .xlsx or a JSON array as users save them: any separator, a title above the header, empty rows, any
 * letter case, several sheets.
 */
export async function readTable<Key extends string>(
  file: string,
  columns: Record<Key, ColumnSpec>,
): Promise<ParsedTable<Key>> {
  const { header, rows, separator, notes } = await readGrid(file, Object.values<ColumnSpec>(columns));
  if (rows.length === 0) throw createFileError(file, 'the table has a header but no rows.');
  const position = Object.entries<ColumnSpec>(columns).map(([key, spec]) => [key, findColumn(header.cells, spec)]);
  return {
    file,
    separator,
    header: header.cells,
    headerLine: header.line,
    rows,
    position: Object.fromEntries(position) as Record<Key, number>,
    notes,
  };
}
