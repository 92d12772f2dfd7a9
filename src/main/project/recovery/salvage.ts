// Inserts every readable row into a new database with Likeness's schema. None of the corrupt file's SQL is executed.
import type { Database } from 'better-sqlite3';
import { range } from 'es-toolkit';
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { APPLICATION_ID, FORMAT_VERSION, migrateDatabase } from '../migrations/index.ts';
import { NEWER_VERSION_MESSAGE } from '../project.ts';
import { buildExpectedSchema, getSchemaSignature, type SchemaObject } from '../schema.ts';
import type { PageReader, RawRow, SqliteValue } from './pages.ts';

interface Column {
  name: string;
  type: string;
  notnull: number;
}

interface StoredSchemaObject extends SchemaObject {
  root: number;
}

export interface SalvageResult {
  /** The number of rows that each table had, or null if it is unknown. */
  expectedRowCounts: Map<string, number | null>;
  /** The number of readable rows whose table is unknown. */
  unassignedRowCount: number;
}

/** Finds the rows of `sqlite_schema` in any of `leaves`, by the number and types of their values. */
function findSchemaObjects(pages: PageReader, leaves: number[]): { parts: StoredSchemaObject[]; leaves: Set<number> } {
  const found = { parts: [] as StoredSchemaObject[], leaves: new Set<number>() };
  for (const leaf of leaves) {
    for (const row of pages.readRows(leaf)) {
      if (!row) continue;
      const [type, name, , root, sql] = row.values;
      const isSchemaRow = ['table', 'index', 'view', 'trigger'].includes(type as string) && row.values.length === 5;
      if (!isSchemaRow || typeof name !== 'string' || typeof root !== 'number') break;
      found.parts.push({ type: type as string, name, root, sql: sql as string | null });
      found.leaves.add(leaf);
    }
  }
  return found;
}

function detectFormatVersion(path: string, { header }: PageReader, parts: StoredSchemaObject[]): number {
  const declaredVersion = header?.applicationId === APPLICATION_ID ? header.version : 0;
  if (declaredVersion > FORMAT_VERSION) throw createFileError(path, NEWER_VERSION_MESSAGE);
  if (declaredVersion > 0) return declaredVersion;
  const signatures = new Set(parts.map(getSchemaSignature));
  const matchCounts = range(FORMAT_VERSION).map(
    (index) =>
      buildExpectedSchema(index + 1).filter((part) => part.sql && signatures.has(getSchemaSignature(part))).length,
  );
  if (Math.max(...matchCounts) === 0)
    throw createFileError(path, 'nothing of a Likeness project can be found in this file.');
  return matchCounts.indexOf(Math.max(...matchCounts)) + 1;
}

function hasColumnType(value: SqliteValue, { type, notnull }: Column): boolean {
  if (value === null) return !notnull;
  if (type === 'INTEGER') return Number.isInteger(value);
  return type === (typeof value === 'string' ? 'TEXT' : typeof value === 'number' ? 'REAL' : 'BLOB');
}

/** The column count of a table before a migration added columns. Rows from that time are not rewritten. */
const EARLIER_COLUMN_COUNTS: Partial<Record<string, number>> = { images: 11, responses: 8, response_tables: 4 };

function matchesColumns({ values }: RawRow, table: string, columns: Column[]): boolean {
  const hasLength = values.length === columns.length || values.length === EARLIER_COLUMN_COUNTS[table];
  return hasLength && values.every((value, columnIndex) => hasColumnType(value, columns[columnIndex]));
}

