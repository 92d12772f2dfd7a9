import { defineWorkerTask } from '../utils/worker-task.ts';

export const selfTestTask = defineWorkerTask({ name: 'self-test', engine: true, load: () => import('./self-test.ts') });

export const downloadWheelsTask = defineWorkerTask({
  name: 'download-wheels',
  engine: false,
  load: async () => ({ default: (await import('./xla/install.ts')).downloadWheels }),
});

export const installWheelsTask = defineWorkerTask({
  name: 'install-wheels',
  engine: false,
  load: async () => ({ default: (await import('./xla/install.ts')).installWheels }),
});
