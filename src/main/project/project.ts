import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { describeError, createFileError, UserError } from '../utils/errors.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import { configureConnection } from './connection.ts';
import { CorruptProjectError, translateDatabaseError, isDiskFull } from './errors.ts';
import { acquireWriteLock, type WriteLock } from './write-lock.ts';
import { APPLICATION_ID, FORMAT_VERSION, migrateDatabase, readFormatVersion } from './migrations/index.ts';
import { createBackup, writeFileAtomicSync } from './atomic-files.ts';
import { findSchemaDifferences } from './schema.ts';
import { SMALL_TABLES, describeInvalidRows } from './row-validation.ts';

/** `write` falls back to reading while another process is writing. `create` is `write`, but also creates a missing file. */
export const OPEN_MODES = ['read', 'write', 'create'] as const;
export type OpenMode = (typeof OPEN_MODES)[number];

function isWritable(path: string): boolean {
  try {
    for (const checkedPath of [path, dirname(path)]) accessSync(checkedPath, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export const NEWER_VERSION_MESSAGE = 'a newer version of Likeness saved this project. Update Likeness to open it.';

/** Creates an empty project atomically, so that a crash never leaves a partial file. */
function createProjectFile(path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const lock = acquireWriteLock(join(realpathSync(dirname(path)), basename(path)));
  if (!lock.isHeld) return;
  try {
    if (!existsSync(path))
      writeFileAtomicSync(path, (temporaryPath) => {
        const database = new Database(temporaryPath);
        try {
          configureConnection(database);
          migrateDatabase(database);
        } finally {
          database.close();
        }
      });
  } finally {
    lock.release();
  }
}

/** An open project file. The repository functions take it as their first parameter. */
export class Project {
  readonly path: string;
  readonly database: Database.Database;
  /** The reason why the project is read-only, or null if it is writable. */
  readonly readOnlyReason: string | null = null;
  /** The path of the backup, if opening the project migrated it. */
  backup: string | null = null;
  onChange: () => void = () => undefined;
  private writeLock: WriteLock | null = null;
  private readonly copyDirectory: string | null = null;

  constructor(path: string, mode: OpenMode) {
    this.path = path;
    if (mode !== 'create' && !existsSync(path)) throw createFileError(path, 'there is no such project.');
    if (existsSync(path) && statSync(path).isDirectory())
      throw createFileError(path, 'this is a directory, not a project file.');
    try {
      if (!existsSync(path)) createProjectFile(path);
      // A reader also opens the file for writing, so that SQLite can roll back a write that a crash interrupted.
      this.database = new Database(path, { timeout: 30_000, fileMustExist: true });
    } catch (error) {
      throw createFileError(path, `the project cannot be opened (${describeError(error)}).`);
    }
    try {
      configureConnection(this.database);
      this.checkFormat(mode);
      this.readOnlyReason = mode === 'read' ? 'it was opened for reading' : this.prepareToWrite();
      if (this.readOnlyReason && readFormatVersion(this.database) < FORMAT_VERSION) {
        // A read-only file of an older format is read through a migrated copy.
        this.copyDirectory = mkdtempSync(join(tmpdir(), 'likeness-'));
        this.database.prepare('VACUUM INTO ?').run(join(this.copyDirectory, 'copy'));
        this.database.close();
        this.database = new Database(join(this.copyDirectory, 'copy'));
        configureConnection(this.database);
      }
      migrateDatabase(this.database);
      if (this.readOnlyReason) this.database.pragma('query_only = ON');
      const invalidRows = describeInvalidRows(this.database, SMALL_TABLES);
      if (invalidRows.length > 0) throw new CorruptProjectError(path, `it has ${invalidRows.join(', and ')}`);
    } catch (error) {
      this.close();
      const translatedError = translateDatabaseError(path, error);
      if (translatedError instanceof UserError) throw translatedError;
      const { code } = error as { code?: string };
      // SQLite uses this code for a schema or JSON that it cannot parse.
      if (code === 'SQLITE_ERROR') throw new CorruptProjectError(path, describeError(error));
      if (code !== 'SQLITE_NOTADB')
        throw createFileError(path, `the project cannot be read (${describeError(error)}).`);
      throw path.endsWith('.likeness')
        ? new CorruptProjectError(path, 'its beginning is unreadable, or this is not a Likeness project')
        : createFileError(path, 'this is not a Likeness project.');
    }
  }

  assertWritable(): void {
    if (this.readOnlyReason)
      throw createFileError(this.path, `the project cannot be changed, because ${this.readOnlyReason}.`);
  }

  /** Runs `change` in one transaction, and then calls `onChange`. */
  write<Result>(change: () => Result): Result {
    this.assertWritable();
    const result = this.translateErrors(() => this.database.transaction(change).immediate());
    this.onChange();
    return result;
  }

  queryRows<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.translateErrors(() => this.database.prepare<unknown[], Row>(sql).all(...parameters));
  }

  /** Returns the first column of the first row, or undefined if there is no row. */
  queryValue(sql: string, ...parameters: unknown[]): unknown {
    return this.translateErrors(() =>
      this.database
        .prepare(sql)
        .pluck()
        .get(...parameters),
    );
  }

  close(): void {
    this.database.close();
    if (this.copyDirectory) rmSync(this.copyDirectory, { recursive: true, force: true });
    if (this.writeLock?.isHeld) this.writeLock.release();
  }

  private translateErrors<Result>(operation: () => Result): Result {
    try {
      return operation();
    } catch (error) {
      throw translateDatabaseError(this.path, error);
    }
  }

  /** Acquires the write lock and backs up a file of an older format. Returns the reason why the file is read-only, or null. */
  private prepareToWrite(): string | null {
    if (!isWritable(this.path)) return 'the file or its directory is write-protected';
    try {
      this.writeLock = acquireWriteLock(realpathSync(this.path));
      if (!this.writeLock.isHeld) return `it is open for writing in ${this.writeLock.holder}`;
      // Another program may have left the file in WAL mode, in which a copy of the main file lacks the latest changes.
      this.database.pragma('journal_mode = DELETE');
      const version = readFormatVersion(this.database);
      if (version > 0 && version < FORMAT_VERSION) this.backup = createBackup(this.path, version);
      return null;
    } catch (error) {
      if (isDiskFull(error)) return 'the disk is full';
      throw error;
    }
  }

  private checkFormat(mode: OpenMode): void {
    const isEmpty =
      this.queryValue('SELECT count(*) FROM sqlite_schema') === 0 &&
      this.database.pragma('page_count', { simple: true }) === 0;
    // SQLite treats a one-byte file as empty.
    if (isEmpty && mode === 'create' && statSync(this.path).size === 0) return;
    const version = readFormatVersion(this.database);
    if (this.database.pragma('application_id', { simple: true }) !== APPLICATION_ID || version < 1)
      throw createFileError(this.path, 'this is not a Likeness project.');
    if (version > FORMAT_VERSION) throw createFileError(this.path, NEWER_VERSION_MESSAGE);
    const schemaDifferences = findSchemaDifferences(this.database, version);
    if (schemaDifferences.length > 0)
      throw new CorruptProjectError(
        this.path,
        `another program has changed ${formatTruncatedList(schemaDifferences, 3)}`,
      );
  }
}
