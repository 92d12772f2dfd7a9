// The in-process API client that all commands share, with job progress reporting.
import { existsSync, rmSync } from 'node:fs';
import { createRouterClient } from '@orpc/server';
import { router, type Api } from '../api/router.ts';
import { Session } from '../services/session.ts';
import { isQueuedOrRunning } from '../jobs/queue.ts';
import type { OpenMode } from '../project/project.ts';
import { InterruptedError, UserError } from '../utils/errors.ts';
import { describeMissingWeights } from '../../shared/format.ts';
import { createProgressDisplay } from './progress.ts';

export interface CliClient {
  api: Api;
  /** Opens the project, runs `work` and closes it. A newly created project that is still empty is deleted. */
  runWithProject(path: string, mode: OpenMode, work: () => Promise<void>): Promise<void>;
  /**
   * Shows a job's progress until it ends, prints its result, and throws if it did not succeed.
   * `allowsDownloads` is for the commands that are documented to download missing weights.
   */
  followJob(job: Promise<string>, options?: { allowsDownloads: boolean }): Promise<void>;
}

export function createCliClient(workerEntry: string): CliClient {
  const api = createRouterClient(router, { context: { session: new Session(workerEntry) } });
  return {
    api,

    async runWithProject(path, mode, work) {
      const isNew = !existsSync(path);
      const { backup } = await api.project.open({ path, mode });
      if (backup)
        console.error(`Note: The project was upgraded to this version’s format. It is kept as it was in ${backup}.`);
      try {
        await work();
      } finally {
        const overview = isNew ? await api.project.overview() : null;
        await api.project.close();
        if (overview?.counts.images === 0 && overview.counts.participants === 0 && !overview.readOnlyReason)
          rmSync(path);
      }
    },

    async followJob(pendingJobId, options) {
      const id = await pendingJobId;
      for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => void api.jobs.cancel({ id }));
      const display = createProgressDisplay();
      for await (const { jobs } of await api.jobs.watch()) {
        const job = jobs.find((candidate) => candidate.id === id);
        if (!job) continue;
        if (job.pendingDownload) {
          const { repository } = job.pendingDownload;
          if (!options?.allowsDownloads) {
            display.end();
            await api.jobs.cancel({ id });
            throw new UserError(
              `${describeMissingWeights(job.pendingDownload)} Run "likeness weights download ${repository}" first.`,
            );
          }
          await api.jobs.approveDownloads({ id, repositories: [repository] });
        }
        if (isQueuedOrRunning(job)) {
          display.show(job);
          continue;
        }
        display.end();
        if (job.state === 'failed') throw new UserError(job.error);
        if (job.state === 'cancelled')
          throw new InterruptedError('Stopped. What was finished is kept: the same command resumes from there.');
        for (const warning of job.warnings) console.error(`Note: ${warning}`);
        console.log(job.summary);
        return;
      }
    },
  };
}