/** A pattern for one column, which distinguishes tables whose columns have the same types. */
const TABLE_SIGNATURES: Partial<Record<string, [columnIndex: number, pattern: RegExp]>> = {
  regions: [2, /^[0-9a-f]{64}$/],
  exclusions: [0, /^(participant|recording|trial|image)$/],
  exclusion_history: [2, /^\d{4}-\d\d-\d\dT/],
  removals: [1, /^[a-z ]{1,30}$/],
  participant_renames: [0, /^([0-9a-f]{64}|[0-9a-f-]{36})$/],
  response_links: [0, /^[0-9a-f]{32}$/],
  suspended_links: [4, /^[0-9a-f]{64}$/],
  studies: [1, /^\{/],
  response_tables: [0, /^([0-9a-f]{64}|[0-9a-f-]{36})$/],
  origins: [1, /^\[/],
  landmarks: [1, /^\[/],
  sitting_trials: [3, /^\{/],
};

function matchesTable(row: RawRow, table: string, columns: Column[]): boolean {
  const [columnIndex, pattern] = TABLE_SIGNATURES[table] ?? [];
  return matchesColumns(row, table, columns) && (pattern?.test(String(row.values[columnIndex ?? 0])) ?? true);
}

/** Copies the readable rows into `database`, which is left in the corrupt file's format version, with foreign keys off. */
export function salvageRows(
  path: string,
  pages: PageReader,
  database: Database,
  onProgress: ProgressCallback,
): SalvageResult {
  const leaves = pages.findTableLeaves();
  const schema = findSchemaObjects(pages, leaves);
  const version = detectFormatVersion(path, pages, schema.parts);
  migrateDatabase(database, version);
  database.pragma('foreign_keys = OFF');
  const tables = new Map(
    buildExpectedSchema(version)
      .filter(({ type }) => type === 'table')
      .map(({ name }) => [name, database.pragma(`table_info(${name})`) as Column[]]),
  );
  const traverseTree = (name: string): ReturnType<PageReader['traverseTree']> =>
    pages.traverseTree(schema.parts.find((part) => part.name === name)?.root ?? 0);
  const tablesByLeaf = new Map(
    schema.parts.flatMap(({ type, name }) =>
      type === 'table' ? traverseTree(name).leaves.map((leaf) => [leaf, name] as const) : [],
    ),
  );
  // A table's primary key index gives a second count of its rows.
  const expectedRowCounts = new Map(
    [...tables.keys()].map((table) => [
      table,
      [`sqlite_autoindex_${table}_1`, table].map(traverseTree).find(({ isIntact }) => isIntact)?.entryCount ?? null,
    ]),
  );
  const corruptTables = [...tables].filter(([table]) => !traverseTree(table).isIntact);

  const insertStatements = new Map<string, ReturnType<Database['prepare']>>();
  const insertRow = (table: string, columns: Column[], { rowid, values }: RawRow): void => {
    const names = columns.slice(0, values.length).map(({ name }) => `"${name}"`);
    // Rows keep their order, which is that of their import.
    const sql = `INSERT OR IGNORE INTO ${table} (rowid, ${names.join()}) VALUES (?${', ?'.repeat(names.length)})`;
    const statement = insertStatements.getOrInsertComputed(sql, () => database.prepare(sql));
    statement.run([rowid, ...values]);
  };
  let unassignedRowCount = 0;
  database.transaction(() => {
    for (const [index, leaf] of leaves.entries()) {
      onProgress({ fraction: (0.7 * index) / leaves.length });
      if (schema.leaves.has(leaf)) continue;
      const rows = [...pages.readRows(leaf)].filter((row) => row !== null);
      const candidateTables = tablesByLeaf.has(leaf)
        ? []
        : corruptTables.filter(([table, columns]) => rows.some((row) => matchesTable(row, table, columns)));
      const table = tablesByLeaf.get(leaf) ?? (candidateTables.length === 1 ? candidateTables[0][0] : '');
      if (candidateTables.length > 1) unassignedRowCount += rows.length;
      const columns = tables.get(table);
      if (!columns) continue;
      if (table === 'code_secret' && rows.length > 0) database.exec('DELETE FROM code_secret');
      for (const row of rows)
        if (matchesColumns(row, table, columns) && Number.isSafeInteger(row.rowid)) insertRow(table, columns, row);
    }
  })();
  return { expectedRowCounts, unassignedRowCount };
}
