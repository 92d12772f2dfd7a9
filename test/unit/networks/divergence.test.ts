// A run whose loss diverges fails its study. All the data are simulated.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { assertNotDiverged } from '../../../src/main/networks/training/divergence.ts';
import { openInProcessCore } from '../../helpers/in-process-core.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';
import { SMALL_STUDY_OPTIONS, writeSmallStudy } from '../../helpers/small-study.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
afterAll(() => workspace.remove());

describe('the divergence criterion', () => {
  const checkCurves = (trainingLoss: number[], validationLoss: number[], criteria = {}) =>
    assertNotDiverged(
      { trainingLoss, validationLoss, validationAccuracy: [], bestEpoch: 1 },
      { classCount: 2, initialLoss: 0.7, trainsBackbone: false, learningRates: { learningRate: 13 }, ...criteria },
    );
  const BACKBONE = { trainsBackbone: true };

  test.each([
    ['overfitting', [0.5, 0.1, 0.001], [0.7, 5, 90], {}],
    ['a high initial loss', [60, 55, 40], [70, 60, 50], { initialLoss: 54 }],
    ['lagging batch norms', [0.8, 0.7, 0.5], [120, 111, 47], BACKBONE],
    ['an overshoot of the first updates', [1.6, 5.8], [5.2, 0.6], BACKBONE],
    ['a spike that the run recovers from', [30, 0.6, 0.2], [20, 0.65, 0.3], BACKBONE],
    ['a large gaze weight', [4400, 4300], [900, 800], { ...BACKBONE, initialLoss: 3900, maxAuxiliaryLoss: 8006 }],
  ])('accepts %s', (_, trainingLoss, validationLoss, criteria) => {
    expect(() => checkCurves(trainingLoss, validationLoss, criteria)).not.toThrow();
  });

  test.each([
    ['an explosion after which the training images are fitted', [98, 3, 0], [125, 20, 10], {}, 1, 98],
    ['an explosion that only the validation loss shows', [0, 0], [40, 45], {}, 1, 40],
    ['an explosion after good epochs', [0.5, 0.2, 80], [0.5, 0.3, 90], BACKBONE, 3, 80],
    ['a collapse to guessing', [0.7, 400, 0.69], [0.7, 0.69, 0.69], BACKBONE, 2, 400],
  ])('rejects %s', (_, trainingLoss, validationLoss, criteria, epoch, peakLoss) => {
    expect(() => checkCurves(trainingLoss, validationLoss, criteria)).toThrow(
      `Training diverged in epoch ${epoch}: the loss rose from 0.7 to ${peakLoss}. Lower the learning rate tenfold or more: "learningRate" is 13.`,
    );
  });
});

describe('a study', () => {
  const GUIDED_FOCUS_OPTIONS = {
    ...SMALL_STUDY_OPTIONS,
    recipe: 'guided-focus',
    conditions: 'STD',
    runs: 1,
    epochs: 3,
    batchSize: 4,
    windows: 1,
  };
  let core: Awaited<ReturnType<typeof openInProcessCore>>;
  beforeAll(async () => {
    const { images, recordings } = await writeSmallStudy(workspace, 6);
    core = await openInProcessCore(workspace.path('p.likeness'));
    await core.done(core.api.stimuli.import({ directory: images }));
    await core.done(core.api.gaze.import({ files: recordings.slice(0, 1) }));
    return () => core.session.close();
  });

  test.each([
    ['heads', { ...GUIDED_FOCUS_OPTIONS, learningRate: 13 }, '"learningRate" is 13'],
    ['one head', { ...GUIDED_FOCUS_OPTIONS, balance: true, learningRate: 13 }, '"learningRate" is 13'],
    [
      'a network',
      { ...GUIDED_FOCUS_OPTIONS, trainable: 'all', optimiser: 'adam', learningRate: 0.5 },
      '"bodyLearningRate" is 0.5',
    ],
    [
      'gaze supervision',
      {
        ...GUIDED_FOCUS_OPTIONS,
        conditions: 'gaze-supervised',
        gazeWeight: 12,
        gazeViews: 1,
        gazeBatchSize: 3,
        learningRate: 5,
        gazeLearningRate: 2,
      },
      '"gazeLearningRate" is 2',
    ],
    [
      'a benchmark',
      {
        recipe: 'human-benchmark',
        network: 'demo-net',
        categories: ['cat', 'car'],
        runs: 1,
        epochs: 3,
        learningRate: 0.5,
      },
      '"learningRate" is 0.5',
    ],
  ])(
    'of %s whose loss explodes but stays finite fails, and names the option',
    async (name, options, expectedMessage) => {
      await expect(core.done(core.api.studies.run({ ...options, name }))).rejects.toThrow(
        new RegExp(`^Training diverged in epoch \\d: the loss rose from .*${expectedMessage}`),
      );
      expect((await core.api.studies.list()).find(({ study }) => study.name === name).finished).toBe(false);
    },
  );

  test('of a head on a random ResNet-18 gets a default learning rate at which it does not diverge', async () => {
    const options = { ...GUIDED_FOCUS_OPTIONS, network: 'resnet18', name: 'random' };
    await core.done(core.api.studies.run(options));
    expect((await core.api.studies.list())[0]).toMatchObject({ finished: true, study: { learningRate: 1e-6 } });
    await expect(core.done(core.api.studies.run({ ...options, learningRate: 0.002 }))).rejects.toThrow('diverged');
  });
});
