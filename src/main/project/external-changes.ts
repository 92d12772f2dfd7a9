// Lets a process that only reads a project notice what the writing process commits.
import type { Project } from './project.ts';

const POLL_INTERVAL_MS = 1500;

/** Returns null while the writer has the file locked, instead of blocking until it is free. */
function readDataVersion({ database }: Project): number | null {
  const busyTimeoutMs = database.pragma('busy_timeout', { simple: true }) as number;
  database.pragma('busy_timeout = 0');
  try {
    return database.pragma('data_version', { simple: true }) as number;
  } catch {
    return null;
  } finally {
    database.pragma(`busy_timeout = ${busyTimeoutMs}`);
  }
}

/** Calls `onChange` after other processes commit, until the project is closed. It polls, which also works on a network drive. */
export function watchExternalChanges(project: Project, onChange: () => void): void {
  let lastVersion = readDataVersion(project);
  const timer = setInterval(() => {
    if (!project.database.open) return clearInterval(timer);
    const version = readDataVersion(project);
    if (version === null || version === lastVersion) return;
    lastVersion = version;
    onChange();
  }, POLL_INTERVAL_MS).unref();
}
