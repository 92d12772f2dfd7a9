import type { Database } from 'better-sqlite3';

/**
 * Configures a connection to a project file or to a copy of one. `synchronous = EXTRA` also syncs the directory after
 * the rollback journal is deleted, without which a power cut can undo a commit. `fullfsync` makes macOS flush the
 * drive's cache; it comes first because setting `synchronous` reads the schema, which can roll back a hot journal.
 */
export function configureConnection(database: Database): void {
  database.exec(`PRAGMA fullfsync = ON; PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;
    PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON`);
}
