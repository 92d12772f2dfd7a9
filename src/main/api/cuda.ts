// Installs XLA's CUDA plugin and NVIDIA's libraries.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { getInstallDirectory, getPluginPath, isCudaPlatform, PLATFORM_UNSUPPORTED } from '../engine/xla/plugin.ts';
import { CUDA_WHEELS } from '../engine/xla/wheels.ts';
import { deleteProbeCache } from '../jobs/devices.ts';
import { listNvidiaGpus } from '../jobs/gpus.ts';
import { sum } from '../statistics/descriptive.ts';
import { UserError } from '../utils/errors.ts';
import { absolutePathSchema, procedure } from './procedure.ts';
import { downloadWheelsTask, installWheelsTask } from '../engine/worker-tasks.ts';

export const cudaApi = {
  getStatus: procedure.handler(async () => ({
    isInstallable: isCudaPlatform() && !existsSync(getPluginPath()) && (await listNvidiaGpus()).usable.length > 0,
    downloadBytes: sum(CUDA_WHEELS.map(({ byteCount }) => byteCount)),
  })),

  /** Installation requires no GPU, because a cluster's login node has none. */
  install: procedure
    .input(z.object({ sourceDirectory: absolutePathSchema.optional() }))
    .handler(({ input, context: { session } }) => {
      if (!isCudaPlatform()) throw new UserError(PLATFORM_UNSUPPORTED);
      return session.queue.add(
        { title: 'Install CUDA support', queueName: 'weights', weights: 'cuda' },
        async (job) => {
          const directory = getInstallDirectory();
          job.update({ activity: 'Installing NVIDIA’s libraries' });
          await job.workers.runTask(installWheelsTask, { ...input, wheels: CUDA_WHEELS, directory }, job.update);
          await deleteProbeCache(session.workerEntry);
          return { summary: `CUDA support is installed in ${directory}.`, warnings: [] };
        },
      );
    }),

  download: procedure
    .input(z.object({ directory: absolutePathSchema }))
    .handler(({ input: { directory }, context: { session } }) =>
      session.queue.add({ title: 'Download CUDA support', queueName: 'weights' }, async (job) => {
        job.update({ activity: 'Downloading NVIDIA’s libraries' });
        await job.workers.runTask(downloadWheelsTask, { wheels: CUDA_WHEELS, directory }, job.update);
        return {
          summary: `The files are in ${directory}. "likeness cuda install --from DIRECTORY" installs them.`,
          warnings: [],
        };
      }),
    ),
};
