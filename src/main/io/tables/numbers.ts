import { createFileError } from '../../utils/errors.ts';
import type { TableRow, ParsedTable } from './read-table.ts';

export type DecimalSeparator = '.' | ',';

const MISSING = /^(|\.|-|–|—|n\/?a|#n\/a|nan|null|none)$/i;
const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** 1.234 and 1,234: a decimal in one locale and a thousand in another. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED = /^[+-]?[1-9]\d{0,2}([ ',.])\d{3}(\1\d{3})*(?=$|[.,])/;

export function isMissing(cell: string): boolean {
  return MISSING.test(cell);
}

function normalizeNumberText(cell: string): string {
  return cell
    .replace('−', '-')
    .replace(/[\u00a0\u202f]/g, ' ')
    .replaceAll('’', "'");
}

/** Returns the decimal separator of `cell`, or undefined if it has none or is ambiguous. */
function inferDecimalSeparator(cell: string): DecimalSeparator | undefined {
  if (AMBIGUOUS.test(cell)) return undefined;
  const last = /([.,])[^.,]*$/.exec(cell)?.[1] as DecimalSeparator | undefined;
  return last && cell.indexOf(last) === cell.lastIndexOf(last) ? last : undefined;
}

function parseWithSeparator(cell: string, separator: DecimalSeparator | undefined): number {
  const grouped = GROUPED.exec(cell);
  const digits = grouped && grouped[1] !== separator ? cell.replaceAll(grouped[1], '') : cell;
  const normalized = separator === ',' ? digits.replace(',', '.') : digits;
  return PLAIN_NUMBER.test(normalized) ? Number(normalized) : NaN;
}

/** Returns the decimal separator of the first of `cells` that is an unambiguous number. */
export function findDecimalSeparator(cells: readonly string[]): DecimalSeparator | undefined {
  return cells
    .flatMap((cell) => (/^\s*-?[\d.,]+\s*$/.test(cell) ? (inferDecimalSeparator(cell.trim()) ?? []) : []))
    .at(0);
}

/** Returns the decimal separator that a number with two thousands separators, such as 1,200,000, implies. */
export function findDecimalSeparatorByGrouping(cells: readonly string[]): DecimalSeparator | undefined {
  const groupSeparator = cells
    .map((cell) => /^\s*-?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})+\s*$/.exec(cell)?.[1])
    .find(Boolean);
  return groupSeparator === undefined ? undefined : groupSeparator === ',' ? '.' : ',';
}

/** Parses one cell of a streamed table, or returns NaN. `getDecimalSeparator` is called only for an ambiguous number, such as 1,234. */
export function parseNumber(text: string, getDecimalSeparator: () => DecimalSeparator | undefined): number {
  if (AMBIGUOUS.test(text)) return parseWithSeparator(text, getDecimalSeparator() ?? (text.includes(',') ? ',' : '.'));
  return PLAIN_NUMBER.test(text)
    ? Number(text)
    : parseWithSeparator(normalizeNumberText(text), inferDecimalSeparator(normalizeNumberText(text)));
}

/**
 * Reads columns of numbers, with NaN for a missing value or an absent column. Whether 1,234 is a thousand is decided by
 * the other numbers in its column, then in the table. If they are inconclusive, the table is rejected.
 */
export function readNumbers<Key extends string, NumericKey extends Key>(
  table: ParsedTable<Key>,
  keys: readonly NumericKey[],
): Record<NumericKey, Float64Array> {
  const getCell = (row: TableRow, key: NumericKey): string => row.cells[table.position[key]] ?? '';
  const collectSeparators = (key: NumericKey): Set<DecimalSeparator> => {
    const separators = new Set<DecimalSeparator>();
    for (const row of table.rows) {
      const separator = isMissing(getCell(row, key))
        ? undefined
        : inferDecimalSeparator(normalizeNumberText(getCell(row, key)));
      if (separator) separators.add(separator);
    }
    return separators;
  };
  // The search runs only if the table has an ambiguous number.
  const resolveSeparator = (key: NumericKey, cell: string): DecimalSeparator | undefined => {
    const columnSeparators = collectSeparators(key);
    const separators =
      columnSeparators.size > 0 ? columnSeparators : new Set(keys.flatMap((other) => [...collectSeparators(other)]));
    if (separators.size === 0 && cell.includes('.') && table.separator !== ';') return '.';
    return separators.size === 1 ? [...separators][0] : undefined;
  };

  const readColumn = (key: NumericKey): Float64Array => {
    const name = table.header[table.position[key]];
    let columnSeparator: DecimalSeparator | undefined;
    return Float64Array.from(table.rows, (row) => {
      const text = getCell(row, key);
      let value: number;
      if (PLAIN_NUMBER.test(text) && (table.separator === null || !AMBIGUOUS.test(text))) value = Number(text);
      else if (isMissing(text)) return NaN;
      else {
        const cell = normalizeNumberText(text);
        const separator = AMBIGUOUS.test(cell)
          ? (columnSeparator ??= resolveSeparator(key, cell))
          : inferDecimalSeparator(cell);
        if (!separator && AMBIGUOUS.test(cell)) {
          const cause = `"${text}" in column "${name}" could be a decimal or a thousand.`;
          throw createFileError(
            table.file,
            `${cause} Save the numbers without thousands separators, with a decimal point.`,
            row.line,
          );
        }
        value = parseWithSeparator(cell, separator);
      }
      if (!Number.isFinite(value))
        throw createFileError(table.file, `"${text}" in column "${name}" is not a number.`, row.line);
      return value;
    });
  };
  return Object.fromEntries(keys.map((key) => [key, readColumn(key)])) as Record<NumericKey, Float64Array>;
}
