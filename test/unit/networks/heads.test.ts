import { describe, expect, test } from 'vitest';
import { tf } from '../../../src/main/engine/tensorflow.ts';
import { trainHeads } from '../../../src/main/networks/training/train-heads.ts';
import { splitRunRows } from '../../../src/main/steps/training/run-rows.ts';
import train from '../../../src/main/steps/training/train.ts';
import expected from '../../reference/oracles/expected.json';
import { createTestTrainingData, ORACLE_TRAINING_SETTINGS } from '../../reference/oracles/inputs.ts';
import { computeRelativeError } from '../../helpers/numbers.ts';

describe('batched training of heads', () => {
  test('each run of a batch matches PyTorch’s SGD, early stopping and best epoch', async () => {
    const { examples, plans } = createTestTrainingData();
    const tensorCount = tf.memory().numTensors;
    const runs = await trainHeads(examples, plans, ORACLE_TRAINING_SETTINGS, () => undefined);
    expect(new Set(expected.training.map(({ bestEpoch }) => bestEpoch)).size).toBeGreaterThan(1);
    expected.training.forEach((reference, run) => {
      expect(runs[run].bestEpoch).toBe(reference.bestEpoch);
      for (const field of ['trainingLoss', 'validationLoss', 'head'])
        expect(computeRelativeError(runs[run][field], reference[field])).toBeLessThan(1e-5);
    });
    expect(tf.memory().numTensors).toBe(tensorCount);
  });

  const { features, labels, classes: classCount } = createTestTrainingData().examples;
  const trainRuns = (changes: object, otherFeatures = []) =>
    train(
      {
        ...ORACLE_TRAINING_SETTINGS,
        labels,
        classes: classCount,
        runs: [1, 2],
        seed: 1,
        validationShare: 0.3,
        mix: 0,
        ...changes,
      },
      { features: [features], otherFeatures },
      () => undefined,
    );

  test('a run depends on its number and the seed, not on the other runs of its batch', async () => {
    const [first, second] = await trainRuns({});
    const [separate] = await trainRuns({ runs: [2] });
    const [reseeded] = await trainRuns({ seed: 2 });
    expect(computeRelativeError(separate.head, second.head)).toBeLessThan(1e-5);
    expect(computeRelativeError(first.head, second.head)).toBeGreaterThan(0.1);
    expect(computeRelativeError(first.head, reseeded.head)).toBeGreaterThan(0.1);
  });

  test('batched runs equal separate runs when groups of duplicates make their training sets unequal in size', async () => {
    const identities = labels.map((_, row) => Math.floor(Math.sqrt(3 * row)));
    const runs = [1, 2, 3, 4];
    const design = { labels, classes: classCount, identities, seed: 1, validationShare: 0.3, mix: 0 };
    expect(new Set(runs.map((run) => splitRunRows(design, run).trainingRows.length)).size).toBeGreaterThan(1);
    const batched = await trainRuns({ identities, runs });
    for (const run of runs) {
      const [separate] = await trainRuns({ identities, runs: [run] });
      expect(computeRelativeError(batched[run - 1].head, separate.head)).toBeLessThan(1e-5);
    }
  });

  test('a mixture takes its fraction of the images from the other condition', async () => {
    const computeMinLoss = async (mix: number, otherFeatures: Float32Array) =>
      Math.min(...(await trainRuns({ mix }, [otherFeatures]))[0].trainingLoss);
    const unmixedLoss = Math.min(...(await trainRuns({}))[0].trainingLoss);
    expect(await computeMinLoss(0.5, features)).toBeCloseTo(unmixedLoss, 5);
    // Features of zeros carry no information, so each such image has a loss of about log 3.
    expect(await computeMinLoss(0.9, new Float32Array(features.length))).toBeGreaterThan(0.9);
  });

  test('a non-finite loss throws an error that advises a lower learning rate', async () => {
    await expect(trainRuns({ learningRate: 1e30 })).rejects.toThrow(/Lower the learning rate/);
  });
});
