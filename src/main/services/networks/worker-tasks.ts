import { defineWorkerTask } from '../../utils/worker-task.ts';

export const explainImageTask = defineWorkerTask({
  name: 'explain-image',
  engine: true,
  load: () => import('./explain-image.ts'),
});

export const exportRunTask = defineWorkerTask({
  name: 'export-run',
  engine: false,
  load: () => import('./export-run.ts'),
});
