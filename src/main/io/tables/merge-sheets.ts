// Reads all data sheets of a workbook as one table.
import { uniq } from 'es-toolkit';
import { countOccurrences } from '../../utils/arrays.ts';
import { createFileError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import {
  buildGrid,
  getColumnKey,
  findColumn,
  findHeader,
  type ColumnSpec,
  type TableGrid,
  type TableRow,
} from './header.ts';
import { formatSheetLine, type Worksheet } from './workbook.ts';

interface SheetGrid extends TableGrid {
  name: string;
}

const formatNames = (sheets: { name: string }[]): string => formatTruncatedList(sheets.map(({ name }) => `"${name}"`));

/** Returns a distinct key for each named column. Synonyms of one spec share a key, so that sheets may spell a column differently. */
function getColumnKeys(header: string[], specs: ColumnSpec[]): string[] {
  const occurrenceCounts = new Map<string, number>();
  const keys = header.map(getColumnKey).map((key) => {
    occurrenceCounts.set(key, (occurrenceCounts.get(key) ?? 0) + 1);
    return key && `${key} ${occurrenceCounts.get(key) ?? 0}`;
  });
  for (const spec of specs) {
    const index = findColumn(header, spec);
    if (index >= 0) keys[index] = getColumnKey(spec.names[0]);
  }
  return keys;
}

/** A data sheet has every known column of the reference sheet, or lacks only a few optional ones and adds none. */
function isDataHeader(header: string[], reference: string[], specs: ColumnSpec[]): boolean {
  const expected = specs.filter((spec) => findColumn(reference, spec) >= 0);
  const missing = expected.filter((spec) => findColumn(header, spec) < 0);
  if (missing.length === 0) return expected.length > 0 || header === reference;
  const referenceKeys = getColumnKeys(reference, specs);
  return (
    2 * missing.length < expected.length &&
    !missing.some(({ required }) => required) &&
    getColumnKeys(header, specs).every((key) => key === '' || referenceKeys.includes(key))
  );
}

/** Gives every sheet the union of all sheets' named columns, in one order. */
function alignColumns(grids: SheetGrid[], specs: ColumnSpec[]): SheetGrid[] {
  const keysBySheet = grids.map(({ header }) => getColumnKeys(header.cells, specs));
  const allKeys = keysBySheet.flat();
  const allNames = grids.flatMap(({ header }) => header.cells);
  const keys = uniq(allKeys).filter(Boolean);
  const names = keys.map((key) => allNames[allKeys.indexOf(key)]);
  return grids.map(({ name, header, rows }, sheetIndex) => {
    const indices = keys.map((key) => keysBySheet[sheetIndex].indexOf(key));
    return {
      name,
      header: { line: header.line, cells: [...names] },
      rows: rows.map(({ line, cells }) => ({ line, cells: indices.map((index) => cells[index] ?? '') })),
    };
  });
}

/**
 * Returns the sheets to read so that no row counts twice: the largest alone if it is the concatenation of the others.
 * A sheet that is only a subset of the largest, such as cleaned data beside raw data, is ambiguous.
 */
function removeDuplicateSheets(file: string, grids: SheetGrid[]): SheetGrid[] {
  const [largest, ...others] = grids.toSorted((a, b) => b.rows.length - a.rows.length);
  const serializeRow = ({ cells }: TableRow): string => cells.join('\0');
  const rowCounts = countOccurrences(largest.rows.map(serializeRow));
  const copies = others.filter(({ rows }) => rows.every((row) => rowCounts.has(serializeRow(row))));
  if (copies.length === 0) return grids;
  const copyCounts = countOccurrences(copies.flatMap(({ rows }) => rows.map(serializeRow)));
  if ([...rowCounts].every(([row, count]) => copyCounts.get(row) === count))
    return grids.filter((grid) => !copies.includes(grid));
  throw createFileError(
    file,
    `the rows of sheet ${formatNames(copies)} are also in sheet "${largest.name}". Remove the sheet that should not be imported.`,
  );
}

/** Returns the rows of every sheet that has the table's columns, and notes on which sheets were read. */
export function mergeSheets(file: string, workbook: Worksheet[], specs: ColumnSpec[]): TableGrid & { notes: string[] } {
  const sheets = workbook.filter(({ rows }) => rows.some((cells) => cells.some(Boolean)));
  if (sheets.length === 0) throw createFileError(file, 'every sheet of the workbook is empty.');
  const headerIndices = sheets.map(({ rows }) => findHeader([rows], specs).rowIndex);
  const headers = sheets.map(({ rows }, index) => rows[headerIndices[index]]);
  const reference = headers[findHeader([headers], specs).rowIndex];
  const sheetSpec = specs.find((spec) => spec.defaultsToSheetName && findColumn(reference, spec) < 0);
  const isSplit = headers.filter((header) => isDataHeader(header, reference, specs)).length > 1;
  const headerSpecs = specs.filter((spec) => !isSplit || spec !== sheetSpec);
  let grids = sheets.flatMap((sheet, index): SheetGrid[] => {
    if (!isDataHeader(headers[index], reference, specs)) return [];
    const rows = sheet.rows.map((cells, rowIndex) => ({ line: formatSheetLine(sheets, sheet, rowIndex), cells }));
    return [{ name: sheet.name, ...buildGrid(file, rows.slice(headerIndices[index]), headerSpecs) }];
  });
  const { header } = grids[0];
  grids = grids.filter(({ rows }) => rows.length > 0);
  if (grids.length === 0) return { header, rows: [], notes: [] };

  const notes: string[] = [];
  if (isSplit) {
    grids = alignColumns(grids, specs);
    const sheetColumn = sheetSpec?.names.at(0);
    if (sheetColumn) {
      for (const grid of grids) {
        grid.header.cells.push(sheetColumn);
        for (const { cells } of grid.rows) cells.push(grid.name);
      }
      notes.push(`it has no column "${sheetColumn}", so each sheet’s name is used: ${formatNames(grids)}.`);
    }
    grids = removeDuplicateSheets(file, grids);
  }
  const skipped = sheets.filter(({ name }) => !grids.some((grid) => grid.name === name));
  if (skipped.length > 0)
    notes.push(
      `${formatCount(skipped.length, 'sheet was', 'sheets were')} not read, for having other columns or only repeated rows: ${formatNames(skipped)}. Read: ${formatNames(grids)}.`,
    );
  return { header: grids[0].header, rows: grids.flatMap(({ rows }) => rows), notes };
}
