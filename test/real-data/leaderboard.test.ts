import { afterAll, expect, test } from 'vitest';
import { getDataPath, importOsie } from '../helpers/data.ts';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { ensureWeights } from '../helpers/models.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());
const getResNetOptions = async () => ({ network: 'resnet18', weights: await ensureWeights('timm/resnet18.a1_in1k') });

test.each([
  ['edge', 0.31844],
  ['silhouette', 0.47571],
])('human error consistency on %s images matches the published value, and exceeds a network’s', async (set, kappa) => {
  const project = `${set}.likeness`;
  await lab.run('import', 'stimuli', project, getDataPath('object-categorisation', set, 'images'));
  await lab.run('import', 'responses', project, getDataPath('object-categorisation', set, 'trials.csv'));
  await lab.run('run', project, 'leaderboard', ...toOptionArgs(await getResNetOptions()));
  await lab.run('export', project, set);
  const [humans, , network] = lab.csv(set, 'leaderboard/error-consistency.csv');
  expect(humans).toMatchObject({ kappa: expect.closeTo(kappa, 5), n_images: 160 });
  expect(network.kappa).toBeLessThan(humans.kappa);
  // Chance is 1/16, so this accuracy shows that ImageNet's classes were mapped to the correct categories.
  expect(lab.csv(set, 'leaderboard/accuracy.csv')[0].accuracy).toBeGreaterThan(2 / 16);
});

// One run at a fixed weight keeps this test to a minute. docs/validation.md reports the complete study.
test('on OSIE, a gaze-supervised ResNet-18 outperforms the same network untuned and the centre bias', async () => {
  await importOsie(lab, 'osie.likeness');
  const study = {
    ...(await getResNetOptions()),
    conditions: 'gaze-supervised',
    runs: 1,
    gazeWeight: 6,
    metrics: false,
  };
  await lab.run('run', 'osie.likeness', 'guided-focus', ...toOptionArgs(study));
  await lab.run('weights', 'export', 'osie.likeness', 'guided.safetensors', '--condition', 'gaze-supervised');
  const networks = [
    { network: 'resnet18', weights: 'guided.safetensors', name: 'guided' },
    { ...(await getResNetOptions()), name: 'ImageNet' },
  ];
  await lab.run(
    'run',
    'osie.likeness',
    'leaderboard',
    ...toOptionArgs({ networks, saliency: 'grad-cam', windows: 1, checkImages: 0 }),
  );
  await lab.run('export', 'osie.likeness', 'osie');
  const [first] = lab.csv('osie/leaderboard/leaderboard.csv');
  expect(first).toMatchObject({ name: 'guided', rank: 1 });
  expect(first.n_images).toBeLessThanOrEqual(120);
  expect(first.accuracy).toBeGreaterThan(0.85);
  const tests = lab
    .csv('osie/leaderboard/tests.csv')
    .filter(({ measure, comparison }) => measure === 'cc' && comparison.includes('guided'));
  expect(
    tests.map(({ comparison, difference, p_corrected }) => [comparison, Math.sign(difference), p_corrected < 0.001]),
  ).toEqual([
    ['guided - Centre bias', 1, true],
    ['ImageNet - guided', -1, true],
  ]);
});
