// Parses a continuum's levels from table cells and file names.
import { uniq } from 'es-toolkit';
import { findDecimalSeparator, parseNumber } from '../io/tables/numbers.ts';
import { stripExtension } from './image-names.ts';

export const stripPercentSign = (cell: string): string => cell.replace(/\s*%$/, '');

/** Returns NaN for a cell that is not a number. */
export function parseLevelCells(cells: string[]): number[] {
  const decimalSeparator = findDecimalSeparator(cells.map(stripPercentSign));
  return cells.map((cell) => parseNumber(stripPercentSign(cell), () => decimalSeparator));
}

/**
 * Returns, for each of `paths`, the number in which the file names differ, or null unless exactly one number varies.
 */
export function parseLevelsFromNames(paths: string[]): number[] | null {
  // A hyphen is a minus only where it does not join two parts of the name.
  const numbers = paths.map((path) =>
    (stripExtension(path.replace(/.*[\\/]/, '')).match(/(?<![\p{L}\p{N}])-\d+(\.\d+)?|\d+(\.\d+)?/gu) ?? []).map(
      Number,
    ),
  );
  if (numbers.some(({ length }) => length !== numbers[0].length)) return null;
  const varyingColumns = (numbers.at(0) ?? [])
    .map((_, index) => numbers.map((nameNumbers) => nameNumbers[index]))
    .filter((values) => uniq(values).length > 1);
  return varyingColumns.length === 1 ? varyingColumns[0] : null;
}
