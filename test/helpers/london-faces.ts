import { expect } from 'vitest';
import { getDataPath } from './data.ts';
import { computeMean, TestWorkspace, toOptionArgs } from './workspace.ts';

export const getFacesPath = (...path: string[]) => getDataPath('london-faces', ...path);

export async function importLondonFaces(workspace: TestWorkspace, project: string) {
  await workspace.run(
    'import',
    'stimuli',
    project,
    getFacesPath('images'),
    '--metadata',
    getFacesPath('images.csv'),
    '--landmarks',
    getFacesPath('templates'),
  );
  await workspace.run('faces', 'copy-landmarks', project);
}

/** The callers' `settings` were tuned on the identities that are not in the test set. */
export async function expectSmilesToBeLearned(workspace: TestWorkspace, project: string, settings) {
  const commonOptions = {
    network: 'resnet18',
    categories: ['neutral', 'smiling'],
    crop: 0.5,
    testShare: 0.25,
    validationShare: 0.2,
    batchSize: 16,
    keepRuns: 0,
  };
  await workspace.run('run', project, 'human-benchmark', ...toOptionArgs({ ...commonOptions, ...settings }));
  await workspace.run('export', project, 'out');
  const rowsBySplit = Object.groupBy(workspace.csv('out', settings.name, 'details/images.csv'), ({ split }) => split);
  const [testIdentities, trainIdentities] = [rowsBySplit.test, rowsBySplit['fine-tuning']].map(
    (rows) => new Set(rows.map(({ image }) => /\/(\d+)_/.exec(image)[1])),
  );
  expect([testIdentities.size + trainIdentities.size, testIdentities.intersection(trainIdentities).size]).toEqual([
    102, 0,
  ]);
  const accuracies = workspace.csv('out', settings.name, 'accuracy.csv').map(({ accuracy }) => accuracy);

  expect(accuracies).toHaveLength(3);
  expect(computeMean(accuracies)).toBeGreaterThan(0.85);
}
