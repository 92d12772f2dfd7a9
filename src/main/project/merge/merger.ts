// The state that the merge rules share: the two projects, row copying, and the report for the user.
import type { Statement } from 'better-sqlite3';
import { loadBlob, saveBlob } from '../repositories/blobs.ts';
import { CorruptProjectError } from '../errors.ts';
import type { Project } from '../project.ts';
import type { RemovalKind } from '../repositories/removals.ts';
import { buildValidRowCondition } from '../row-validation.ts';
import type { NameMapping } from './name-conflicts.ts';

/** A database row in which the columns `TextColumn` are known to be text. */
export type MergeRow<TextColumn extends string = never> = Record<string, unknown> & Record<TextColumn, string>;

/** The work of one transaction. A cancelled merge leaves only complete transactions, and the next merge adds the rest. */
export type MergeTransaction = () => void;

export class Merger {
  readonly target: Project;
  readonly source: Project;
  readonly names: NameMapping;
  /** The number of inserted rows, by table. */
  readonly added = new Map<string, number>();
  /** The labels of the affected items, by the message that reports them. */
  readonly notes = new Map<string, string[]>();
  /** The target's id and a label for each merged image, by the image's id in the source. */
  readonly images = new Map<string, { id: string; label: string }>();
  private readonly insertStatements = new Map<string, Statement>();

  constructor(target: Project, source: Project, names: NameMapping) {
    this.target = target;
    this.source = source;
    this.names = names;
  }

  loadSourceRows<TextColumn extends string>(
    table: string,
    where = 'true',
    ...parameters: unknown[]
  ): MergeRow<TextColumn>[] {
    if (
      this.source.queryValue(
        `SELECT 1 FROM ${table} WHERE ${where} AND NOT ${buildValidRowCondition(table)}`,
        ...parameters,
      )
    )
      throw new CorruptProjectError(this.source.path, `it has a malformed row among its ${table.replace('_', ' ')}`);
    return this.source.queryRows(`SELECT * FROM ${table} WHERE ${where} ORDER BY rowid`, ...parameters);
  }

  /** Returns the target's row whose columns have the values in `key`, if there is one. */
  findTargetRow<TextColumn extends string>(table: string, key: MergeRow): MergeRow<TextColumn> | undefined {
    const where = Object.keys(key).map((column) => `"${column}" = @${column}`);
    return this.target
      .queryRows<MergeRow<TextColumn>>(`SELECT * FROM ${table} WHERE ${where.join(' AND ')}`, key)
      .at(0);
  }

  /** Inserts `row` into the target unless it conflicts with an existing row. Returns whether it was inserted. */
  insertRow(table: string, row: MergeRow): boolean {
    const insert = this.insertStatements.getOrInsertComputed(table, () => this.prepareInsert(table));
    const { changes } = insert.run(row);
    this.added.set(table, (this.added.get(table) ?? 0) + changes);
    return changes > 0;
  }

  copyBlob(digest: unknown): void {
    if (typeof digest === 'string' && !this.target.queryValue('SELECT 1 FROM blobs WHERE digest = ?', digest))
      saveBlob(this.target, loadBlob(this.source, digest));
  }

  addNote(message: string, subject: string): void {
    this.notes.getOrInsert(message, []).push(subject);
  }

  /** Returns whether the user removed an item that the target lacks, and if so reports `label` as skipped. */
  skipIfRemoved(label: string, kind: RemovalKind, subject: string, detail?: string): boolean {
    const isRemoved = this.names.isRemoved(kind, subject, detail);
    if (isRemoved) this.reportRemoved(label);
    return isRemoved;
  }

  reportRemoved(label: string): void {
    this.addNote(
      'These were removed from this project, and stay out unless you merge with --restore-removed (in the window, “Merge and restore”)',
      label,
    );
  }

  /** Reports that `subject` differs between the projects. `itemDescription` is a plural noun phrase. */
  reportConflict(itemDescription: string, subject: string): void {
    this.addNote(`${itemDescription} differ, and this project’s are kept`, subject);
  }

  private prepareInsert(table: string): Statement {
    const columns = this.target.queryRows<{ name: string }>('SELECT name FROM pragma_table_info(?)', table);
    const values = columns.map(({ name }) => `@${name}`).join(', ');
    return this.target.database.prepare(`INSERT INTO ${table} VALUES (${values}) ON CONFLICT DO NOTHING`);
  }
}
