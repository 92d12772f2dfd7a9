import { defineWorkerTask } from '../utils/worker-task.ts';

export const exportConditionImagesTask = defineWorkerTask({
  name: 'export-chains',
  engine: false,
  load: () => import('./export-conditions.ts'),
});

export const writeStimulusImagesTask = defineWorkerTask({
  name: 'write-shown-pictures',
  engine: false,
  load: () => import('./render-stimuli.ts'),
});
