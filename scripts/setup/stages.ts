// Idempotent set-up stages. Set-up runs before any package is installed, so it imports only Node's own modules.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { toolchain } from './paths.ts';

const LOCK_TIMEOUT_MS = 30 * 60_000;

interface Stage {
  name: string;
  /** The stage runs again when this changes. */
  inputs: string;
  /** The stage runs again when this file is missing. */
  outputPath: string;
  message: string;
}

/** Writes to standard error, because standard output belongs to the user's command. */
export function logMessage(message: string): void {
  process.stderr.write(`[set-up] ${message}\n`);
}

export function computeDigest(...parts: string[]): string {
  return hash('sha256', parts.join('\0'));
}

export function runStage({ name, inputs, outputPath, message }: Stage, install: () => void): void {
  const stampPath = join(toolchain, `${name}.stamp`);
  if (existsSync(outputPath) && existsSync(stampPath) && readFileSync(stampPath, 'utf8') === inputs) return;
  logMessage(message);
  rmSync(stampPath, { force: true });
  install();
  writeFileSync(stampPath, inputs);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Keeps two commands that start together from installing over each other. */
export async function acquireSetupLock(): Promise<Disposable> {
  mkdirSync(toolchain, { recursive: true });
  const lockPath = join(toolchain, 'lock');
  const readHolder = (): string => readFileSync(lockPath, { encoding: 'utf8', flag: 'a+' }).split('\n')[0];
  const release = (): void => rmSync(lockPath, { force: true });
  const claim = `${process.pid} ${Date.now()}`;
  for (;;) {
    // Appends are atomic, so of several claims exactly one is the first line.
    if (readHolder() === '') writeFileSync(lockPath, `${claim}\n`, { flag: 'a' });
    const holder = readHolder();
    if (holder === claim) return { [Symbol.dispose]: release };
    const [pid, claimedAt] = holder.split(' ').map(Number);
    if (holder !== '' && (!isRunning(pid) || Date.now() - claimedAt > LOCK_TIMEOUT_MS)) release();
    else await sleep(50);
  }
}
