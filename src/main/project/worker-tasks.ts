import { defineWorkerTask } from '../utils/worker-task.ts';

export const compactTask = defineWorkerTask({ name: 'compact', engine: false, load: () => import('./compact.ts') });

export const recoverTask = defineWorkerTask({
  name: 'recover',
  engine: false,
  load: () => import('./recovery/recover.ts'),
});
