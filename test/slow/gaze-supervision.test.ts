// Gaze-supervised training with all its controls, the metrics, and a leaderboard of its networks.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import { computeErrorConsistency } from '../../src/main/metrics/error-consistency.ts';
import { computeMean, TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { createSeededModel } from '../helpers/models.ts';
import { SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';
import {
  expectMetricsToMatchSimilarity,
  importStudyWithResponses,
  isResponseCorrect,
} from '../helpers/supervised-study.ts';
import { SOFTWARE_VULKAN } from '../helpers/vulkan.ts';

const lab = new TestWorkspace();
let study: Awaited<ReturnType<typeof importStudyWithResponses>>;
beforeAll(async () => void (study = await importStudyWithResponses(lab)));
afterAll(() => lab.remove());

const SUPERVISED = {
  ...SMALL_STUDY_OPTIONS,
  runs: 2,
  epochs: 25,
  patience: 25,
  conditions: ['STD', 'HS', 'gaze-supervised', 'controls'],
  gazeWeights: [1, 10],
  sweepRuns: 1,
  gazeBatchSize: 5,
  trainable: 'all',
  windows: 4,
  checkImages: 4,
};
const runSupervisedStudy = (project: string, changes = {}) =>
  lab.run('run', project, 'guided-focus', ...toOptionArgs({ ...SUPERVISED, ...changes }));

describe('a study with gaze supervision and all the controls', () => {
  const readTable = (file: string) => lab.csv('out', 'guided-focus', file);
  const getScore = (name: string, metric: string) =>
    readTable('metrics.csv').find((row) => row.name === name && row.metric === metric && row.from_ms === null);
  beforeAll(async () => {
    await runSupervisedStudy('p.likeness');
    await lab.run('export', 'p.likeness', 'out');
  });

  test('learns to predict gaze, and its controls do not', () => {
    expect(getScore('gaze-supervised', 'cc').score).toBeGreaterThan(getScore('Centre bias', 'cc').score);
    for (const control of ['gaze-zero', 'gaze-other', 'gaze-centre'])
      expect(getScore('gaze-supervised', 'partial-r').score, control).toBeGreaterThan(
        getScore(control, 'partial-r').score + 0.15,
      );
  });

  test('the metrics agree with the study’s similarity, centre-bias baseline and noise ceiling', () => {
    expectMetricsToMatchSimilarity(readTable);
    expect(readTable('metrics.csv')).toHaveLength((9 + 4) * 9 * (1 + 4));
  });

  test('the controls blur the same area as the spotlight, and the report describes the methods', () => {
    const rowsByCondition = Object.groupBy(readTable('manipulations.csv'), ({ condition }) => condition);
    expect(Object.keys(rowsByCondition)).toEqual(['HS', 'HS-moved', 'HS-other', 'HS-centre']);
    expect(readTable('sweep.csv').map(({ weight }) => weight)).toEqual([0, 1, 10]);
    const report = readFileSync(lab.path('out/guided-focus/report.html'), 'utf8');
    for (const text of [
      'on the validation images',
      'In the control HS-other',
      'With the centre partialled out, gaze-supervised was',
      'cluster-mass',
    ])
      expect(report).toContain(text);
    expect(report).not.toMatch(/[ >](NaN|undefined)/);
    expect(readdirSync(lab.path('out/guided-focus/figures'))).toEqual(
      expect.arrayContaining([
        'sweep.png',
        'metrics.svg',
        'metrics-over-time.svg',
        'deletion.svg',
        'error-consistency.svg',
      ]),
    );
  });

  test('error consistency is the mean kappa over participant and run pairs', () => {
    const runs = Object.values(
      Object.groupBy(
        readTable('details/scores.csv').filter(({ condition }) => condition === 'STD'),
        ({ run }) => run,
      ),
    );
    const kappas = runs.flatMap((rows) =>
      [1, 2, 3].map(
        (participant) =>
          computeErrorConsistency(
            rows.map(({ correct }) => correct),
            rows.map(({ image }) => Number(isResponseCorrect(participant, image))),
          ).kappa,
      ),
    );
    const kappaByName = Object.fromEntries(readTable('error-consistency.csv').map(({ name, kappa }) => [name, kappa]));
    expect(kappaByName.STD).toBeCloseTo(computeMean(kappas), 10);
    expect(kappaByName['all images']).toBeCloseTo((0.8 - 0.58) / (1 - 0.58), 10);
  });

  test('different gaze on the test images changes their scores, but not training or model selection', async () => {
    const testImages = new Set(
      readTable('details/images.csv').flatMap(({ image, split }) => (split === 'test' ? image : [])),
    );
    const project = lab.copy('p.likeness', 'more.likeness');
    await lab.run(
      'import',
      'gaze',
      project,
      study.observer(
        's5',
        study.stimuli.filter(({ path }) => testImages.has(path)),
      ),
    );
    await runSupervisedStudy(project);
    await lab.run('export', project, 'more');
    const readTrainingSteps = (directory: string) =>
      lab
        .csv(directory, 'guided-focus/details/provenance.csv')
        .filter(({ step }) => /train|curves|sweep|explain/.test(step));
    expect(readTrainingSteps('more')).toEqual(readTrainingSteps('out'));
    expect(readTrainingSteps('out').length).toBeGreaterThan(36);
    expect(lab.csv('more/guided-focus/metrics.csv')).not.toEqual(readTable('metrics.csv'));

    await runSupervisedStudy(project, { conditions: 'STD' });
    await lab.run('export', project, 'more');
    expect(
      ['metrics.csv', 'sweep.csv', 'figures/sweep.svg'].filter((file) =>
        existsSync(lab.path('more/guided-focus', file)),
      ),
    ).toEqual([]);
  });

  test('its networks enter a leaderboard, which scores no network on its training images', async () => {
    for (const condition of ['gaze-supervised', 'gaze-zero'])
      await lab.run('weights', 'export', 'p.likeness', `${condition}.safetensors`, '--condition', condition);
    const networks = [
      { network: 'demo-net', weights: 'gaze-zero.safetensors', name: '=1+1' },
      { network: 'demo-net', weights: 'gaze-supervised.safetensors', name: 'guided' },
    ];
    const project = lab.copy('p.likeness', 'board.likeness');
    const { stdout, stderr } = await lab.run(
      'run',
      project,
      'leaderboard',
      ...toOptionArgs({
        networks,
        saliency: ['grad-cam', 'cam', 'occlusion'],
        layers: ['usual', 'stage5'],
        windows: 2,
        checkImages: 3,
      }),
    );
    expect(stderr).toContain('15 images left out for every entry');
    expect(stdout).toMatch(/guided, .* ranks first/);
    await lab.run('export', project, 'board');
    const leaderboard = lab.csv('board/leaderboard/leaderboard.csv');
    expect(leaderboard.filter(({ network }) => network)).toHaveLength(2 * (1 + 1 + 2));
    expect(Math.max(...leaderboard.map(({ n_images }) => n_images))).toBeLessThanOrEqual(15);
    const ranked = leaderboard.filter(({ rank }) => rank);
    expect(ranked.map(({ share: normalisedScore }) => normalisedScore)).toEqual(
      ranked.map(({ share: normalisedScore }) => normalisedScore).sort((a, b) => b - a),
    );

    const studyScores = readTable('details/scores.csv').filter(
      ({ condition, run, empty_map }) => condition === 'gaze-supervised' && run === 1 && !empty_map,
    );
    const leaderboardScores = lab
      .csv('board/leaderboard/similarity.csv')
      .filter(({ name, pearson_r }) => name.startsWith('guided, Grad-CAM') && pearson_r !== null);
    expect(leaderboardScores.map(({ image, pearson_r }) => [image, pearson_r])).toEqual(
      studyScores.map(({ image, pearson_r }) => [image, expect.closeTo(pearson_r, 3)]),
    );
    expect((await lab.run('run', project, 'board/leaderboard/study.yaml')).stdout).toContain('Nothing to compute');
  });
});

test('WebGPU matches the CPU’s gaze loss and leaderboard', async () => {
  const gpuLab = Object.assign(Object.create(lab), { env: { ...lab.env, ...SOFTWARE_VULKAN } });
  await saveModel(lab.path('seeded.safetensors'), createSeededModel('demo-net'));
  const results = [];
  for (const device of ['cpu', 'webgpu']) {
    const project = lab.copy('gaze.likeness', `${device}.likeness`);
    const sharedOptions = { device, network: 'demo-net', weights: 'seeded.safetensors', windows: 1 };
    const training = {
      conditions: 'gaze-supervised',
      runs: 1,
      epochs: 2,
      gazeWeight: 3,
      gazeViews: 2,
      gazeLearningRate: 1e-5,
      metrics: false,
    };
    await gpuLab.run('run', project, 'guided-focus', ...toOptionArgs({ ...sharedOptions, ...training }));
    await gpuLab.run(
      'run',
      project,
      'leaderboard',
      ...toOptionArgs({
        ...sharedOptions,
        classes: { cat: '0-1', car: '2-4', flower: 5 },
        saliency: 'layer-cam',
        checkImages: 2,
      }),
    );
    await gpuLab.run('export', project, device);
    const losses = lab.csv(device, 'guided-focus/details/training.csv').map(({ training_loss }) => training_loss);
    results.push([...losses, lab.csv(device, 'leaderboard/leaderboard.csv').find(({ rank }) => rank).score]);
  }
  expect(results[1]).toEqual(results[0].map((value) => expect.closeTo(value, 2)));
});
