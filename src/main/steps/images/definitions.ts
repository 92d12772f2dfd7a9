import { computeGroupBytes } from '../cost-model.ts';
import { defineStep } from '../define-step.ts';
import { IMAGES_PER_STEP } from './groups.ts';

export const IMAGE_STEPS = [
  defineStep({
    name: 'pixels',
    version: 1,
    load: () => import('./pixels.ts'),
    isPersistent: false,
    stage: 'Preparing images',
    cost: 2,
    estimateCost: ({ side }, { areaFactor }) => ({ seconds: 0.1, bytes: areaFactor * computeGroupBytes(side) }),
  }),
  defineStep({
    name: 'decode',
    version: 1,
    load: () => import('./decode.ts'),
    isPersistent: false,
    stage: 'Preparing images',
    cost: 1,
  }),
  defineStep({
    name: 'view-pixels',
    version: 1,
    load: () => import('./augment-pixels.ts'),
    isPersistent: false,
    stage: 'Preparing images',
    cost: 1,
    estimateCost: (_, { areaFactor }) => ({ seconds: 0.05, bytes: areaFactor * computeGroupBytes() }),
  }),
  defineStep({
    name: 'manipulate',
    version: 1,
    load: () => import('./manipulate.ts'),
    isPersistent: false,
    stage: 'Manipulating images',
    cost: 2,
    estimateCost: (_, { areaFactor }) => ({ seconds: 0.1 * areaFactor, bytes: areaFactor * 2 * computeGroupBytes() }),
  }),
  defineStep({
    name: 'manipulate-control',
    version: 1,
    load: () => import('./manipulate-control.ts'),
    isPersistent: false,
    stage: 'Manipulating images',
    cost: 2,
    estimateCost: (_, { areaFactor }) => ({ seconds: 0.1 * areaFactor, bytes: areaFactor * computeGroupBytes() }),
  }),
  defineStep({
    name: 'blurred-areas',
    version: 1,
    load: () => import('./blurred-areas.ts'),
    isPersistent: true,
    stage: 'Manipulating images',
    cost: 1,
  }),
  defineStep({
    name: 'apply-chain',
    version: 1,
    load: () => import('./apply-transforms.ts'),
    isPersistent: false,
    stage: 'Manipulating images',
    cost: 1,
    estimateCost: ({ side, digests }, { areaFactor }) => ({
      seconds: 0.01 * digests.length,
      bytes: (digests.length / IMAGES_PER_STEP) * areaFactor * computeGroupBytes(side),
    }),
  }),
  defineStep({
    name: 'small-pictures',
    version: 1,
    load: () => import('./thumbnails.ts'),
    isPersistent: true,
    stage: 'Manipulating images',
    cost: 0.2,
  }),
];
