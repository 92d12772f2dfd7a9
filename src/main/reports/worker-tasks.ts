import { defineWorkerTask } from '../utils/worker-task.ts';

export const writeFigureTask = defineWorkerTask({
  name: 'write-figure',
  engine: false,
  load: () => import('./write-figure.ts'),
});

export const writeGazeImagesTask = defineWorkerTask({
  name: 'write-gaze-images',
  engine: false,
  load: () => import('./write-gaze-images.ts'),
});

export const writeReportTask = defineWorkerTask({
  name: 'write-report',
  engine: false,
  load: () => import('./write-report.ts'),
});
