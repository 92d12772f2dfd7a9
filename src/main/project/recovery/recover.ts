import { existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import type { ProgressCallback } from '../../utils/progress.ts';
import { configureConnection } from '../connection.ts';
import { translateDatabaseError } from '../errors.ts';
import { repairProject } from './repair.ts';
import { PageReader } from './pages.ts';
import { salvageRows } from './salvage.ts';

/** Has SQLite roll back a write that a crash interrupted, because the pages of that write are not part of the project. */
function rollBackHotJournal(path: string): void {
  if (!existsSync(`${path}-journal`)) return;
  const database = new Database(path, { fileMustExist: true });
  try {
    configureConnection(database);
    database.pragma('schema_version');
  } catch {
    // `salvageRows` handles the corruption.
  } finally {
    database.close();
  }
}

/** Writes the readable contents of the corrupt project at `path` to the new file `outputPath`. Returns a description of each loss. */
export default async function recoverProjectFile(
  { path, draft: outputPath }: { path: string; draft: string },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<string[]> {
  rollBackHotJournal(path);
  const pages = new PageReader(path);
  const database = new Database(outputPath);
  try {
    configureConnection(database);
    // An incomplete output file is discarded, so it needs no journal on disk.
    database.pragma('journal_mode = MEMORY');
    return await repairProject(database, salvageRows(path, pages, database, onProgress));
  } catch (error) {
    throw translateDatabaseError(outputPath, error);
  } finally {
    database.close();
    pages.close();
  }
}
