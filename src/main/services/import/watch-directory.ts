import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSidecarTable } from '../../gaze/trials/trial-list.ts';

const RECORDING_FILE_PATTERN = /^[^.~].*\.(edf|asc|tsv|csv|txt|xlsx?|json)(\.gz)?$/i;
/** The JSON files that describe a BIDS data set's tables. */
const BIDS_SIDECAR_PATTERN = /(^(dataset_description|participants)|(^|_)(physio|physioevents|events))\.json$/i;
/** The directory is polled because change events are unreliable on network drives, where trackers often write. */
const POLL_INTERVAL_MS = 1000;

/**
 * Calls `onFile` for each recording that is created or modified in `directory`, once its size and time are stable.
 * Files that exist at the start are ignored. Polling continues while `directory` is unreadable (an unmounted drive).
 */
export async function watchDirectory(
  directory: string,
  signal: AbortSignal,
  onFile: (path: string) => void,
): Promise<void> {
  const readFileStates = async (): Promise<Map<string, string>> => {
    const candidates = (await readdir(directory)).filter(
      (name) => RECORDING_FILE_PATTERN.test(name) && !BIDS_SIDECAR_PATTERN.test(name),
    );
    const names = candidates.filter((name) => !isSidecarTable(name, candidates));
    const fileStats = await Promise.all(names.map((name) => stat(join(directory, name)).catch(() => null)));
    return new Map(
      fileStats.flatMap((stats, index) =>
        stats?.isFile() && stats.size > 0 ? [[names[index], `${stats.size} ${stats.mtimeMs}`]] : [],
      ),
    );
  };
  const reportedStates = await readFileStates();
  const pollDirectory = async (): Promise<void> => {
    let previousStates = new Map(reportedStates);
    for (;;) {
      await sleep(POLL_INTERVAL_MS, undefined, { signal });
      const currentStates = await readFileStates().catch(() => previousStates);
      for (const [name, state] of currentStates) {
        if (state !== previousStates.get(name) || state === reportedStates.get(name) || signal.aborted) continue;
        reportedStates.set(name, state);
        onFile(join(directory, name));
      }
      previousStates = currentStates;
    }
  };
  // The loop rejects only when `signal` is aborted.
  pollDirectory().catch(() => undefined);
}
