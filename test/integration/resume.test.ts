// Tests studies that are killed, interrupted or paused at a chosen step. kills.test.ts kills at random times.
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '../helpers/core.ts';
import { isRunning, killProcess, waitUntil, listDescendantWorkers } from '../helpers/processes.ts';
import { StudyWorkspace, FULL_NETWORK_OPTIONS } from '../helpers/study-workspace.ts';
import { WorkerGate } from '../helpers/worker-gate.ts';

const lab = new StudyWorkspace({ conditions: ['STD', 'HS'], device: 'cpu' });

describe('a study gives the numbers of an uninterrupted one', () => {
  const loadResults = (project: string) => {
    const tables = lab.loadTables(project);
    return [tables['details/scores.csv'], tables['similarity.csv'], tables['tests.csv']];
  };
  let stepCount: number;
  let expected: unknown;
  beforeAll(async () => {
    stepCount = await lab.countComputedSteps(lab.copyProject('uninterrupted'));
    expected = loadResults('uninterrupted.likeness');
  });

  test('after its worker is killed and replaced', async () => {
    lab.clearStepCache();
    using gate = new WorkerGate(lab);
    gate.closeAt('explain');
    const { ended } = lab.start(...lab.getRunArgs(lab.copyProject('replaced')));
    expect(killProcess(await gate.waitForWorker())).toBe(true);
    gate.open();
    expect((await ended).code).toBe(0);
    expect(loadResults('replaced.likeness')).toEqual(expected);
  });

  test('after the command is stopped with Ctrl-C and then killed, which releases its write lock immediately', async () => {
    lab.clearStepCache();
    using gate = new WorkerGate(lab);
    const project = lab.copyProject('stopped');
    let savedStepCount = 0;
    for (const [signal, task, exitCode] of [
      ['SIGINT', 'explain', 130],
      ['SIGKILL', 'compare', null],
    ] as const) {
      gate.closeAt(task);
      const { child, ended } = lab.start(...lab.getRunArgs(project));
      await gate.waitForWorker();
      const workers = listDescendantWorkers(child.pid);
      child.kill(signal);
      expect((await ended).code).toBe(exitCode);
      await waitUntil(() => !workers.some(isRunning));
      const { steps } = await lab.check(project);
      expect(steps).toBeGreaterThan(savedStepCount);
      savedStepCount = steps;
      expect((await lab.run('export', project, 'early')).stderr).toContain('is not finished');
    }
    gate.open();
    expect(await lab.countComputedSteps(project)).toBeLessThanOrEqual(stepCount - savedStepCount);
    expect(loadResults(project)).toEqual(expected);
  });

  test('after it was paused during a task session', async () => {
    lab.clearStepCache();
    using gate = new WorkerGate(lab);
    for (const [name, value] of Object.entries(lab.env)) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    await using core = await openCore(lab.path(lab.copyProject('paused')));
    const { api, session, done } = core;
    gate.closeAt('explain');
    const id = await api.studies.run({ recipe: 'guided-focus', ...lab.studyOptions });
    await gate.waitForWorker();
    const sessionController = new AbortController();
    await (await api.taskSessions.pauseJobs(undefined, { signal: sessionController.signal })).next();
    await waitUntil(() => listDescendantWorkers(process.pid, 'worker.js engine').length === 0);
    gate.open();
    // The job is paused, so the test passes for any duration of this wait.
    await sleep(1500);
    const [job] = session.queue.jobs;
    expect(listDescendantWorkers(process.pid, 'worker.js engine')).toEqual([]);
    expect(job.state).toBe('running');
    expect(job.stages).toContainEqual(expect.objectContaining({ name: 'Saliency maps', done: 0 }));
    sessionController.abort();
    expect((await done(id)).state).toBe('done');
    expect(loadResults('paused.likeness')).toEqual(expected);

    await done(
      api.tasks.makeSpotlightSet({
        ...(await api.studies.drafts()).studies['guided-focus'],
        set: 'stimuli',
        condition: 'HS',
      }),
    );
    const design = { paradigm: 'categorisation', set: 'stimuli HS', practiceTrials: 0 };
    expect(await api.tasks.preview({ design })).toMatchObject({ problem: null, trialsInBlocks: [15, 15] });
  });
});

test('a killed run resumes from its checkpoint and gives the same numbers', async () => {
  const settings = { ...FULL_NETWORK_OPTIONS, epochs: 12, patience: 12, augment: ['flip'], seed: 3 };
  const listCheckpoints = () => globSync(lab.path('home/cache/steps/*.checkpoint'));
  await lab.runStudy(lab.copyProject('unbroken'), settings);
  const [firstEpoch, ...laterEpochs] = lab.loadTables('unbroken.likeness')['details/training.csv'];

  lab.clearStepCache();
  using gate = new WorkerGate(lab);
  gate.closeAt('train-network', { afterCheckpoint: true });
  const { child, ended } = lab.start(...lab.getRunArgs(lab.copyProject('killed'), settings));
  const worker = await gate.waitForWorker();
  [child.pid, worker].forEach(killProcess);
  await ended;
  gate.open();

  // Only a run that reads the checkpoint can end with a loss that was changed in it.
  expect(listCheckpoints()).toHaveLength(1);
  const [checkpoint] = listCheckpoints();
  writeFileSync(checkpoint, readFileSync(checkpoint, 'latin1').replace(/(trainingLoss\\":\[)\d/, '$19'), 'latin1');
  await lab.runStudy('killed.likeness', settings);
  expect(lab.loadTables('killed.likeness')['details/training.csv']).toEqual([
    { ...firstEpoch, training_loss: expect.closeTo(9 + (firstEpoch.training_loss % 1), 10) },
    ...laterEpochs,
  ]);
  expect(listCheckpoints()).toEqual([]);
});

test('a worker that the system kills repeatedly fails the study with advice', async () => {
  using gate = new WorkerGate(lab);
  gate.closeAt('train-network');
  const { ended } = lab.start(...lab.getRunArgs(lab.copyProject('memory'), FULL_NETWORK_OPTIONS));
  // A step is attempted twice.
  killProcess(await gate.waitForWorker());
  killProcess(await gate.waitForWorker());
  expect(await ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/perhaps because memory ran out.*Lower "batchSize"/),
  });
});
