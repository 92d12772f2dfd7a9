import { chunk, range } from 'es-toolkit';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { tf, computeTensorValues } from '../../src/main/engine/tensorflow.ts';
import { Network } from '../../src/main/networks/network.ts';
import { getFirstTrainedBlockIndex, inferModelInfo } from '../../src/main/networks/model-info.ts';
import { augmentImages } from '../../src/main/networks/training/augment.ts';
import { balanceClasses, prefetchBatches } from '../../src/main/networks/training/batches.ts';
import { CheckpointManager } from '../../src/main/networks/training/checkpoints.ts';
import { evaluateNetwork, fitNetwork } from '../../src/main/networks/training/fit.ts';
import { interleaveByKeys, createValidationSplitByIdentity } from '../../src/main/networks/training/splits.ts';
import { countOccurrences } from '../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { createSeededModel } from '../helpers/models.ts';
import { computeRelativeError, PROPERTY_TEST_OPTIONS } from '../helpers/numbers.ts';
import { expectFlatTensorCount } from '../helpers/network-checks.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

const SETTINGS = {
  optimiser: 'adam',
  learningRate: 3e-3,
  bodyLearningRate: 3e-3,
  momentum: 0.9,
  weightDecay: 1e-4,
  from: 0,
  frozenDropout: false,
  augment: [],
  balance: false,
  bestBy: 'loss',
  epochs: 4,
  patience: 100,
  batchSize: 8,
};

/**
 * Creates a run on noise images in which the class brightens one channel. With `signal` 0, only the noise can be
 * learned.
 */
function createRun(name: string, imageCount: number, signal: number) {
  const model = createSeededModel(name);
  const labels = range(imageCount).map((row) => row % 3);
  const loadImage = async (row: number) => {
    const random = createSeededRandom('picture', row);
    return Uint8Array.from(
      { length: 3 * model.modelInfo.shapes[0][0] ** 2 },
      (_, index) => random.below(200) + signal * Number(index % 3 === labels[row]),
    );
  };
  const trainingRows = range(imageCount).slice(imageCount / 4);
  const validationRows = range(imageCount / 4);
  return {
    base: Network.create(model),
    initial: model.parameters,
    examples: { labels, from: 0, load: loadImage },
    trainingRows,
    validationRows,
    seed: [1],
  };
}

test('training learns a synthetic cue, stops early, and returns the best epoch’s weights', async () => {
  expect((await fitNetwork(createRun('demo-net', 96, 40), { ...SETTINGS, epochs: 12 })).validationAccuracy.at(-1)).toBe(
    1,
  );

  const run = createRun('demo-net', 48, 0);
  const { validationLoss, bestEpoch, parameters } = await fitNetwork(run, { ...SETTINGS, epochs: 200, patience: 3 });
  expect(validationLoss).toHaveLength(bestEpoch + 3);
  expect(validationLoss[bestEpoch - 1]).toBe(Math.min(...validationLoss));
  const bestNetwork = Network.create({ modelInfo: run.base.modelInfo, parameters: (name) => parameters[name] });
  expect((await evaluateNetwork(bestNetwork, run.examples, run.validationRows))[0]).toBeCloseTo(
    validationLoss[bestEpoch - 1],
    5,
  );

  const byAccuracy = await fitNetwork(run, { ...SETTINGS, epochs: 8, bestBy: 'accuracy' });
  expect(byAccuracy.validationAccuracy[byAccuracy.bestEpoch - 1]).toBe(Math.max(...byAccuracy.validationAccuracy));
});

test.each([
  ['demo-net', 'sgd', 48],
  ['mobilenetv3-small', 'adam', 16],
])(
  '%s with %s, interrupted in the middle of an epoch, resumes to the same result',
  async (name, optimiser, imageCount) => {
    const settings = {
      ...SETTINGS,
      optimiser,
      augment: ['crop', 'flip'],
      balance: true,
      epochs: 3,
      batchSize: 4,
      bodyLearningRate: 1e-4,
    };
    const uninterrupted = await fitNetwork(createRun(name, imageCount, 20), settings);
    const checkpoints = Object.assign(new CheckpointManager(lab.path(name)), { isDue: () => true });
    const interruptTraining = (epochs: number) => {
      if (epochs > 1.4) throw new Error('stopped');
    };
    await expect(
      fitNetwork({ ...createRun(name, imageCount, 20), checkpoints, observe: interruptTraining }, settings),
    ).rejects.toThrow('stopped');
    const reportedEpochs = [];
    const resumed = await fitNetwork(
      { ...createRun(name, imageCount, 20), checkpoints, observe: (epochs) => reportedEpochs.push(epochs) },
      settings,
    );
    expect(reportedEpochs[0]).toBeGreaterThan(1.4);
    expect(resumed).toEqual(uninterrupted);
  },
);

test('only the selected part is trained, and frozen dropout changes the head’s input', async () => {
  const listTrainedParts = (name, part) => {
    const modelInfo = inferModelInfo(name);
    const trained = [...modelInfo.parameters].filter(
      ([, { block }]) => block >= getFirstTrainedBlockIndex(modelInfo, part),
    );
    return [...new Set(trained.map(([parameter]) => parameter.split('.')[0]))];
  };
  expect(listTrainedParts('resnet50', 'head')).toEqual(['fc']);
  expect(listTrainedParts('resnet50', 'last-stage')).toEqual(['layer4', 'fc']);
  expect(listTrainedParts('alexnet', 'last-stage')).toEqual(['conv5', 'fc6', 'fc7', 'fc8']);

  const run = createRun('mobilenetv3-small', 16, 20);
  const settings = { ...SETTINGS, epochs: 1, from: getFirstTrainedBlockIndex(run.base.modelInfo, 'head') };
  const withoutDropout = await fitNetwork(run, settings);
  const withDropout = await fitNetwork(run, { ...settings, frozenDropout: true });
  expect(Object.keys(withoutDropout.parameters)).toEqual(['classifier.3.weight', 'classifier.3.bias']);
  expect(withDropout.trainingLoss).not.toEqual(withoutDropout.trainingLoss);
});

