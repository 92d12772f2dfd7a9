import { dirname, join } from 'node:path';
import { z } from 'zod';
import { slurmOptionsSchema } from '../pipeline/slurm/slurm.ts';
import { collectSlurmResults } from '../services/slurm/collect.ts';
import { runClusterTask } from '../services/slurm/run-task.ts';
import { readSubmission } from '../services/slurm/submissions.ts';
import { submitStudy } from '../services/slurm/submit.ts';
import { parseStudy } from '../recipes/registry.ts';
import { absolutePathSchema, procedure } from './procedure.ts';

export const clusterApi = {
  submit: procedure
    .input(z.object({ study: z.record(z.string(), z.unknown()), options: slurmOptionsSchema }))
    .handler(({ input: { study: document, options }, context: { session } }) => {
      const study = parseStudy(document);
      const command = [process.execPath, join(dirname(session.workerEntry), 'cli.js'), 'cluster-task'];
      // A login node has no GPU, so device probing is skipped.
      const request = {
        title: `Submit "${study.name}"`,
        queueName: 'study',
        study: study.name,
        device: 'cpu',
      } as const;
      return session.startChange(request, (project, job) => submitStudy(project, study, { options, command }, job));
    }),

  collect: procedure.handler(({ context }) =>
    context.session.startChange({ title: 'Collect', queueName: 'study' }, collectSlurmResults),
  ),

  runTask: procedure
    .input(z.object({ directory: absolutePathSchema, array: z.string(), index: z.int().min(0) }))
    .handler(
      async ({
        input: { directory: submissionDirectory, array: arrayName, index: taskIndex },
        context: { session },
      }) => {
        const submission = await readSubmission(submissionDirectory);
        const request = {
          title: `Task ${taskIndex} of ${arrayName}`,
          queueName: 'study',
          device: submission.device,
          precision: submission.precision,
        } as const;
        return session.queue.add(request, (job) => runClusterTask(submission, arrayName, taskIndex, job));
      },
    ),
};
