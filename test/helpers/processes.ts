import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_INTERVAL_MS = 50;

/** Returns the first truthy value of `condition`. Only the test's own timeout limits the wait. */
export async function waitUntil<Value>(condition: () => Value): Promise<Value> {
  for (;;) {
    const value = condition();
    if (value) return value;
    await sleep(POLL_INTERVAL_MS);
  }
}

/** Returns the ids of the descendants of process `ancestor` whose command line contains `role`. */
export function listDescendantWorkers(ancestor: number, role = 'worker.js') {
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => /^\s*(\d+)\s+(\d+)\s+(.*)$/.exec(line))
    .map(([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command }));
  const listDescendants = (pid) =>
    rows.filter(({ parent }) => parent === pid).flatMap((row) => [row, ...listDescendants(row.pid)]);
  return listDescendants(ancestor)
    .filter(({ command }) => command.includes(role))
    .map(({ pid }) => pid);
}

export function isRunning(pid: number) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch {
    return false;
  }
}

export function killProcess(pid: number) {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}
