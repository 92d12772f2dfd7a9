import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

function getUserDataDirectory(): string {
  if (process.platform === 'win32') return process.env.LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  return process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share');
}

/** The checkout, or the directory into which npm installed Likeness. */
export const origin = join(import.meta.dirname, '..', '..');
const programsDirectory = process.env.LIKENESS_PROGRAMS || join(getUserDataDirectory(), 'likeness', 'programs');

/** The directory that set-up writes to. npm's directory may be read-only and is emptied by upgrades, so it is copied. */
export const root =
  basename(dirname(origin)) === 'node_modules'
    ? resolve(programsDirectory, hash('sha256', origin).slice(0, 8))
    : origin;
export const toolchain = join(root, '.toolchain');
