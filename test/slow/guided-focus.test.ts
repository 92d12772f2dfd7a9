// The guided-focus recipe with the real networks, and its options that take several studies to check.
import { existsSync, rmSync } from 'node:fs';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { REVISION, startHub } from '../helpers/hub.ts';
import { StudyWorkspace } from '../helpers/study-workspace.ts';

const lab = new StudyWorkspace();

test.each(['alexnet', 'alexnet-torchvision', 'resnet18'])('%s runs through the complete recipe', async (network) => {
  const project = lab.copyProject(network);
  const { csv } = await lab.runAndExport(project, { network, conditions: ['HS'], learningRate: 1e-6 });
  const rows = csv('similarity.csv');
  expect(rows.filter(({ name, pearson_r }) => name === network && Math.abs(pearson_r) > 0).length).toBeGreaterThan(7);
});

test('a second rater’s masks are averaged in, compared and exported, and only the regions are recomputed', async () => {
  const project = lab.copyProject('raters');
  const before = await lab.runAndExport(project);
  const getAreas = ({ csv }) =>
    csv('details/regions.csv')
      .filter(({ observer, from_ms }) => observer === 'human' && from_ms === null)
      .map(({ area }) => area);
  const singleRaterAreas = getAreas(before);
  const provenance = before.csv('details/provenance.csv');
  for (const { path, scene } of lab.files.stimuli.filter((shown) => shown.scene.animate)) {
    // This mask has half the area of the first rater's.
    const { x, y, radius } = scene.focus;
    const svg = `<svg width="400" height="400" viewBox="0 0 100 100"><circle cx="${x}" cy="${y}" r="${radius / Math.SQRT2}" fill="#fff"/></svg>`;
    lab.write(`second/Face@Bo/${path}`, await sharp(Buffer.from(svg)).png().toBuffer());
  }
  expect((await lab.run('import', 'regions', project, 'second')).stdout).toContain('Imported 10 region masks');
  await lab.run('export', project, `${project}.out`);
  expect(['report.html', 'figures/figure-4-face-index.svg'].map((file) => existsSync(before.path(file)))).toEqual([
    false,
    false,
  ]);

  const after = await lab.runAndExport(project);
  getAreas(after).forEach((area, image) => expect(area / singleRaterAreas[image]).toBeCloseTo(0.75, 1));
  const recomputedSteps = after
    .csv('details/provenance.csv')
    .filter(({ key }) => !provenance.some((earlier) => earlier.key === key));
  expect(recomputedSteps.map(({ step }) => step)).toEqual(['region-indices']);
  const agreement = lab.csv(`${project}.out`, 'region-masks', 'agreement.csv');
  expect(agreement.map(({ region, rater_2, dice }) => [region, rater_2, dice])).toEqual(
    Array(10).fill(['face', 'Bo', expect.closeTo(2 / 3, 1)]),
  );

  await lab.run('import', 'stimuli', 'copy.likeness', lab.files.images, '--regions', `${project}.out/region-masks`);
  await lab.run('export', 'copy.likeness', 'copy.out');
  expect(lab.csv('copy.out', 'region-masks', 'agreement.csv')).toEqual(agreement);
});

test('similarity can be that of the mean map, and smoothing can be given in degrees', async () => {
  const computeSimilarities = async (name: string, changes: object) =>
    (await lab.runAndExport(lab.copyProject(name), { conditions: 'STD', ...changes }))
      .csv('similarity.csv')
      .map(({ pearson_r }) => pearson_r);
  const singleRunSimilarities = await computeSimilarities('one', { runs: 1, gazeSigma: 22.7 });
  expect(
    await computeSimilarities('mean-of-one', {
      runs: 1,
      similarityOf: 'mean-map',
      gazeSigmaDegrees: 1,
      imageDegrees: 10,
    }),
  ).toEqual(singleRunSimilarities);
  expect(await computeSimilarities('mean', { similarityOf: 'mean-map' })).not.toEqual(
    await computeSimilarities('runs', {}),
  );
  expect(
    lab.csv('mean.likeness.out/guided-focus/estimates.csv').find(({ measure }) => measure === 'similarity').ci_low,
  ).toBeTypeOf('number');
  expect(await lab.fail('run', 'one.likeness', 'guided-focus', '--option', 'gazeSigmaDegrees=1')).toContain(
    'needs "imageDegrees"',
  );
});

test('with dropout in the frozen layers, a curve’s endpoints still equal the unmixed conditions', async () => {
  const changes = {
    network: 'alexnet-torchvision',
    conditions: ['STD', 'HS'],
    runs: 2,
    ratios: [0, 0.5, 1],
    ratioRuns: 2,
    epochs: 2,
    learningRate: 1e-4,
  };
  const computeLosses = async (frozenDropout: boolean) => {
    const rows = (
      await lab.runAndExport(lab.copyProject(`dropout-${frozenDropout}`), { ...changes, frozenDropout })
    ).csv('details/training.csv');
    return Object.groupBy(rows, ({ condition }) => condition);
  };
  const withDropout = await computeLosses(true);
  const withoutDropout = await computeLosses(false);
  const getValidationLosses = (rows) => rows.map(({ validation_loss }) => validation_loss);
  expect([getValidationLosses(withDropout['HS-0']), getValidationLosses(withDropout['HS-100'])]).toEqual([
    getValidationLosses(withDropout.STD),
    getValidationLosses(withDropout.HS),
  ]);
  for (const other of [withDropout.HS, withDropout['HS-50'], withoutDropout.STD])
    expect(getValidationLosses(withDropout.STD)).not.toEqual(getValidationLosses(other));
});

test('weights come from a hub once, or from a file, and a finished study needs neither', async () => {
  using hub = await startHub(lab);
  const project = lab.copyProject('weights');
  expect(await lab.countComputedSteps(project, { weights: 'lab/small' })).toBeGreaterThan(0);
  lab.write('mine.safetensors', hub.file);
  expect(await lab.countComputedSteps(project, { weights: 'mine.safetensors', name: 'from a file' })).toBe(0);
  rmSync(lab.path('home/weights'), { recursive: true });
  expect(await lab.countComputedSteps(project, { weights: 'lab/small' })).toBe(0);
  expect(hub.requests.filter((request) => request.includes('/resolve/'))).toEqual([
    `GET /lab/small/resolve/${REVISION}/model.safetensors`,
  ]);

  expect(await lab.fail(...lab.getRunArgs(project, { weights: 'lab/absent' }))).toMatch(
    /lab\/absent could not be downloaded.*404/,
  );
  expect(await lab.fail(...lab.getRunArgs(project, { network: 'resnet18', weights: null }))).toContain(
    'checksum is not the expected one',
  );
  expect(await lab.fail(...lab.getRunArgs(project, { network: 'resnet18', weights: 'mine.safetensors' }))).toContain(
    'mine.safetensors: these weights are not for ResNet-18',
  );
  // None of those failures removed the finished study.
  expect((await lab.run('export', project, 'kept')).stdout).toContain('the study "guided-focus"');
});
