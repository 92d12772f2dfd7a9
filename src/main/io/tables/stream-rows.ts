// Tracker tables can be gigabytes long, so they are streamed row by row.
import Papa from 'papaparse';
import { createFileError, type LineNumber } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { readByteChunks, readFileHead } from '../byte-stream.ts';
import { MAX_ROWS_ABOVE_HEADER } from './header.ts';
import { decodeChunks, decodeText } from '../text.ts';
import { formatSheetLine, isWorkbook, readSheets } from './workbook.ts';

/** The rows that were parsed together with a row. */
export interface RowBatch {
  rows: string[][];
  /** Empty unless several sheets of a workbook have the header. */
  sheetName: string;
}

type RowVisitor = (cells: string[], line: LineNumber, batch: RowBatch) => void;

/** Returns how many cells a complete row of this kind has, for formats whose rows differ in length. */
export type CellCounter = (cells: string[]) => number | undefined;

/** Returns the start of a file as text, for format detection. A workbook's cells are joined by tabs. */
export async function readHeadText(file: string, head: Buffer): Promise<string> {
  if (!isWorkbook(head)) return decodeText(head);
  return (await readSheets(file))
    .flatMap(({ rows }) => rows.slice(0, MAX_ROWS_ABOVE_HEADER).map((cells) => cells.join('\t')))
    .join('\n');
}

async function visitSheets(file: string, headerPattern: RegExp, visit: RowVisitor): Promise<void> {
  const sheets = (await readSheets(file)).filter(({ rows }) =>
    rows.slice(0, MAX_ROWS_ABOVE_HEADER).some((cells) => headerPattern.test(cells.join('\t'))),
  );
  for (const sheet of sheets) {
    const batch = { rows: sheet.rows, sheetName: sheets.length > 1 ? sheet.name : '' };
    sheet.rows.forEach((cells, index) => visit(cells, formatSheetLine(sheets, sheet, index), batch));
  }
}

/** Returns the separator that splits `headerLine` most, or a space if none splits it. */
function findSeparator(headerLine: string): string {
  // With no header, that line is a row of numbers, whose decimal commas separate nothing.
  const text = headerLine.replace(/(?<=\d),(?=\d)/g, '');
  const [separator] = ['\t', ',', ';', '|'].sort((a, b) => text.split(b).length - text.split(a).length);
  return !text.includes(separator) && text.trim().includes(' ') ? ' ' : separator;
}

/** Returns whether `cells` begin as a data row does. A footer such as "End of export" does not. */
function startsDataRow([first]: string[], previous: string[]): boolean {
  return /^\s*-?[\d.,]+$/.test(first) || (previous.at(0)?.startsWith(first) ?? false);
}

/**
 * Visits every row, those above the header too. Returns whether the file is truncated, that is, whether its last line
 * has no line end and lacks cells. That line is then not visited.
 */
export async function streamRows(
  file: string,
  headerPattern: RegExp,
  onProgress: ProgressCallback,
  visit: RowVisitor,
  getCellCount?: CellCounter,
): Promise<boolean> {
  const head = await readFileHead(file);
  if (isWorkbook(head)) {
    await visitSheets(file, headerPattern, visit);
    return false;
  }
  const headerLine =
    decodeText(head)
      .split(/[\r\n]/)
      .find((line) => headerPattern.test(line)) ?? '';
  const delimiter = findSeparator(headerLine);
  // Trackers put bare quotation marks in tab-separated text, where they quote nothing.
  const fastMode = delimiter === '\t' && !headerLine.includes('"') ? true : undefined;
  const parseRows = (text: string): string[][] =>
    Papa.parse<string[]>(text.replace(/\r\n?/g, '\n'), { delimiter, newline: '\n', fastMode }).data;

  let line = 0;
  let previous: string[] = [];
  let remainder = '';
  const dataRowLengths = new Set<number>();
  for await (const chunk of decodeChunks(readByteChunks(file, onProgress))) {
    const text = remainder + chunk;
    // A carriage return at the very end may be the first character of a CRLF.
    const end = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r', text.length - 2)) + 1;
    remainder = text.slice(end);
    if (remainder.length > LIMITS.recordingLineBytes)
      throw createFileError(file, 'a line is longer than 1 MB, which is the limit.');
    const batch = { rows: parseRows(text.slice(0, end).replace(/(\r\n?|\n)$/, '')), sheetName: '' };
    for (const cells of batch.rows) {
      if (cells.length !== previous.length && cells.length > 1 && startsDataRow(cells, previous))
        dataRowLengths.add(cells.length);
      visit(cells, ++line, batch);
      previous = cells;
    }
  }

  const lastRow = parseRows(remainder).at(0);
  if (!lastRow || remainder.trim() === '') return false;
  const headerLength = (parseRows(headerLine).at(0) ?? []).findLastIndex(Boolean) + 1;
  const expectedCount = getCellCount?.(lastRow);
  const lacksCells =
    expectedCount === undefined
      ? lastRow.length < headerLength && !dataRowLengths.has(lastRow.length) && startsDataRow(lastRow, previous)
      : lastRow.length < expectedCount;
  if (lacksCells && !remainder.endsWith('\r')) return true;
  visit(lastRow, line + 1, { rows: [lastRow], sheetName: '' });
  return false;
}
