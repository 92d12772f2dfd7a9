// A job that would replace something fails first. The window then asks, and starts it again with the user's consent.
import { create } from 'zustand';
import type { Job } from '../api.ts';

interface ConfirmableJob {
  question: string;
  /** Starts the job, and returns its id. */
  start: (isConfirmed: boolean) => Promise<string>;
}

const confirmablesByJobId = new Map<string, ConfirmableJob>();

/** The first pending confirmation is the one that is shown. */
export const useConfirmationStore = create<{ pending: (ConfirmableJob & { consequence: string })[] }>(() => ({
  pending: [],
}));

export async function startConfirmableJob(confirmable: ConfirmableJob): Promise<void> {
  confirmablesByJobId.set(await confirmable.start(false), confirmable);
}

/** The argument of `start` is whether files that no earlier export wrote may be overwritten. */
export const startConfirmableExport = (start: ConfirmableJob['start']): Promise<void> =>
  startConfirmableJob({ question: 'Replace existing files?', start });

/** The argument of `start` is whether each file may replace its participants' data in an earlier file of the same name. */
export const startConfirmableImport = (start: ConfirmableJob['start']): Promise<void> =>
  startConfirmableJob({ question: 'Replace these participants’ data from the earlier file?', start });

/** Queues a confirmation if the ended job needs one, and returns whether it did. */
export function requestConfirmation({ id, consequence }: Job): boolean {
  const confirmable = confirmablesByJobId.get(id);
  confirmablesByJobId.delete(id);
  if (!confirmable || consequence === undefined) return false;
  useConfirmationStore.setState(({ pending }) => ({ pending: [...pending, { ...confirmable, consequence }] }));
  return true;
}
