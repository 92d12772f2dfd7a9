// Derives the state of each submitted Slurm task from the queue, its output files and its log.
import { readFile } from 'node:fs/promises';
import { getTaskLogPath, type QueuedTask } from '../../pipeline/slurm/slurm.ts';
import type { Submission } from './submissions.ts';

export interface SlurmTaskState {
  name: string;
  index: number;
  keys: string[];
  log: string;
  queued?: QueuedTask;
  /** Whether the task is still queued although one of its dependencies has failed. */
  isStranded: boolean;
}

export const listArrayNames = (submissions: Submission[]): string[] =>
  submissions.flatMap(({ arrays }) => arrays.map(({ name }) => name));

export const isSlurmTaskActive = ({ queued, isStranded }: SlurmTaskState): boolean =>
  queued !== undefined && !isStranded;

/**
 * Returns the state of every task, oldest first. `queue` must be read before `isDone` is evaluated, or a task that has
 * just ended would appear to have failed.
 */
export function computeSlurmTaskStates(
  submissions: Submission[],
  queue: QueuedTask[],
  isDone: (key: string) => boolean,
): SlurmTaskState[] {
  const queuedTaskByName = new Map(queue.map((task) => [`${task.name} ${task.index}`, task]));
  const states = new Map<string, SlurmTaskState[]>();
  for (const { directory, arrays } of submissions) {
    for (const { name, tasks, after } of arrays) {
      const hasFailedDependency = (): boolean =>
        after
          .flatMap(
            (dependency) =>
              states.get(dependency.name)?.filter(({ index }) => index === (dependency.index ?? index)) ?? [],
          )
          .some((dependency) => dependency.isStranded || (!dependency.queued && !dependency.keys.every(isDone)));
      const isArrayBlocked =
        queue.some((task) => task.name === name && task.phase === 'waiting') && hasFailedDependency();
      states.set(
        name,
        tasks.map((keys, index) => {
          const queued = queuedTaskByName.get(`${name} ${index}`);
          const isStranded = isArrayBlocked && queued?.phase === 'waiting';
          return { name, index, keys, log: getTaskLogPath(directory, name, index), queued, isStranded };
        }),
      );
    }
  }
  return [...states.values()].flat();
}

/** The prefixes of the last message in a task's log. */
export const TASK_FAILED_PREFIX = 'The task failed: ';
export const TASK_FINISHED_PREFIX = 'The task is finished';

/** Returns why a task ended early, from its own error or Slurm's in the log. Returns null if it never started. */
export async function readFailureCause({ log }: SlurmTaskState): Promise<string | null> {
  const text = await readFile(log, 'utf8').catch(() => null);
  if (text === null) return null;
  const slurmErrors = [...text.matchAll(/^(?:slurmstepd\S*|\[[\d:.T-]+\]) error: (.*)$/gm)].map(
    ([, message]) => message,
  );
  if (slurmErrors.some((message) => message.includes('DUE TO TIME LIMIT')))
    return 'It reached its time limit. Submitted again, it resumes from its checkpoints.';
  if (slurmErrors.some((message) => /oom.kill|memory limit/i.test(message)))
    return 'It ran out of memory. Raise --mem.';
  if (slurmErrors.some((message) => message.includes('CANCELLED')))
    return `It was cancelled${/ DUE TO [A-Z ]*[A-Z]/.exec(slurmErrors.join())?.[0].toLowerCase() ?? ''}.`;
  if (text.includes(TASK_FAILED_PREFIX))
    return text.slice(text.lastIndexOf(TASK_FAILED_PREFIX) + TASK_FAILED_PREFIX.length).trim();
  if (text.includes(TASK_FINISHED_PREFIX)) return 'It finished, but a file that it wrote is damaged or missing.';
  return `It ended early. Its log’s last line is: ${text.trim().split('\n').at(-1) || '(none)'}`;
}
