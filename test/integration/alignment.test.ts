// Tests gaze-supervised training, the metrics and the leaderboard through the command line.
// slow/gaze-supervision.test.ts runs the complete study.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { createSeededModel } from '../helpers/models.ts';
import { SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import { loadStudyTables } from '../helpers/study-tables.ts';
import { expectMetricsToMatchSimilarity, importStudyWithResponses } from '../helpers/supervised-study.ts';

const lab = new TestWorkspace();
let study: Awaited<ReturnType<typeof importStudyWithResponses>>;
beforeAll(async () => void (study = await importStudyWithResponses(lab)));
afterAll(() => lab.remove());

test('a gaze-supervised run learns to predict gaze, and its metrics agree with the study’s similarity', async () => {
  const training = {
    trainable: 'all',
    runs: 1,
    epochs: 20,
    patience: 20,
    gazeBatchSize: 5,
    gazeViews: 2,
    gazeWeight: 10,
  };
  const analysis = { conditions: ['gaze-supervised', 'gaze-zero'], windows: 1, checkImages: 0 };
  await lab.run(
    'run',
    'p.likeness',
    'guided-focus',
    ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, ...training, ...analysis }),
  );
  const tables = loadStudyTables(lab.path('p.likeness'));
  expectMetricsToMatchSimilarity((file) => tables[file]);
  const findScore = (name: string) =>
    tables['metrics.csv'].find((row) => row.name === name && row.metric === 'partial-r' && row.from_ms === null).score;
  expect(findScore('gaze-supervised')).toBeGreaterThan(findScore('gaze-zero') + 0.15);
  const humanConsistency = tables['error-consistency.csv'].find(({ name }) => name === 'all images');
  expect(humanConsistency.kappa).toBeCloseTo((0.8 - 0.58) / (1 - 0.58), 10);
});

describe('a leaderboard', () => {
  const LEADERBOARD = {
    network: 'demo-net',
    weights: 'kinds.safetensors',
    saliency: 'layer-cam',
    windows: 1,
    checkImages: 0,
  };
  const CLASSES = { cat: ['kind 0', 1], car: '2-4', flower: 5 };
  beforeAll(() => saveModel(lab.path('kinds.safetensors'), createSeededModel('demo-net')));

  test('explains the top class where categories have no classes, and gives an accuracy once they have', async () => {
    const project = lab.copy('gaze.likeness', 'kinds.likeness');
    const loadTables = () => loadStudyTables(lab.path(project), 'leaderboard');
    const computeAccuracy = async (changes: object) => {
      const { stderr } = await lab.run('run', project, 'leaderboard', ...toOptionArgs({ ...LEADERBOARD, ...changes }));
      return [stderr.includes('top class is explained'), loadTables()['accuracy.csv'][0].accuracy];
    };
    expect(await computeAccuracy({})).toEqual([true, null]);
    expect(await computeAccuracy({ classes: CLASSES })).toEqual([false, expect.any(Number)]);
    expect(
      loadTables()['details/probabilities.csv'].map(({ p_car, p_cat, p_flower }) => p_car + p_cat + p_flower),
    ).toEqual(Array(30).fill(expect.closeTo(1, 5)));
  });

  test('with responses and no gaze, ranks by error consistency', async () => {
    await lab.run('import', 'stimuli', 'answers.likeness', study.images);
    expect(await lab.fail('run', 'answers.likeness', 'leaderboard', ...toOptionArgs(LEADERBOARD))).toContain(
      'needs gaze on two or more images',
    );
    await lab.run('import', 'responses', 'answers.likeness', 'answers.csv');
    const { stdout } = await lab.run(
      'run',
      'answers.likeness',
      'leaderboard',
      ...toOptionArgs({ ...LEADERBOARD, classes: CLASSES }),
    );
    expect(stdout).toMatch(/by Error consistency.*κ = 0.52/s);
  });

  test('with one participant has scores and no noise ceiling', async () => {
    await lab.run('import', 'stimuli', 'one.likeness', study.images);
    await lab.run('import', 'gaze', 'one.likeness', study.observer('alone', study.stimuli.slice(5)));
    const { stdout, stderr } = await lab.run(
      'run',
      'one.likeness',
      'leaderboard',
      ...toOptionArgs({ ...LEADERBOARD, windows: 3 }),
    );
    expect([stdout.includes('has no noise ceiling'), stderr.includes('5 images left out')]).toEqual([true, true]);
    await lab.run('export', 'one.likeness', 'one');
    expect(lab.csv('one/leaderboard/leaderboard.csv').find(({ rank }) => rank)).toMatchObject({
      share: null,
      score: expect.any(Number),
      n_images: 25,
    });
  });

  test.each([
    [{ layers: 'conv9' }, 'has no layer "conv9"'],
    [{ saliency: 'cam', layers: 'stage2' }, 'There is no CAM'],
    [{ classes: { horse: 3 } }, '"classes" names horse'],
    [{ classes: { ...CLASSES, cat: 10 } }, 'has no class "10"'],
    [{ rankBy: 'error-consistency' }, 'needs responses'],
    [{ network: ['demo-net', 'demo-net'], weights: 'random' }, 'Two rows would be called'],
    [{ network: ['resnet18', 'resnet50'] }, 'for one network only'],
    [{ network: 'resnet18' }, 'not for ResNet-18'],
  ])('%j is rejected', async (changes, message) => {
    expect(
      await lab.fail('run', 'gaze.likeness', 'leaderboard', ...toOptionArgs({ ...LEADERBOARD, ...changes })),
    ).toContain(message);
  });
});
