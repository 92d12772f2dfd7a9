import { z } from 'zod';
import { getDataVersion } from '../project/query-cache.ts';
import { procedure } from './procedure.ts';

export const jobsApi = {
  /** Yields every job's state and the project's revision, immediately and whenever either changes. */
  watch: procedure.handler(async function* ({ context: { session }, signal }) {
    for await (const _ of session.streamUpdates(signal))
      yield {
        revision: session.revision,
        data: session.project && getDataVersion(session.project),
        jobs: session.queue.jobs.map((job) => ({ ...job })),
      };
  }),

  /** Yields a summary of each job without its training curves, for the shell. */
  streamSummaries: procedure.handler(async function* ({ context: { session }, signal }) {
    for await (const _ of session.streamUpdates(signal))
      yield session.queue.jobs.map(({ id, title, state, fraction, summary, error }) => ({
        id,
        title,
        state,
        fraction,
        outcome: error || summary,
      }));
  }),

  /** Allows a job to download `repositories`, whether it is already waiting for approval or needs them later. */
  approveDownloads: procedure
    .input(z.object({ id: z.string(), repositories: z.array(z.string()) }))
    .handler(({ input, context }) => context.session.queue.approveDownloads(input.id, input.repositories)),

  cancel: procedure
    .input(z.object({ id: z.string() }))
    .handler(({ input, context }) => context.session.queue.cancel(input.id)),
};
