import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { loadDuplicateGroups } from '../../src/main/project/repositories/fingerprints.ts';
import { loadStoredImages } from '../../src/main/project/repositories/images.ts';
import { Project } from '../../src/main/project/project.ts';
import { median } from '../../src/main/statistics/descriptive.ts';
import { importOsie, getOsiePaths } from '../helpers/data.ts';
import { computeMean, TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';

const lab = new TestWorkspace();
// The paper's settings and the data set's reference figures are for the central square.
const RUN_ARGS = ['run', 'osie.likeness', 'guided-focus', ...toOptionArgs({ network: 'resnet18', fit: 'crop' })];
const readColumn = (file: string, name: string, condition?: string) =>
  lab
    .csv('out', 'guided-focus', file)
    .filter((row) => row.condition === condition)
    .map((row) => row[name]);

let summary: string;
beforeAll(async () => {
  await importOsie(lab, 'osie.likeness');
  ({ stdout: summary } = await lab.run(...RUN_ARGS));
  await lab.run('export', 'osie.likeness', 'out');
});
afterAll(() => lab.remove());

test('the printed differences in similarity are those of tests.csv, on the same scale', () => {
  const [{ comparison, difference, difference_scale }] = lab.csv('out', 'guided-focus', 'tests.csv');
  expect(summary.replaceAll(/ +/g, ' ')).toContain(
    `Similarity (${difference_scale}) ${comparison} ${difference.toFixed(3)}`,
  );
});

test('everything is imported', async () => {
  expect(await lab.check('osie.likeness')).toMatchObject({ images: 240, participants: 15, trials: 3600, regions: 142 });
});

test('ResNet-18 learns the categories, and every test image has a similarity in every condition', () => {
  expect(computeMean(readColumn('accuracy.csv', 'accuracy', 'STD'))).toBeGreaterThan(0.5);
  for (const condition of ['STD', 'HS', 'AS']) {
    for (const name of ['pearson_r', 'ceiling_r', 'centre_bias_r'])
      expect(readColumn('similarity.csv', name, condition).filter(Number.isFinite)).toHaveLength(120);
  }
});

test('the gaze gives the data set’s reference figures', () => {
  const blurred = readColumn('manipulations.csv', 'blurred_share', 'HS');
  expect(blurred).toHaveLength(240);
  expect(computeMean(blurred)).toBeCloseTo(0.88, 2);
  expect(computeMean(readColumn('details/images.csv', 'split_half_r'))).toBeCloseTo(0.905, 2);
  expect(computeMean(readColumn('details/images.csv', 'centre_bias_r'))).toBeCloseTo(0.453, 2);
  expect(computeMean(readColumn('details/images.csv', 'ceiling_r'))).toBeCloseTo(0.975, 2);
});

test('all 289 runs give the paper’s figures, with no 150 ms marker on reconstructed times', () => {
  expect(lab.csv('out', 'guided-focus', 'accuracy.csv')).toHaveLength(289);
  expect(
    readdirSync(lab.path('out/guided-focus/figures')).filter((name) => /^figure-[2-6].*png$/.test(name)),
  ).toHaveLength(5);
  const overTime = readFileSync(lab.path('out/guided-focus/figures/figure-5-similarity-over-time.svg'), 'utf8');
  expect([overTime.includes('Rebuilt time on image'), overTime.includes('150 ms')]).toEqual([true, false]);
});

test('no two of the photographs are classified as near-duplicates', async () => {
  const project = new Project(lab.path('osie.likeness'), 'read');
  expect(new Set((await loadDuplicateGroups(project, loadStoredImages(project))).values()).size).toBe(240);
  project.close();
});

test('the human face index is near the data set’s reference figures, whose masks were not smoothed', async () => {
  // With only test images and at least one response, the study analyses only humans.
  const files = readColumn('details/images.csv', 'image');
  copyFileSync(lab.path('osie.likeness'), lab.path('all.likeness'));
  const splits = lab.write('all.csv', `file,split\n${files.map((file) => `${file},test\n`).join('')}`);
  await lab.run('import', 'stimuli', 'all.likeness', getOsiePaths().images, '--metadata', splits);
  await lab.run(
    'import',
    'responses',
    'all.likeness',
    lab.write('one.csv', `participant,image,response\nsimulated,${files[0]},animal\n`),
  );
  await lab.run(...RUN_ARGS.with(1, 'all.likeness'));
  await lab.run('export', 'all.likeness', 'all');
  const faces = lab.csv('all/guided-focus/details/regions.csv').filter(({ from_ms }) => from_ms === null);
  expect(faces).toHaveLength(142);
  expect(median(faces.map((face) => face.ratio_of_sums))).toBeCloseTo(0.17, 2);
  expect(Math.abs(median(faces.map((face) => face.ratio_of_means)) / 6.55 - 1)).toBeLessThan(0.05);
});

test('a second run computes nothing', async () => {
  expect((await lab.run(...RUN_ARGS)).stdout).toContain('Nothing to compute');
});
