// Covers every state that Slurm documents, with a mock of squeue. real-data/slurm.test.ts covers the common ones on a
// real Slurm.
import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { listQueuedTasks } from '../../../src/main/pipeline/slurm/slurm.ts';
import { isSlurmTaskActive, computeSlurmTaskStates } from '../../../src/main/services/slurm/task-states.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());
chmodSync(workspace.write('bin/squeue', '#!/bin/sh\necho "$LISTING"\n'), 0o755);
vi.stubEnv('PATH', [workspace.path('bin'), process.env.PATH].join(delimiter));

const SUBMISSION = {
  directory: workspace.directory,
  arrays: [
    { name: 'first', tasks: [['a']], after: [] },
    { name: 'second', tasks: [['b']], after: [{ name: 'first' }] },
  ],
};

/** The first task is in `state` and has no result. The second is pending, and depends on the first. */
async function loadTaskStates(state: string) {
  vi.stubEnv('LISTING', `first|1|0|${state}|None\nsecond|2|0|PENDING|Dependency`);
  return computeSlurmTaskStates([SUBMISSION], await listQueuedTasks(['first', 'second']), () => false);
}

test.each([
  ['completing', 'COMPLETING STAGE_OUT'],
  ['waiting', 'PENDING EXPEDITING REQUEUED REQUEUE_FED REQUEUE_HOLD RESV_DEL_HOLD SPECIAL_EXIT'],
  ['suspended', 'SUSPENDED STOPPED'],
  ['running', 'RUNNING CONFIGURING POWER_UP_NODE RESIZING SIGNALING REVOKED UPDATE_DB LAUNCH_FAILED RECONFIG_FAIL'],
])('a task that is %s has not ended, and its dependent tasks keep waiting', async (phase, states) => {
  for (const state of states.split(' ')) {
    const tasks = await loadTaskStates(state);
    expect(tasks.map(isSlurmTaskActive), state).toEqual([true, true]);
    expect(tasks[0].queued.phase, state).toBe(phase);
  }
});

test('a task that ended without its result blocks its dependent tasks permanently', async () => {
  for (const state of 'BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT'.split(
    ' ',
  ))
    expect(await loadTaskStates(state), state).toMatchObject([{ queued: undefined }, { isStranded: true }]);
});
