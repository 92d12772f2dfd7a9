import { Presets, SingleBar } from 'cli-progress';
import type { JobProgress } from '../jobs/queue.ts';

export interface ProgressDisplay {
  show(progress: Pick<JobProgress, 'fraction' | 'activity'>): void;
  end(): void;
}

/** Shows a progress bar on a terminal. Otherwise prints a line for each new activity, and one every ten seconds. */
export function createProgressDisplay(): ProgressDisplay {
  if (process.stderr.isTTY) {
    const bar = new SingleBar(
      { format: '{bar} {percentage}%  {activity}', barsize: 30, clearOnComplete: true },
      Presets.shades_classic,
    );
    bar.start(1, 0, { activity: '' });
    return { show: ({ fraction, activity }) => bar.update(fraction, { activity }), end: () => bar.stop() };
  }
  const loggedActivities = new Set(['']);
  let lastLogTimeMs = Date.now();
  return {
    show({ fraction, activity }) {
      if (loggedActivities.has(activity) && Date.now() - lastLogTimeMs < 10_000) return;
      loggedActivities.add(activity);
      lastLogTimeMs = Date.now();
      console.error(`${String(Math.floor(100 * fraction)).padStart(3)}%  ${activity}`);
    },
    end: () => undefined,
  };
}