test('a non-finite loss and a batch that exceeds memory both fail with advice', async () => {
  const tensorCount = tf.memory().numTensors;
  const run = createRun('demo-net', 48, 40);
  await expect(fitNetwork(run, { ...SETTINGS, optimiser: 'sgd', bodyLearningRate: 1e9 })).rejects.toThrow(
    /epoch 1.*Lower the learning rate/,
  );
  expect(tf.memory().numTensors).toBe(tensorCount);
  await expect(fitNetwork(createRun('vgg16', 400_000, 0), { ...SETTINGS, batchSize: 300_000 })).rejects.toThrow(
    /VGG16 on 300000 images.*Set "batchSize" to \d+ or less/,
  );
});

test('the tensor count is constant over 8 steps of ResNet-18', () => expectFlatTensorCount(8));

describe('network inputs', () => {
  test('a crop is a square of at least 80% of the image size, and half of the images are mirrored', async () => {
    const imageSize = 11;
    const coordinates = Float32Array.from({ length: imageSize * imageSize * 2 }, (_, index) =>
      index % 2 ? Math.floor(index / 2 / imageSize) : (index / 2) % imageSize,
    );
    const images = tf.tensor(coordinates, [1, imageSize, imageSize, 2]).tile([400, 1, 1, 1]);
    const spans = chunk(
      [...(await computeTensorValues(() => augmentImages(images, ['crop', 'flip'], createSeededRandom(1))))],
      coordinates.length,
    ).map((image) => [image.at(-2) - image[0], image.at(-1) - image[1]].map((span) => span / (imageSize - 1)));
    for (const [spanX, spanY] of spans) expect(Math.abs(spanX)).toBeCloseTo(spanY, 4);
    const sizes = spans.map(([, spanY]) => spanY);
    expect([Math.min(...sizes), Math.max(...sizes)].map((size) => size.toFixed(2))).toEqual(['0.80', '1.00']);
    expect(spans.filter(([spanX]) => spanX < 0).length / 400).toBeCloseTo(0.5, 1);
    expect(
      computeRelativeError(
        await computeTensorValues(() => augmentImages(images, ['flip'], createSeededRandom(2)).sum(2)),
        images.sum(2).dataSync(),
      ),
    ).toBe(0);
  });

  test('dropout drops at its rate and keeps the mean', () => {
    const mask = createSeededRandom(1).sampleDropoutMask(100_000, 0.2);
    expect(new Set(mask)).toEqual(new Set([0, 1.25]));
    expect(mask.filter((value) => value === 0).length / mask.length).toBeCloseTo(0.2, 2);
  });

  test('balancing samples every class equally often', () => {
    const labels = range(100).map((row) => Number(row >= 90));
    const rows = balanceClasses(range(100), labels, createSeededRandom(1));
    expect([...countOccurrences(rows.map((row) => labels[row])).values()]).toEqual([50, 50]);
    expect(new Set(rows).size).toBe(60);
  });

  test('at most two batches are prefetched', async () => {
    const requestedRows = [];
    for await (const [[row], [loaded]] of prefetchBatches(
      chunk(range(9), 1),
      async (requestedRow) => requestedRows.push(requestedRow) - 1,
    ))
      expect([loaded, requestedRows.length]).toEqual([row, Math.min(9, row + 3)]);
  });

  test('no identity is in both splits, and every class is still trained', () => {
    const images = fc.array(fc.tuple(fc.nat(3), fc.nat(12)), { minLength: 4, maxLength: 80 });
    const checkSplit = (pairs: number[][], seed: number) => {
      const [labels, identities] = [0, 1].map((part) => pairs.map((pair) => pair[part]));
      const validationFlags = createValidationSplitByIdentity(labels, identities, 0.3, createSeededRandom(seed));
      const getSplitValues = (values: number[], isValidation: boolean) =>
        new Set(values.filter((_, image) => validationFlags[image] === isValidation));
      expect(getSplitValues(identities, true).intersection(getSplitValues(identities, false)).size).toBe(0);
      expect(getSplitValues(labels, false)).toEqual(new Set(labels));
    };
    fc.assert(fc.property(images, fc.nat(), checkSplit), PROPERTY_TEST_OPTIONS);
    const identityIds = range(200).map((image) => image >> 1);
    expect(
      createValidationSplitByIdentity(
        range(200).map((image) => image % 2),
        identityIds,
        0.3,
        createSeededRandom(1),
      ).filter(Boolean),
    ).toHaveLength(60);
  });

  test('a stratified sample takes from every category and identity in turn', () => {
    const items = [
      ...range(50).map(() => ['a', 'often']),
      ...range(9).map((index) => ['a', index]),
      ...range(30).map((index) => ['b', index % 3]),
    ];
    const sample = interleaveByKeys(items, [([category]) => category, ([, identity]) => identity]).slice(0, 24);
    const counts = countOccurrences(sample.map(String));
    expect([counts.get('a,often'), counts.get('a,8'), counts.get('b,0'), counts.get('b,2')]).toEqual([3, 1, 4, 4]);
  });
});
