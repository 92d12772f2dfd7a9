// The API in the test's own process, which is faster than one command per call. It starts the built workers.
import { join } from 'node:path';
import { createRouterClient } from '@orpc/server';
import { router } from '../../src/main/api/router.ts';
import { Session } from '../../src/main/services/session.ts';
import { isQueuedOrRunning } from '../../src/main/jobs/queue.ts';
import { root } from './workspace.ts';

export async function openCore(path?: string) {
  const session = new Session(join(root, 'out', 'main', 'worker.js'));
  const api = createRouterClient(router, { context: { session } });
  if (path) await api.project.open({ path, mode: 'create' });
  /** Waits until the job ends and returns it. Throws the job's error if it failed. */
  const waitForJob = async (pendingJobId: Promise<string>) => {
    const id = await pendingJobId;
    for await (const { jobs } of await api.jobs.watch()) {
      const job = jobs.find((candidate) => candidate.id === id);
      if (job.state === 'failed') throw new Error(job.error);
      if (!isQueuedOrRunning(job)) return job;
    }
  };
  return {
    api,
    done: waitForJob,
    session,
    sql: (statement: string) => session.openProject.database.exec(statement),
    rows: (statement: string) => session.openProject.database.prepare(statement).raw().all(),
    [Symbol.asyncDispose]: () => session.close(),
  };
}
