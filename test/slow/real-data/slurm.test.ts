// Runs the longer simulated studies on a real Slurm. Its GPUs are only counted, so the networks run on the CPU.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { simulateParticipants, TINY_BENCHMARK_OPTIONS, writeFaces } from '../../helpers/drawn-faces.ts';
import { toOptionArgs } from '../../helpers/workspace.ts';
import { waitUntil } from '../../helpers/processes.ts';
import { SMALL_STUDY_OPTIONS } from '../../helpers/small-study.ts';
import { SPECIAL_DIRECTORY_NAME, useSlurmWorkspace } from '../../helpers/slurm-workspace.ts';

const { lab, slurm, fresh, submit, collect, waitForEmptyQueue, listClusterFiles, contents, runLocally } =
  useSlurmWorkspace();

test('a human benchmark matches the local run, in job arrays no larger than the cluster allows', async () => {
  const { images, table } = await writeFaces(lab);
  const base = 'faces.likeness';
  await lab.run('import', 'stimuli', base, images, '--metadata', table);
  await lab.run('faces', 'copy-landmarks', base);
  await lab.run('faces', 'morph', base, 'closed/model', 'open/model', '--no-align');
  await lab.run(
    'import',
    'responses',
    base,
    lab.write('people.csv', simulateParticipants(6, 50, 6).csv),
    '--simulated',
  );
  const study = ['human-benchmark', ...toOptionArgs({ ...TINY_BENCHMARK_OPTIONS, runs: 5, epochs: 2 })];
  const project = fresh('faces', base);
  const { stdout } = await submit(project, ...study);
  expect(stdout).toMatch(/3 tasks: Training/);
  const local = await runLocally(fresh('local faces', base), ...study);
  await waitForEmptyQueue();
  expect((await collect(project)).code).toBe(0);
  expect(contents(project)).toEqual(local);
});

// Slurm's minimum time limit is one minute.
test('after a time limit, a run resumes from its checkpoint', async () => {
  const settings = {
    ...SMALL_STUDY_OPTIONS,
    conditions: ['STD'],
    runs: 1,
    trainable: 'all',
    epochs: 1500,
    patience: 1500,
  };
  const study = ['guided-focus', ...toOptionArgs(settings)];
  const project = fresh('slow');
  const { jobs } = await submit(project, ...study, '--time', '1');
  // A stopped process reaches the time limit on a computer of any speed.
  await waitUntil(() => listClusterFiles(project, 'files/*/checkpoint').length > 0);
  slurm.call('scancel', '--signal=STOP', '--full', jobs[1]);
  await waitForEmptyQueue();
  expect((await collect(project)).stderr).toContain('It reached its time limit');

  // Only a run that reads the checkpoint can end with a loss that was changed in it.
  const [checkpoint] = listClusterFiles(project, 'files/*/checkpoint');
  const saved = readFileSync(checkpoint, 'latin1');
  writeFileSync(checkpoint, saved.replace(/(trainingLoss\\":\[)\d/, '$19'), 'latin1');
  await submit(project, ...study);
  await runLocally(fresh('local slow'), ...study);
  await waitForEmptyQueue();
  expect((await collect(project)).code).toBe(0);
  const losses = [];
  for (const projectPath of [project, `${SPECIAL_DIRECTORY_NAME}/local slow.likeness`]) {
    await lab.run('export', projectPath, `${projectPath}.out`);
    losses.push(
      lab.csv(`${projectPath}.out`, 'guided-focus/details/training.csv').map(({ training_loss }) => training_loss),
    );
  }
  expect(Math.floor(losses[0][0])).toBe(9);
  expect(losses[0].slice(1)).toEqual(losses[1].slice(1));
});
