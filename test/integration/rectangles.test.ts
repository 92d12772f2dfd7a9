// Networks on wide and tall images. slow/rectangles.test.ts has the other networks and devices.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import { logSumExp } from '../../src/main/statistics/descriptive.ts';
import { getMatrixRow } from '../../src/main/utils/arrays.ts';
import { writeCornerGaze } from '../helpers/corner-gaze.ts';
import { drawImage } from '../helpers/image-files.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { createSeededModel } from '../helpers/models.ts';
import { expectRectanglesToMatchPyTorch } from '../helpers/rectangles.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
const weights = workspace.path('net.safetensors');

beforeAll(async () => {
  await writeCornerGaze(workspace, ['A', 'B', 'C']);
  await saveModel(weights, createSeededModel('demo-net'));
});
afterAll(() => workspace.remove());

test('logits, features, input gradients and Grad-CAM equal PyTorch’s on the CPU', () =>
  expectRectanglesToMatchPyTorch('cpu', ['demo-net', 'resnet18']));

test('explain covers the whole image unless the fit is crop, and refuses an aspect ratio above the limit', async () => {
  const options = ['--weights', weights, '--device', 'cpu'];
  const { stdout } = await workspace.run('explain', 'images/wide.png', ...options, '--out', 'maps');
  expect(stdout).toContain('conv4 (24 x 8)');
  expect(readFileSync(workspace.path('maps/conv4.npy'), 'latin1')).toContain("'shape': (8, 24)");

  workspace.write(
    'strip.png',
    await drawImage(330, 30, (x) => x % 256)
      .png()
      .toBuffer(),
  );
  expect(await workspace.fail('explain', 'strip.png', ...options)).toMatch(/strip\.png" is 330 × 30 px.* 10:1/);
  const cropped = await workspace.run('explain', 'strip.png', ...options, '--fit', 'crop', '--json');
  expect(JSON.parse(cropped.stdout).layers).toMatchObject([{ side: 8, width: 8, height: 8 }]);
});

test('a leaderboard checks maps of mixed aspect ratios, and exports each image’s features in its row', async () => {
  await using core = await openInProcessCore(workspace.path('p.likeness'));
  const { api, done } = core;
  await done(api.stimuli.import({ directory: workspace.path('images') }));
  await done(api.gaze.import({ files: [workspace.path('gaze.csv')] }));
  const networks = [{ network: 'demo-net', weights }];
  await done(api.studies.run({ recipe: 'leaderboard', networks, windows: 1, checkImages: 3, device: 'cpu' }));
  await done(api.project.export({ directory: workspace.path('out'), features: true }));

  const directory = 'out/leaderboard/features';
  const index = workspace.csv(directory, 'index.csv');
  expect(index.map(({ layer, features }) => `${layer} ${features}`)).toEqual([
    'stage1 3',
    'stage2 16',
    'stage3 32',
    'stage4 48',
    'stage5 64',
    'penultimate 64',
    'logits 10',
  ]);
  const logitsPath = index.at(-1).array;
  expect(readFileSync(workspace.path(directory, logitsPath), 'latin1')).toContain("'shape': (3, 10)");
  const images = workspace.csv(directory, 'images.csv');
  expect(images).toHaveLength(3);
  for (const [row, { image }] of images.entries()) {
    const updates = await api.saliency.explain({
      image: { file: workspace.path('images', image) },
      model: { weights },
      method: 'grad-cam',
      layers: [null],
      target: null,
      device: 'cpu',
    });
    const { probabilities } = (await Array.fromAsync(updates)).at(-1).result;
    const logits = getMatrixRow(workspace.npy(directory, logitsPath), row, 10);
    expect(probabilities).toEqual([...logits].map((logit) => expect.closeTo(Math.exp(logit - logSumExp(logits)), 6)));
  }

  rmSync(weights);
  const { warnings } = await done(api.project.export({ directory: workspace.path('without weights'), features: true }));
  expect(warnings).toEqual([expect.stringMatching(/^The features of .* were left out\. .*net\.safetensors/)]);
  expect(existsSync(workspace.path('without weights/leaderboard/features'))).toBe(false);
});
