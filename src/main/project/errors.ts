// Errors of a project file, worded for the user.
import { createFileError, UserError } from '../utils/errors.ts';

export class CorruptProjectError extends UserError {
  readonly finding: string;

  constructor(path: string, finding: string) {
    super(`${path}: the project is damaged: ${finding}. What can be read can be recovered, with "likeness recover".`);
    this.finding = finding;
  }
}

const getErrorCode = (error: unknown): string => String((error as { code?: unknown } | null)?.code);

export const isDiskFull = (error: unknown): boolean =>
  ['SQLITE_FULL', 'ENOSPC', 'EDQUOT'].includes(getErrorCode(error));

/** Converts a disk-full or corruption error, whose SQLite message names neither the file nor a remedy. Returns other errors unchanged. */
export function translateDatabaseError(path: string, error: unknown): unknown {
  if (isDiskFull(error)) return createFileError(path, 'the disk is full. All that was saved before is kept.');
  return getErrorCode(error).startsWith('SQLITE_CORRUPT')
    ? new CorruptProjectError(path, 'a part of the file cannot be read')
    : error;
}
