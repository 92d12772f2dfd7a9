// The log that a user attaches to a bug report. Error messages name files and participants, so by default they are
// redacted: the stack trace is nearly as informative.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { availableParallelism, release, totalmem } from 'node:os';
import { join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { UserError } from './errors.ts';
import { getAppDirectory } from './app-directories.ts';
import { LIMITS } from './limits.ts';

const MAX_ENTRY_LENGTH = 4000;

const getLogPaths = (): string[] => ['earlier.log', 'likeness.log'].map((name) => join(getAppDirectory('log'), name));
const isFullLogging = (): boolean => process.env.LIKENESS_LOG === 'full';

/** Appends an entry to the log file that all processes share. `text` must contain no user data. */
export function logMessage(text: string): void {
  const [earlier, current] = getLogPaths();
  const entry = `${new Date().toISOString()} [${process.pid}] ${text.slice(0, MAX_ENTRY_LENGTH)}\n`;
  try {
    mkdirSync(getAppDirectory('log'), { recursive: true, mode: 0o700 });
    const size = statSync(current, { throwIfNoEntry: false })?.size ?? 0;
    if (size + Buffer.byteLength(entry) > LIMITS.logBytes / 2) renameSync(current, earlier);
    appendFileSync(current, entry);
  } catch {
    // A failure to log must not fail the work.
  }
}

/** Truncates `message` at its first quotation mark, line break or path, where libraries put user data. */
export function redactMessage(message: string): string {
  return isFullLogging() ? message : message.replace(/(["'`‘“\n]|\S*[/\\]).*/s, '…');
}

function formatErrorForLog(error: unknown): string {
  if (!(error instanceof Error)) return `a thrown ${typeof error}`;
  const { name, message, stack = '', code, cause } = error as NodeJS.ErrnoException;
  const loggedMessage = error instanceof UserError && !isFullLogging() ? '' : redactMessage(message);
  // Directories are removed, because they contain the user's name.
  const frames = (stack.replace(message, '').match(/^ {4}at .*$/gm) ?? []).map((frame) =>
    frame.replace(/(file:|[A-Z]:\\|(?<=[ (])\/).*[/\\]/, ''),
  );
  const causes = cause instanceof Error ? [`  because of ${formatErrorForLog(cause)}`] : [];
  return [[name, code, loggedMessage].filter(Boolean).join(' '), ...frames, ...causes].join('\n');
}

export function logFailure(operation: string, error: unknown): void {
  logMessage(`${operation} failed: ${formatErrorForLog(error)}`);
}

function formatVersions(): string {
  const { node, electron } = process.versions as Record<string, string | undefined>;
  const machine = `${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const runtime = electron ? `Electron ${electron}` : `Node ${node ?? ''}`;
  return `Likeness ${manifest.version}, ${runtime}, ${process.platform} ${release()} ${process.arch}, ${machine}`;
}

/** Call it once in each process that the user starts, and in the window's core. */
export function startLog(role: string): void {
  logMessage(`${role} started: ${formatVersions()}`);
  process.on('uncaughtExceptionMonitor', (error) => logFailure(role, error));
}

/** Returns the entire log, with the oldest entry first. */
export function readLog(): string {
  const parts = getLogPaths().map((file) => (existsSync(file) ? readFileSync(file, 'utf8') : ''));
  return `${formatVersions()}\n${parts.join('')}`;
}
