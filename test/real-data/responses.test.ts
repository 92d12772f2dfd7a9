import { afterAll, expect, test } from 'vitest';
import { getDataPath } from '../helpers/data.ts';
import { computeMean, TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { SMALL_STUDY_OPTIONS } from '../helpers/small-study.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

// Both experiments use the same image names, and are imported into one project.
test.each([
  ['edge', 0.87125, 34],
  ['silhouette', 0.753125, 22],
])('human accuracy on %s images matches the published value', async (set, accuracy, unanswered) => {
  const [images, table, trials] = ['images', 'images.csv', 'trials.csv'].map((name) =>
    getDataPath('object-categorisation', set, name),
  );
  await lab.run('import', 'stimuli', 'p.likeness', images, '--metadata', table, '--set', set);
  expect((await lab.run('import', 'responses', 'p.likeness', trials, '--set', set)).stdout).toContain(
    `accuracy ${accuracy}.`,
  );
  await lab.run('run', 'p.likeness', 'guided-focus', ...toOptionArgs({ ...SMALL_STUDY_OPTIONS, set, name: set }));

  await lab.run('export', 'p.likeness', 'out');
  const humanRows = lab.csv('out', set, 'accuracy.csv').filter(({ observer }) => observer === 'human');
  expect(humanRows.map(({ trials, trials_all_images }) => [trials, trials_all_images])).toEqual(
    Array(10).fill([80, 160]),
  );
  expect(computeMean(humanRows.map(({ accuracy_all_images }) => accuracy_all_images))).toBeCloseTo(accuracy, 12);
  expect(lab.csv('out', set, 'details/responses.csv').filter(({ response }) => response === null)).toHaveLength(
    unanswered,
  );
});
