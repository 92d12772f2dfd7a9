// Allows one writer at a time. The lock is an open transaction on a small file beside the project. The operating system
// releases it when its holder exits, so there is no heartbeat to go stale, and a copied project is never locked.
import { rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import Database from 'better-sqlite3';

export type WriteLock = { isHeld: true; release(): void } | { isHeld: false; holder: string };

function readLockHolder(lockFile: Database.Database): string {
  try {
    lockFile.pragma('busy_timeout = 1000');
    return lockFile.prepare<[], string>('SELECT description FROM holder').pluck().get() ?? 'another process';
  } catch {
    // The holder is still writing its description.
    return 'another process';
  }
}

export function acquireWriteLock(projectPath: string): WriteLock {
  const path = `${projectPath}-lease`;
  const readInode = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  const lockFile = new Database(path, { timeout: 100 });
  const openedInode = readInode();
  try {
    lockFile.exec(
      'PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE; DROP TABLE IF EXISTS holder; CREATE TABLE holder (description TEXT)',
    );
    lockFile.prepare('INSERT INTO holder VALUES (?)').run(`process ${process.pid} on ${hostname()}`);
    lockFile.exec('COMMIT; BEGIN IMMEDIATE');
  } catch (error) {
    const { code } = error as { code?: string };
    const holder = code === 'SQLITE_BUSY' ? readLockHolder(lockFile) : null;
    lockFile.close();
    if (holder) return { isHeld: false, holder };
    if (code !== 'SQLITE_NOTADB' && code !== 'SQLITE_CORRUPT' && code !== 'SQLITE_READONLY_DBMOVED') throw error;
    // A power cut may have corrupted the lock file, which holds no data.
    if (code !== 'SQLITE_READONLY_DBMOVED') rmSync(path);
    return acquireWriteLock(projectPath);
  }
  // The previous holder may have deleted the file after this process opened it and before it locked it.
  if (readInode() !== openedInode) {
    lockFile.close();
    return acquireWriteLock(projectPath);
  }
  return {
    isHeld: true,
    release() {
      // Deleting the file while it is locked prevents two processes from acquiring it. Windows cannot delete an open file.
      if (process.platform !== 'win32') rmSync(path, { force: true });
      lockFile.close();
    },
  };
}
