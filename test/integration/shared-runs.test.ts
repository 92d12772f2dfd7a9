// Computation that is shared between runs gives the same results as separate runs.
import { range } from 'es-toolkit';
import { describe, expect, test } from 'vitest';
import { tf, computeTensorValues } from '../../src/main/engine/tensorflow.ts';
import { NETWORK_NAMES } from '../../src/main/networks/architectures/index.ts';
import { getHeadBlockIndex, inferModelInfo } from '../../src/main/networks/model-info.ts';
import { splitIntoFullBatches } from '../../src/main/networks/training/batches.ts';
import { canShareGradCam } from '../../src/main/saliency/shared-grad-cam.ts';
import { dot, logSumExp } from '../../src/main/statistics/descriptive.ts';
import { loadFrozenNetwork } from '../../src/main/steps/training/frozen-network.ts';
import trainWithDropout from '../../src/main/steps/training/train-with-dropout.ts';
import train, { planHeadRun } from '../../src/main/steps/training/train.ts';
import { getMatrixRow } from '../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { computeRelativeError } from '../helpers/numbers.ts';
import {
  expectSharedGradCamToMatch,
  HAS_DENSE_LAYERS,
  ignoreProgress,
  sampleRectifiedNormal,
} from '../helpers/network-checks.ts';

describe('batched Grad-CAM for many heads', () => {
  const batchableNetworks = NETWORK_NAMES.filter((name) =>
    canShareGradCam(inferModelInfo(name), { method: 'grad-cam', layers: [null] }),
  );

  test('is used wherever only pooling and dense layers follow, and only for Grad-CAM at that layer', () => {
    expect(batchableNetworks).toEqual(expect.arrayContaining(['alexnet', 'alexnet-torchvision', 'vgg16', 'resnet18']));
    expect(batchableNetworks).not.toContain('vit-b16');
    expect(canShareGradCam(inferModelInfo('alexnet'), { method: 'layer-cam', layers: [null] })).toBe(false);
    expect(canShareGradCam(inferModelInfo('alexnet'), { method: 'grad-cam', layers: ['relu4'] })).toBe(false);
  });

  test.each(batchableNetworks.filter((name) => !HAS_DENSE_LAYERS.test(name)))(
    'equals a forward and backward pass per head: %s',
    expectSharedGradCamToMatch,
  );
});

const SETTINGS = { epochs: 4, patience: 4, batchSize: 6, learningRate: 2e-4, momentum: 0.9, weightDecay: 0.01 };
const DESIGN = { labels: range(24).map((image) => image % 3), classes: 3, seed: 1, validationShare: 0.25 };

/** Trains one run example by example, in double precision. `loadFeatures` returns the features of an epoch's rows. */
async function trainReferenceSgd({ initialHead, trainingRows, order }, epochs: number, loadFeatures) {
  const head = Float64Array.from(initialHead);
  const velocity = new Float64Array(initialHead.length);
  const width = initialHead.length / 3;
  for (let epoch = 1; epoch <= epochs; epoch++) {
    const batches = splitIntoFullBatches(order.shuffle(trainingRows), SETTINGS.batchSize);
    const features = await loadFeatures(batches.flat(), epoch);
    for (const batch of batches) {
      velocity.forEach(
        (value, index) => (velocity[index] = SETTINGS.momentum * value + SETTINGS.weightDecay * head[index]),
      );
      for (const row of batch) {
        const x = [...features.shift(), 1];
        const logits = Float32Array.from(range(3), (label) => dot(x, getMatrixRow(head, label, width)));
        logits.forEach((logit, label) => {
          const error =
            (Math.exp(logit - logSumExp(logits)) - Number(label === DESIGN.labels[row % 24])) / batch.length;
          x.forEach((value, index) => (velocity[label * width + index] += error * value));
        });
      }
      head.forEach((value, index) => (head[index] = value - SETTINGS.learningRate * velocity[index]));
    }
  }
  return head;
}

const computeWeightChange = (head, { initialHead }) =>
  Float64Array.from(head, (value: number, index) => value - initialHead[index]);

test('heads that are trained as a linear combination of their examples equal reference SGD on the features', async () => {
  const features = sampleRectifiedNormal(24 * 2000, 'wide');
  const heads = await train(
    { ...SETTINGS, ...DESIGN, runs: [1, 2], mix: 0 },
    { features: [features], otherFeatures: [] },
    ignoreProgress,
  );
  for (const [index, { head, bestEpoch }] of heads.entries()) {
    const plan = planHeadRun({ ...DESIGN, mix: 0 }, index + 1, 2000);
    const expectedHead = await trainReferenceSgd(plan, bestEpoch, (rows) =>
      rows.map((row) => getMatrixRow(features, row, 2000)),
    );
    expect(computeRelativeError(computeWeightChange(head, plan), computeWeightChange(expectedHead, plan))).toBeLessThan(
      1e-4,
    );
  }
});

test('conditions that share their dropout equal separate training, one image at a time', async () => {
  const { network } = await loadFrozenNetwork('alexnet', { seed: 1 });
  const from = network.modelInfo.dropouts[0].block;
  const to = getHeadBlockIndex(network.modelInfo);
  const values = sampleRectifiedNormal(48 * 4096, 'fc6');
  const mixtures = [
    { name: 'STD', conditions: ['STD'], mix: 0 },
    { name: 'HS', conditions: ['HS'], mix: 0 },
    { name: 'HS-50', conditions: ['STD', 'HS'], mix: 0.5 },
  ];
  const parameters = {
    ...SETTINGS,
    ...DESIGN,
    network: 'alexnet',
    run: 2,
    entry: from,
    conditions: ['STD', 'HS'],
    mixtures,
  };
  const inputs = { values: [values], weights: { seed: 1 } };
  await trainWithDropout(parameters, inputs, ignoreProgress);
  const tensorCount = tf.memory().numTensors;
  const heads = await trainWithDropout(parameters, inputs, ignoreProgress);
  expect(tf.memory().numTensors).toBe(tensorCount);
  for (const { name, mix } of mixtures) {
    const plan = planHeadRun({ ...DESIGN, mix }, 2, 4096);
    const expectedHead = await trainReferenceSgd(plan, heads[name].bestEpoch, (rows, epoch) => {
      const noise = createSeededRandom(1, 'dropout', 2, epoch);
      const dropoutMasks = [0, 1].map(() => noise.sampleDropoutMask(rows.length * 4096, 0.5));
      const getRowTensor = (matrix, row) => tf.tensor(getMatrixRow(matrix, row, 4096), [1, 4096]);
      return Promise.all(
        rows.map((row, index) =>
          computeTensorValues(() =>
            network.run(
              { values: getRowTensor(values, name === 'HS' ? row + 24 : row), from },
              { to, masks: dropoutMasks.map((mask) => getRowTensor(mask, index)) },
            ),
          ),
        ),
      );
    });
    expect(
      computeRelativeError(computeWeightChange(heads[name].head, plan), computeWeightChange(expectedHead, plan)),
    ).toBeLessThan(1e-3);
  }
});
