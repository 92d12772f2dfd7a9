import { expect } from 'vitest';
import type { StudyWorkspace } from './study-workspace.ts';

/** Trains the part `trainable`, exports and installs the run, and compares its output with the study's. */
export async function expectExportedRunToAgree(workspace: StudyWorkspace, trainable: string, changes: object) {
  const project = workspace.copyProject(trainable);
  await workspace.runStudy(project, { trainable, optimiser: 'sgd', learningRate: 1e-4, ...changes });
  const [row] = workspace.loadTables(project)['details/probabilities.csv'];
  expect(
    workspace.loadTables(project)['similarity.csv'].filter(({ pearson_r }) => Math.abs(pearson_r) > 0).length,
  ).toBeGreaterThan(4);
  workspace.clearStepCache();
  await workspace.run('weights', 'export', project, `${trainable}.safetensors`, '--condition', row.condition);
  expect((await workspace.run('weights', 'add', `${trainable}.safetensors`)).stdout).toContain(
    '3 classes: car, cat, flower',
  );
  const { probabilities, layers } = JSON.parse(
    (
      await workspace.run(
        'explain',
        `images/${row.image}`,
        '--weights',
        `own/${trainable}`,
        '--layer',
        'stages',
        '--out',
        trainable,
        '--json',
      )
    ).stdout,
  );
  [row.p_car, row.p_cat, row.p_flower].forEach((expected, index) =>
    expect(probabilities[index]).toBeCloseTo(expected, 4),
  );
  expect([...workspace.npy(trainable, `${layers[4].name}.npy`)]).toEqual(layers[4].map);
  expect((await workspace.check(project)).ok).toBe(true);
}
