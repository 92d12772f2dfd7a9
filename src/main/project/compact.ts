import Database from 'better-sqlite3';
import { configureConnection } from './connection.ts';
import { translateDatabaseError } from './errors.ts';

/** Rewrites the file in one transaction. Only ending the process can interrupt `VACUUM`, so this runs in a worker. */
export default function vacuumProjectFile({ path }: { path: string }): void {
  const database = new Database(path, { timeout: 30_000, fileMustExist: true });
  try {
    configureConnection(database);
    database.exec('VACUUM');
  } catch (error) {
    throw translateDatabaseError(path, error);
  } finally {
    database.close();
  }
}
