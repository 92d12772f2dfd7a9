import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { getAppDirectory } from './app-directories.ts';

/** Returns the directory of the step cache, whose contents can all be recomputed and whose size is limited. */
export function getCacheDirectory(): string {
  const directory = join(getAppDirectory('cache'), 'steps');
  // It holds participants' gaze, so other accounts may not read it.
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  return directory;
}
