import { randomUUID } from 'node:crypto';
import { glob, mkdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

/** Has `write` fill a temporary file, which is renamed to `path` only when it is complete. */
export async function writeFileAtomic(path: string, write: (temporaryPath: string) => Promise<void>): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const temporaryPath = `${path}.${randomUUID()}.partial`;
  try {
    await write(temporaryPath);
    await rename(temporaryPath, path);
  } finally {
    await rm(temporaryPath, { force: true });
  }
}

const STALE_AFTER_MS = 10 * 60_000;

/** Deletes the old temporary files that killed processes left in the directory of `path`. */
export async function deleteStaleTemporaryFiles(path: string): Promise<void> {
  for await (const name of glob('*.partial', { cwd: dirname(path) })) {
    const temporaryPath = join(dirname(path), name);
    // Another worker may have renamed the file in the meantime.
    const stats = await stat(temporaryPath).catch(() => null);
    if (stats && Date.now() - stats.mtimeMs > STALE_AFTER_MS) await rm(temporaryPath, { force: true });
  }
}

/** The files that Windows, macOS and Office create in directories. */
const SYSTEM_FILE_PATTERN = /^(thumbs\.db|desktop\.ini|\.ds_store|\._.*|~\$.*)$/i;

/** Filters the files of a directory, as a shell or a drop lists them. If all are system files, returns them, so that the reader rejects them. */
export function excludeSystemFiles(files: string[]): string[] {
  const userFiles = files.filter((file) => !SYSTEM_FILE_PATTERN.test(basename(file)));
  return userFiles.length > 0 ? userFiles : files;
}

const INVALID_NAME_CHARACTERS = process.platform === 'win32' ? /[\\<>:"|?*]/g : /\\/g;

/** Joins the paths and creates the parent directories. `relativePath` comes from the project, and is sanitised so that it cannot escape `directory`. */
export async function createOutputPath(directory: string, relativePath: string): Promise<string> {
  const parts = relativePath
    .split('/')
    .map((part) => (/^\.*$/.test(part) ? '_' : part.replace(INVALID_NAME_CHARACTERS, '_')));
  const path = join(directory, ...parts);
  await mkdir(dirname(path), { recursive: true });
  return path;
}
