import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, toolchain } from './setup/paths.ts';

/** Creates an empty virtual environment of the Python `version`, such as `3.14`. */
function createEnvironment(directory: string, version: string): void {
  const [program, ...args] = process.platform === 'win32' ? ['py', `-${version}`] : [`python${version}`];
  const { status } = spawnSync(program, [...args, '-m', 'venv', '--clear', directory], { stdio: 'inherit' });
  if (status !== 0)
    throw new Error(`Python ${version}, which .python-version names, is needed. Install it, or set LIKENESS_PYTHON.`);
}

/** A Python with PyTorch and SciPy: the one that LIKENESS_PYTHON names, or one that is installed on first use. */
export function ensurePython(): string {
  if (process.env.LIKENESS_PYTHON) return process.env.LIKENESS_PYTHON;
  const directory = join(toolchain, 'python');
  const python = join(directory, process.platform === 'win32' ? 'Scripts' : 'bin', 'python');
  const version = readFileSync(join(root, '.python-version'), 'utf8').trim();
  const requirementsPath = join(import.meta.dirname, 'requirements.txt');
  const stamp = `${version}\n${readFileSync(requirementsPath, 'utf8')}`;
  const stampPath = join(directory, 'requirements.stamp');
  if (existsSync(stampPath) && readFileSync(stampPath, 'utf8') === stamp) return python;
  console.error('[set-up] Installing PyTorch and SciPy (several GB)');
  createEnvironment(directory, version);
  execFileSync(python, ['-m', 'pip', 'install', '--quiet', '-r', requirementsPath], { stdio: 'inherit' });
  writeFileSync(stampPath, stamp);
  return python;
}
