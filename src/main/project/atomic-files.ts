// Atomic file creation: a file is complete and flushed to disk before it is renamed to its final path.
import { closeSync, copyFileSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { createFileError } from '../utils/errors.ts';

export function flushToDisk(path: string, flags = 'r+'): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Syncs the directory of `path`, so that a rename to `path` survives a power cut. */
export function flushDirectoryEntry(path: string): void {
  try {
    flushToDisk(dirname(path), 'r');
  } catch {
    // Windows and some network file systems cannot sync a directory. SQLite ignores this failure too.
  }
}

/** Has `write` fill a temporary file, then renames it to `path`. The caller must hold the write lock, because a temporary file left by a crash is overwritten. */
export function writeFileAtomicSync(path: string, write: (temporaryPath: string) => void): void {
  const temporaryPath = `${path}.partial`;
  const deleteTemporaryFiles = (): void =>
    ['', '-journal'].forEach((suffix) => rmSync(temporaryPath + suffix, { force: true }));
  deleteTemporaryFiles();
  try {
    write(temporaryPath);
    flushToDisk(temporaryPath);
    renameSync(temporaryPath, path);
    flushDirectoryEntry(path);
  } finally {
    deleteTemporaryFiles();
  }
}

/** Copies the project byte for byte, so that the program version that saved it can still open it. Returns the path of the copy, which never replaces an earlier backup. */
export function createBackup(path: string, version: number): string {
  const getBackupPath = (backupNumber: number): string =>
    `${path}.format-${version}${backupNumber > 1 ? `-${backupNumber}` : ''}.backup`;
  let backupNumber = 1;
  while (existsSync(getBackupPath(backupNumber))) backupNumber++;
  writeFileAtomicSync(getBackupPath(backupNumber), (temporaryPath) => copyFileSync(path, temporaryPath));
  return getBackupPath(backupNumber);
}

export function assertPathNotExists(path: string): void {
  // SQLite would apply a leftover journal to the new file.
  const existingPath = [path, `${path}-journal`].find((candidate) => existsSync(candidate));
  if (existingPath)
    throw createFileError(existingPath, 'there is a file of this name already, and Likeness never replaces one.');
}
