// Runs the external programs that set-up needs.
import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { rmSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { root } from './paths.ts';

/** Returns an environment in which `node` and `npm` resolve to the running Node. */
export function getNodeEnvironment(): NodeJS.ProcessEnv {
  return { ...process.env, PATH: [dirname(process.execPath), process.env.PATH].join(delimiter) };
}

/** Returns the program's standard output. On failure it throws the last lines of the output. */
export function runProgram(program: string, args: string[], options: SpawnSyncOptions = {}): string {
  const result = spawnSync(program, args, { cwd: root, maxBuffer: 2 ** 28, ...options, encoding: 'utf8' });
  if (result.status === 0) return result.stdout;
  const error: NodeJS.ErrnoException | undefined = result.error;
  if (error?.code === 'ENOENT') throw new Error(`${program} is needed, and is not installed.`);
  const output = error?.message ?? `${result.stdout}${result.stderr}`;
  throw new Error(`${program} failed:\n${output.trim().split('\n').slice(-30).join('\n')}`);
}

export function runNpm(args: string[], cwd = root): void {
  // Under `npm run -s` it would otherwise fail without a message.
  const env = { ...getNodeEnvironment(), npm_config_loglevel: 'error' };
  // On Windows npm is a batch file, which only a shell can start.
  runProgram('npm', args, { cwd, env, shell: process.platform === 'win32' });
}

/** Returns whether the program exited with code 0. */
export function tryProgram(program: string, args: string[], options: SpawnSyncOptions = {}): boolean {
  return spawnSync(program, args, { cwd: root, stdio: 'ignore', ...options }).status === 0;
}

export function hasMicromamba(): boolean {
  return tryProgram('micromamba', ['--version']);
}

export function createCondaEnvironment(prefix: string, ...specs: string[]): void {
  rmSync(prefix, { recursive: true, force: true });
  runProgram('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...specs]);
}
