import { defineWorkerTask } from '../../utils/worker-task.ts';

export const writeDemoFilesTask = defineWorkerTask({
  name: 'write-demo-files',
  engine: false,
  load: () => import('./files.ts'),
});
