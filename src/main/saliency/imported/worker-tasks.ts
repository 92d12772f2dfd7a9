import { defineWorkerTask } from '../../utils/worker-task.ts';

export const readMapsTask = defineWorkerTask({
  name: 'read-maps',
  engine: false,
  load: () => import('./read-maps.ts'),
});
