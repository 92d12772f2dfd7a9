import Papa from 'papaparse';
import type { ExportedTables } from './fixtures.ts';

/** Gaze maps are computed at export in single precision. Every other value is read from the project. */
const GAZE_MAP_TOLERANCE = 1e-6;

function parseRows(text: string): Record<string, string>[] {
  return Papa.parse<Record<string, string>>(text, { header: true, skipEmptyLines: true }).data;
}

/** Returns NaN for text. The release of format 4 wrote an apostrophe before some negative numbers. */
function parseNumber(cell = ''): number {
  return cell === '' ? NaN : Number(cell.replace(/^'-/, '-'));
}

function isCellUnchanged(path: string, expected: string, actual: string | undefined): boolean {
  const expectedNumber = parseNumber(expected);
  // Text in the tables at the top level, such as a quality status, is not a study's result and may be revised.
  if (Number.isNaN(expectedNumber)) return actual === expected || (actual !== undefined && !path.includes('/'));
  const tolerance = path.endsWith('.npy') ? GAZE_MAP_TOLERANCE * Math.abs(expectedNumber) : 0;
  return parseNumber(actual) === expectedNumber || Math.abs(parseNumber(actual) - expectedNumber) <= tolerance;
}

/** Describes each cell of `expected` that `actual` lacks or has changed. Added files and columns are allowed. */
export function findChangedCells(expected: ExportedTables, actual: ExportedTables): string[] {
  return Object.entries(expected).flatMap(([path, text]) => {
    if (!(path in actual)) return `${path} is missing`;
    const expectedRows = parseRows(text);
    const actualRows = parseRows(actual[path]);
    if (actualRows.length !== expectedRows.length)
      return `${path}: expected ${expectedRows.length} rows, got ${actualRows.length}`;
    return expectedRows.flatMap((row, index) =>
      Object.entries(row)
        .filter(([column, cell]) => !isCellUnchanged(path, cell, actualRows[index][column]))
        .map(
          ([column, cell]) =>
            `${path}, row ${index + 1}, ${column}: expected ${cell}, got ${actualRows[index][column]}`,
        ),
    );
  });
}
