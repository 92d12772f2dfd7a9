import { defineWorkerTask } from '../utils/worker-task.ts';

export const readStimuliTask = defineWorkerTask({
  name: 'read-stimuli',
  engine: false,
  load: () => import('./read-directory.ts'),
});

export const readMasksTask = defineWorkerTask({
  name: 'read-masks',
  engine: false,
  load: () => import('./read-masks.ts'),
});

export const readLandmarksTask = defineWorkerTask({
  name: 'read-landmarks',
  engine: false,
  load: () => import('./faces/tem-files.ts'),
});

export const makeFacesTask = defineWorkerTask({
  name: 'make-faces',
  engine: false,
  load: () => import('./faces/make.ts'),
});

export const findRotatedImagesTask = defineWorkerTask({
  name: 'find-rotated-images',
  engine: false,
  load: () => import('./find-rotated.ts'),
});
