// slow/mixed-sizes.test.ts runs the other networks, conditions and options on these images.
import { readFileSync } from 'node:fs';
import { afterAll, expect, test, vi } from 'vitest';
import { decodeSafetensors } from '../../src/main/io/safetensors.ts';
import { argmax } from '../../src/main/statistics/descriptive.ts';
import { DISC_RADIUS, openMixedSizeProject } from '../helpers/mixed-sizes.ts';
import { computeMean, TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
afterAll(() => workspace.remove());

test('a guided-focus study on mixed sizes learns and locates a disc outside the central square', async () => {
  await using project = await openMixedSizeProject(workspace, 8);
  const { manifest, tables, methodsText, violations, testImages, loadFirstRunMaps } = await project.runStudy({
    network: 'demo-net',
    trainable: 'all',
    conditions: ['STD', 'gaze-supervised'],
    runs: 1,
    ratios: [],
    optimiser: 'adam',
    learningRate: 0.01,
    bodyLearningRate: 0.003,
    epochs: 8,
    batchSize: 4,
    augment: ['crop', 'flip'],
    gazeWeight: 3,
    gazeViews: 2,
    gazeBatchSize: 4,
    gazeLearningRate: 0.003,
    metrics: false,
  });
  expect(violations).toEqual([]);
  const computeColumnMean = (file: string, column: string, condition: string) =>
    computeMean(tables[file].filter((row) => row.condition === condition).map((row) => row[column]));
  for (const condition of ['STD', 'gaze-supervised'])
    expect(computeColumnMean('accuracy.csv', 'accuracy', condition), condition).toBeGreaterThan(0.9);
  expect(computeColumnMean('similarity.csv', 'pearson_r', 'gaze-supervised')).toBeGreaterThan(0.8);

  const maps = loadFirstRunMaps('gaze-supervised');
  expect(maps.map(({ width, height }) => ({ width, height }))).toEqual(manifest.geometry.mapSizes);
  for (const [index, { values, width, height }] of maps.entries()) {
    const image = testImages[index];
    expect([width, height]).toEqual([image.width / 10, image.height / 10]);
    const [x, y] = [argmax(values) % width, Math.floor(argmax(values) / width)].map((cell) => 10 * (cell + 0.5));
    expect(Math.hypot(x - image.x, y - image.y), image.path).toBeLessThan(DISC_RADIUS);
  }

  expect(methodsText).toContain('to 64 px on its shorter side (from 64 × 128 to 192 × 64 px)');
  expect(methodsText).toContain('centred on a canvas of 192 × 128 px');
  expect(methodsText).not.toContain('central square');
  const file = workspace.path('run.safetensors');
  await project.done(project.api.weights.exportRun({ study: 'guided-focus', variant: 'STD', run: 1, file }));
  expect(decodeSafetensors(readFileSync(file)).metadata.fit).toBe('whole');
});
