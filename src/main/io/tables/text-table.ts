// Splits delimited text into rows, from its header on.
import { uniq } from 'es-toolkit';
import Papa from 'papaparse';
import { createFileError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { findHeader, MAX_ROWS_ABOVE_HEADER, type ColumnSpec, type TableRow } from './header.ts';
import { isJsonText } from './json-records.ts';

const SEPARATORS = [',', '\t', ';', '|'];
const PREVIEW_LENGTH = 2 ** 16;
/** A quoted cell, in which R escapes a quotation mark with a backslash, or a run of other characters. */
const SPACE_SEPARATED_CELL = /"((?:[^"\\]|\\.|"")*)"(?!\S)|\S+/g;

/** A parsed row needs far more memory than its text, so rows are counted before parsing. */
function checkRowCount(file: string, text: string): void {
  let lineCount = 0;
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1))
    if (lineCount++ > LIMITS.tableRows)
      throw createFileError(
        file,
        `it has more than ${LIMITS.tableRows / 1e6} million rows, which is the limit. Split it into several files.`,
      );
}

/** A comment gives no cell unless `isHeader`: NumPy's savetxt writes its header as a comment. */
function splitAtSpaces(line: string, isHeader = false): string[] {
  if (line.startsWith('#') && !isHeader) return [];
  return Array.from(
    line.replace(/^#/, '').matchAll(SPACE_SEPARATED_CELL),
    (match) => match.at(1)?.replace(/\\"|""/g, '"') ?? match[0],
  );
}

function parseDelimited(text: string, delimiter: string): Papa.ParseResult<string[]> {
  return Papa.parse(text, { delimiter, newline: '\n' });
}

function parseDelimitedRows(file: string, text: string, delimiter: string, headerIndex: number): TableRow[] {
  const { data, errors } = parseDelimited(text, delimiter);
  let nextLine = 1;
  const rows = data.map((cells) => {
    const line = nextLine++;
    for (const cell of cells) if (cell.includes('\n')) nextLine += cell.split('\n').length - 1;
    return { line, cells };
  });
  const parseError = errors.find((error) => (error.row ?? 0) >= headerIndex);
  if (parseError)
    throw createFileError(
      file,
      'a quotation mark is never closed, or text follows it.',
      rows[parseError.row ?? 0].line,
    );
  return rows.slice(headerIndex);
}

/** Spaces cannot mark an empty cell, so a short row is rejected: its other values would shift. */
function parseSpaceSeparatedRows(file: string, text: string, headerIndex: number): TableRow[] {
  const rows = text
    .split('\n')
    .map((line, index) => ({ line: index + 1, cells: splitAtSpaces(line, index === headerIndex) }))
    .filter(({ cells }, index) => index >= headerIndex && cells.length > 0);
  labelRowNames(rows, text, ' ');
  const header = rows[0].cells;
  const shortRow = rows.find(({ cells }) => cells.length < header.length);
  if (shortRow) {
    const cause = `the row has ${shortRow.cells.length} cells separated by spaces, and the header ${header.length}.`;
    throw createFileError(file, `${cause} Write NA for a missing value, or save the table as CSV.`, shortRow.line);
  }
  return rows;
}

/**
 * R's write.table starts each row with a row name, which has no header cell. This inserts an empty one.
 * Row names are unique, and either quoted integers or the sequence 1, 2, 3...
 */
function labelRowNames(rows: TableRow[], text: string, separator: string): void {
  const header = rows.at(0)?.cells ?? [];
  const body = rows.slice(1, 1000).filter(({ cells }) => cells.some(Boolean));
  if (body.length === 0 || !body.every(({ cells }) => cells.length === header.length + 1)) return;
  if (body.every(({ cells }) => cells.at(-1) === '')) return;
  const names = body.map(({ cells }) => cells[0]);
  const isQuoted = /^\d+$/.test(names[0]) && text.includes(`\n"${names[0]}"${separator}`);
  const isSequence = /\s/.test(separator) && names.every((name, index) => name === String(index + 1));
  if ((isQuoted && new Set(names).size === names.length) || isSequence) header.unshift('');
}

/** Returns every row that could be the header of a table whose text starts with `head`, under every separator. */
export function listHeaderCandidates(head: string): string[][] {
  if (isJsonText(head)) return [uniq(Array.from(head.matchAll(/"([^"\\]+)"\s*:/g), ([, key]) => key))];
  const lines = head.split(/\r\n?|\n/, MAX_ROWS_ABOVE_HEADER);
  const rows = SEPARATORS.flatMap((separator) => parseDelimited(lines.join('\n'), separator).data);
  const hasLetter = (cell: string): boolean => /\p{L}/u.test(cell);
  const isDelimited = (line: string): boolean => SEPARATORS.some((separator) => line.includes(separator));
  const spacedRows = lines.filter((line) => !isDelimited(line)).map((line) => splitAtSpaces(line, true));
  // A title's words are no header where another row has names between separators.
  const candidates = rows.some((cells) => cells.filter(hasLetter).length > 2) ? rows : [...rows, ...spacedRows];
  return candidates.map((cells) => cells.map((cell) => cell.trim()).filter(hasLetter));
}

/** Returns the rows from the header on, under the separator that matches the most `specs`. */
export function parseTextRows(
  file: string,
  content: string,
  specs: ColumnSpec[],
): { separator: string; rows: TableRow[] } {
  const text = content.replace(/\r\n?/g, '\n');
  checkRowCount(file, text);
  const preview = text.slice(0, PREVIEW_LENGTH);
  const delimited = findHeader(
    SEPARATORS.map((separator) => parseDelimited(preview, separator).data),
    specs,
  );
  // Spaces are tried last, because the words of a title can match column names.
  if (delimited.matchCount === 0) {
    const lines = preview.split('\n', MAX_ROWS_ABOVE_HEADER);
    const spaced = findHeader([lines.map((line) => splitAtSpaces(line, true))], specs);
    if (spaced.matchCount > 1) return { separator: ' ', rows: parseSpaceSeparatedRows(file, text, spaced.rowIndex) };
  }
  const separator = SEPARATORS[delimited.candidateIndex];
  const rows = parseDelimitedRows(file, text, separator, delimited.rowIndex);
  labelRowNames(rows, text, separator);
  return { separator, rows };
}
