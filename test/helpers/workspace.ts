// A temporary directory with its own cache and weights, in which tests run the built command line.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import Papa from 'papaparse';

export const root = resolve(import.meta.dirname, '..', '..');

export class TestWorkspace {
  directory = mkdtempSync(join(tmpdir(), 'likeness-test-'));
  home = this.path('home');
  env: Record<string, string> = { LIKENESS_HOME: this.home, TMPDIR: this.directory };
  command = [process.execPath, join(root, 'out', 'main', 'cli.js')];

  path(...parts: string[]) {
    return join(this.directory, ...parts);
  }

  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  start(...args: string[]) {
    const [program, ...programArgs] = this.command;
    const env = { ...process.env, DISPLAY: '', LD_LIBRARY_PATH: '', ...this.env };
    const child = spawn(program, [...programArgs, ...args], { cwd: this.directory, env });
    const output = { stdout: '', stderr: '' };
    child.stdout.on('data', (chunk) => (output.stdout += chunk));
    child.stderr.on('data', (chunk) => (output.stderr += chunk));
    return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
  }

  /** Runs a command that must succeed. */
  async run(...args: string[]) {
    const result = await this.start(...args).ended;
    if (result.code !== 0) throw new Error(`likeness ${args.join(' ')} failed:\n${result.stderr}`);
    return result;
  }

  /** Runs a command that must fail without a stack trace, and returns its stderr. */
  async fail(...args: string[]) {
    const { code, stderr } = await this.start(...args).ended;
    if (code === 0) throw new Error(`likeness ${args.join(' ')} should have failed`);
    if (/^\s+at .*:\d+/m.test(stderr)) throw new Error(`The user was shown a stack trace:\n${stderr}`);
    return stderr;
  }

  async check(project: string) {
    return JSON.parse((await this.run('check', project, '--json')).stdout);
  }

  csv(...parts: string[]) {
    const options = { header: true, dynamicTyping: true, skipEmptyLines: true };
    return Papa.parse<Record<string, never>>(readFileSync(this.path(...parts), 'utf8'), options).data;
  }

  npy(...parts: string[]) {
    const bytes = readFileSync(this.path(...parts));
    return new Float32Array(new Uint8Array(bytes.subarray(10 + bytes.readUInt16LE(8))).buffer);
  }

  copy(source: string, destination: string) {
    copyFileSync(this.path(source), this.path(destination));
    return destination;
  }

  remove() {
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }
}

export const toOptionArgs = (values: Record<string, unknown>) =>
  Object.entries(values).flatMap(([key, value]) => ['--option', `${key}=${JSON.stringify(value)}`]);

export const computeMean = (values: number[]) => values.reduce((total, value) => total + value, 0) / values.length;
