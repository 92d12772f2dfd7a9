import { defineWorkerTask } from '../utils/worker-task.ts';

export const downloadWeightsTask = defineWorkerTask({
  name: 'download-weights',
  engine: false,
  load: () => import('./weights/download.ts'),
});

export const addWeightsTask = defineWorkerTask({
  name: 'add-weights',
  engine: false,
  load: () => import('./weights/library.ts'),
});

export const resolveWeightsTask = defineWorkerTask({
  name: 'resolve-weights',
  engine: false,
  load: () => import('./weights/resolve.ts'),
});

export const trainOnDrawnShapesTask = defineWorkerTask({
  name: 'train-on-drawn-shapes',
  engine: true,
  load: () => import('./weights/drawn-shapes.ts'),
});
