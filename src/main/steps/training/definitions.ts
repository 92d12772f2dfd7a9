import { getFirstTrainedBlockIndex } from '../../networks/model-info.ts';
import type { CostContext, CostEstimate } from '../../pipeline/graph.ts';
import { sum } from '../../statistics/descriptive.ts';
import { getElementCount } from '../../utils/arrays.ts';
import { estimateForwardSeconds, getCachedModelInfo } from '../cost-model.ts';
import { defineStep } from '../define-step.ts';
import { IMAGES_PER_STEP } from '../images/groups.ts';
import { resolveEntryBlock } from './entry-points.ts';
import type { RunSettings } from './train-network.ts';

/** Early stopping ends a run long before a generous limit on its epochs. */
const MAX_EPOCHS_PER_PATIENCE = 15;

function estimateEpochCount({ epochs, patience, decays }: Pick<RunSettings, 'epochs' | 'patience' | 'decays'>): number {
  return decays ? epochs : Math.min(epochs, MAX_EPOCHS_PER_PATIENCE * patience);
}

function estimateTrainingCost(settings: RunSettings, { areaFactor }: CostContext): CostEstimate {
  const modelInfo = getCachedModelInfo(settings);
  const firstBlock = getFirstTrainedBlockIndex(modelInfo, settings.trainable);
  const secondsPerImage =
    estimateForwardSeconds(modelInfo, settings.entry) + 2 * estimateForwardSeconds(modelInfo, firstBlock);
  const trainedParameters = [...modelInfo.parameters.values()].filter(({ block }) => block >= firstBlock);
  return {
    seconds: 1 + estimateEpochCount(settings) * settings.labels.length * areaFactor * secondsPerImage,
    bytes: 4 * sum(trainedParameters.map(({ shape }) => getElementCount(shape))),
  };
}

const NETWORK_TRAINING = {
  isPersistent: false,
  hasLargeOutput: true,
  stage: 'Training',
  cost: 200,
  estimateCost: estimateTrainingCost,
  outOfMemoryAdvice: 'Lower "batchSize", train less of the network ("trainable"), or choose another device.',
};

export const TRAINING_STEPS = [
  defineStep({
    name: 'features',
    version: 1,
    load: () => import('./features.ts'),
    engine: true,
    isPersistent: false,
    stage: 'Frozen features',
    cost: 4,
    estimateCost(parameters, { areaFactor }) {
      const modelInfo = getCachedModelInfo(parameters);
      const endBlock = resolveEntryBlock(modelInfo, parameters.output);
      const shape = modelInfo.shapes[endBlock];
      return {
        seconds: IMAGES_PER_STEP * areaFactor * estimateForwardSeconds(modelInfo, 0, endBlock),
        bytes: IMAGES_PER_STEP * 4 * getElementCount(shape) * (shape.length === 3 ? areaFactor : 1),
      };
    },
  }),
  defineStep({
    name: 'train',
    version: 1,
    load: () => import('./train.ts'),
    engine: true,
    isPersistent: true,
    stage: 'Training',
    cost: 4,
    estimateCost: ({ labels, epochs, runs }) => ({
      seconds: 0.1 + 3e-6 * labels.length * epochs * runs.length,
      bytes: 5e4 * runs.length,
    }),
  }),
  defineStep({
    name: 'train-with-dropout',
    version: 1,
    load: () => import('./train-with-dropout.ts'),
    engine: true,
    isPersistent: false,
    stage: 'Training',
    cost: 40,
    estimateCost(parameters) {
      const { labels, conditions, entry } = parameters;
      const secondsPerImage = estimateForwardSeconds(getCachedModelInfo(parameters), entry);
      return {
        seconds: estimateEpochCount(parameters) * labels.length * conditions.length * secondsPerImage,
        bytes: 1e6,
      };
    },
  }),
  defineStep({
    name: 'gather-heads',
    version: 1,
    load: () => import('./gather-heads.ts'),
    isPersistent: true,
    stage: 'Training',
    cost: 1,
  }),
  defineStep({
    name: 'train-network',
    version: 1,
    load: () => import('./train-network.ts'),
    engine: true,
    lazyInputs: ['groups', 'otherGroups'],
    ...NETWORK_TRAINING,
  }),
  defineStep({
    name: 'train-with-gaze',
    version: 1,
    load: () => import('./train-with-gaze.ts'),
    engine: true,
    lazyInputs: ['groups'],
    ...NETWORK_TRAINING,
  }),
  defineStep({
    name: 'curves',
    version: 1,
    load: () => import('./curves.ts'),
    lazyInputs: ['trained'],
    isPersistent: true,
    stage: 'Learning curves',
    cost: 1,
  }),
  defineStep({
    name: 'classify',
    version: 1,
    load: () => import('./classify.ts'),
    engine: true,
    lazyInputs: ['trained', 'groups'],
    isPersistent: true,
    stage: 'Testing',
    cost: 2,
    estimateCost: (parameters, { testImageCount, areaFactor }) => ({
      seconds: 0.2 + testImageCount * areaFactor * estimateForwardSeconds(getCachedModelInfo(parameters)),
      bytes: 0,
    }),
  }),
  defineStep({
    name: 'pooled-features',
    version: 1,
    load: () => import('./pooled-features.ts'),
    engine: true,
    isPersistent: false,
    stage: 'Computing features',
    cost: 4,
  }),
];
