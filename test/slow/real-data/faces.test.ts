import { afterAll, beforeAll, expect, test } from 'vitest';
import { simulateParticipants } from '../../helpers/drawn-faces.ts';
import { TestWorkspace, toOptionArgs } from '../../helpers/workspace.ts';
import { expectSmilesToBeLearned, importLondonFaces } from '../../helpers/london-faces.ts';

const lab = new TestWorkspace();
const project = 'faces.likeness';
beforeAll(() => importLondonFaces(lab, project));
afterAll(() => lab.remove());

test('a network trained from scratch classifies smiles of unseen identities', () =>
  expectSmilesToBeLearned(lab, project, {
    name: 'from scratch',
    size: 64,
    learningRate: 0.001,
    epochs: 40,
    bestBy: 'loss',
  }));

test('all the paper’s networks run through the recipe, on a continuum of a held-out identity', async () => {
  await lab.run(
    'faces',
    'morph',
    project,
    'category=neutral,person=010',
    'category=smiling,person=010',
    '--levels',
    '3',
  );
  await lab.run(
    'import',
    'responses',
    project,
    lab.write('people.csv', simulateParticipants(30, 45, 7).csv),
    '--simulated',
  );
  // Few images and conditions keep this to a minute.
  const smallOptions = {
    name: 'all',
    epochs: 1,
    runs: 1,
    sample: 6,
    testShare: 0.02,
    keepRuns: 0,
    conditions: ['grey', 'grey+cover-eyes'],
  };
  await lab.run('run', project, 'human-benchmark', ...toOptionArgs(smallOptions));
  await lab.run('export', project, 'out');
  expect(
    lab
      .csv('out/all/details/images.csv')
      .filter(({ image }) => image.includes('/010_'))
      .map(({ split }) => split),
  ).toEqual(['test', 'test']);
  expect(lab.csv('out/all/pse.csv')).toHaveLength(7 * 2);
  expect(
    lab.csv('out/all/attention.csv').filter(({ measure, value }) => measure === 'nose' && value >= 0 && value <= 1),
  ).toHaveLength(7 * 2 * 5);
});
