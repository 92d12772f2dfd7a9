import { computeGroupBytes } from '../cost-model.ts';
import { defineStep } from '../define-step.ts';

export const GAZE_STEPS = [
  defineStep({
    name: 'gaze-maps',
    version: 1,
    load: () => import('./gaze-maps.ts'),
    isPersistent: false,
    stage: 'Gaze maps',
    cost: 1,
    estimateCost: () => ({ seconds: 0.05, bytes: (4 / 3) * computeGroupBytes() }),
  }),
  defineStep({
    name: 'gaze-targets',
    version: 1,
    load: () => import('./gaze-targets.ts'),
    isPersistent: false,
    stage: 'Gaze maps',
    cost: 1,
  }),
  defineStep({
    name: 'baselines',
    version: 1,
    load: () => import('./baselines.ts'),
    lazyInputs: ['gaze'],
    isPersistent: true,
    stage: 'Baseline and noise ceiling',
    cost: 2,
  }),
  defineStep({
    name: 'gaze-sums',
    version: 2,
    load: () => import('./gaze-sums.ts'),
    lazyInputs: ['earlier'],
    isPersistent: false,
    stage: 'Baseline and noise ceiling',
    cost: 1,
  }),
  defineStep({
    name: 'project-gaze',
    version: 1,
    load: () => import('./project-gaze.ts'),
    lazyInputs: ['gaze', 'maps'],
    isPersistent: false,
    stage: 'Similarity',
    cost: 1,
  }),
];
