// Finds the column or columns with the response. A PsychoPy experiment often has a keyboard component for each block.
import { createFileError } from '../utils/errors.ts';
import { formatCount } from '../../shared/format.ts';
import { checkHeader, findColumn } from '../io/tables/header.ts';
import { getColumnKey, type TableRow, type ParsedTable } from '../io/tables/read-table.ts';
import { findComponentColumn, findLoopColumns, findTimeColumn, type ExperimentProgram } from './experiment-logs.ts';
import { splitColumnNames, type ResponseMapping, type ResponseColumnRole } from './response-mapping.ts';

export interface ResponseSelection {
  /** Only the rows that asked for the selected response, which is in the column `position.response`. */
  table: ParsedTable<ResponseColumnRole>;
  /** The selected columns' names if other rows of the file have their responses in other columns, otherwise null. */
  partName: string | null;
}

const isFilled = ({ cells }: TableRow, columnIndex: number): boolean => Boolean(cells[columnIndex]);

const joinNames = (header: string[], columnIndices: number[]): string =>
  columnIndices.map((index) => header[index]).join('+');

/** Returns the columns `*.PROPERTY` that have a value in `rows`, without PsychoPy's copies under a loop's prefix. */
function findPropertyColumns(header: string[], rows: TableRow[], property: string): number[] {
  const names = header.map((name) => name.toLowerCase());
  return names.flatMap((name, index) => {
    const isCopy = name.split('.').length > 2 && names.includes(name.slice(name.indexOf('.') + 1));
    return name.endsWith(`.${property}`) && !isCopy && rows.some((row) => isFilled(row, index)) ? index : [];
  });
}

function areExclusive(rows: TableRow[], columnIndices: number[]): boolean {
  return rows.every((row) => columnIndices.filter((index) => isFilled(row, index)).length <= 1);
}

/** Returns "a.keys+b.keys" if `table` has several keyboard columns and no row has a value in two, otherwise null. */
export function suggestJoinedColumn({ header, rows }: ParsedTable<ResponseColumnRole>): string | null {
  const columnIndices = findPropertyColumns(header, rows, 'keys');
  return columnIndices.length > 1 && areExclusive(rows, columnIndices) ? joinNames(header, columnIndices) : null;
}

/** Returns the named response columns. Without a name, a PsychoPy file's only keyboard column is the response. */
export function findResponseColumns(
  table: ParsedTable<ResponseColumnRole>,
  mapping: ResponseMapping,
  program: ExperimentProgram | null,
): number[] {
  const { file, header, headerLine, position, rows } = table;
  const name = mapping.columns?.response;
  if (name && getColumnKey(name) !== getColumnKey(header[position.response])) {
    const specs = splitColumnNames(name).map((part) => ({ names: [part], required: true }));
    checkHeader(file, { line: headerLine, cells: header }, specs);
    return specs.map((spec) => findColumn(header, spec));
  }
  if (position.response >= 0) return [position.response];
  if (name === '' || program !== 'PsychoPy') return [];
  const columnIndices = findPropertyColumns(header, rows, 'keys');
  if (columnIndices.length <= 1) return columnIndices;
  const joinedName = suggestJoinedColumn(table);
  const names = columnIndices.map((index) => `"${header[index]}"`).join(', ');
  const alternative = joinedName ? `, or all of them as "${joinedName}"` : '';
  throw createFileError(
    file,
    `its trials have keys in ${names}. Name the one with the response${alternative}.`,
    headerLine,
  );
}

/** Moves each row's response and response time into the columns of the first of `columnIndices`. */
function coalesceColumns(
  table: ParsedTable<ResponseColumnRole>,
  columnIndices: number[],
  program: ExperimentProgram | null,
): TableRow[] {
  if (columnIndices.length === 1) return table.rows;
  const timeIndices = columnIndices.map((index) => findTimeColumn(table, index, program).columnIndex);
  return table.rows.map((row) => {
    const filledIndices = columnIndices.filter((index) => isFilled(row, index));
    if (filledIndices.length > 1)
      throw createFileError(
        table.file,
        `the row has several responses: ${joinNames(table.header, filledIndices)}.`,
        row.line,
      );
    if (filledIndices.length === 0) return row;
    const cells = row.cells.with(columnIndices[0], row.cells[filledIndices[0]]);
    if (timeIndices[0] >= 0)
      cells[timeIndices[0]] = row.cells[timeIndices[columnIndices.indexOf(filledIndices[0])]] ?? '';
    return { line: row.line, cells };
  });
}

/**
 * An empty response is a timeout only where its component ran. Returns the rows where it did not: those of a loop that
 * never has the response, and those in which another component ran instead.
 */
function findUnaskedRows(
  { header, rows }: ParsedTable<ResponseColumnRole>,
  columnIndices: number[],
): { rows: Set<TableRow>; others: number[] } {
  const evidenceIndices = columnIndices.flatMap((index) => [index, findComponentColumn(header, index, 'started')]);
  const hasRun = (row: TableRow): boolean => evidenceIndices.some((index) => isFilled(row, index));
  const loopIndices = findLoopColumns(header);
  const getLoopKey = (row: TableRow): string => loopIndices.filter((index) => isFilled(row, index)).join();
  const askedRows = rows.filter(hasRun);
  const askedLoops = new Set(askedRows.map(getLoopKey));
  const property = header[columnIndices[0]].replace(/.*\./, '').toLowerCase();
  const others = findPropertyColumns(header, rows, property).filter(
    (index) => !askedRows.some((row) => isFilled(row, index)),
  );
  const isUnasked = (row: TableRow): boolean =>
    !hasRun(row) && (!askedLoops.has(getLoopKey(row)) || others.some((index) => isFilled(row, index)));
  return { rows: new Set(rows.filter(isUnasked)), others };
}

/** `table` has only trial rows, and `columnIndices` is not empty. */
export function selectResponses(
  table: ParsedTable<ResponseColumnRole>,
  columnIndices: number[],
  program: ExperimentProgram | null,
): ResponseSelection {
  const { header } = table;
  const unasked = program === 'PsychoPy' ? findUnaskedRows(table, columnIndices) : { rows: new Set(), others: [] };
  const rows = table.rows.filter((row) => !unasked.rows.has(row));
  const name = joinNames(header, columnIndices);
  const notes = [...table.notes];
  if (unasked.rows.size > 0) {
    const advice =
      unasked.others.length > 0
        ? ` To read them too, name the response "${name}+${joinNames(header, unasked.others)}", or import each column by itself.`
        : '';
    notes.push(
      `${formatCount(unasked.rows.size, 'row was', 'rows were')} not read, because "${name}" was not collected there.${advice}`,
    );
  }
  return {
    table: {
      ...table,
      rows: coalesceColumns({ ...table, rows }, columnIndices, program),
      position: { ...table.position, response: columnIndices[0], share: -1, trials: -1 },
      notes,
    },
    partName: unasked.others.length > 0 ? name : null,
  };
}
