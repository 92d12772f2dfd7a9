import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };

/** The release on which the window tests have run. It is also set-up's fallback. */
const TESTED_VERSION = '41.1.0';

export interface ElectronVersions {
  /** The release that opens the window, or null if none is installed yet. */
  installed: string | null;
  /** The release that set-up downloads. */
  official: string;
  tested: string;
}

/** Reads the `version` file of the distribution that LIKENESS_ELECTRON names. */
export async function loadElectronVersions(): Promise<ElectronVersions> {
  const executable = process.env.LIKENESS_ELECTRON ?? '';
  // On macOS the executable is Electron.app/Contents/MacOS/Electron, and the version file is beside Electron.app.
  const directory = dirname(executable.replace(/\.app\/Contents\/MacOS\/[^/]+$/, ''));
  const installed = executable && (await readFile(join(directory, 'version'), 'utf8').catch(() => ''));
  return { installed: installed.trim() || null, official: manifest.devDependencies.electron, tested: TESTED_VERSION };
}
