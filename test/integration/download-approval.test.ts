// Nothing is downloaded until the user approves it. A job that awaits approval also blocks the queue for a test.
import { existsSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { openCore } from '../helpers/core.ts';
import { REVISION, startHub } from '../helpers/hub.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { SMALL_STUDY_OPTIONS, writeSmallStudy } from '../helpers/small-study.ts';

const STUDY = {
  ...SMALL_STUDY_OPTIONS,
  recipe: 'guided-focus',
  weights: 'lab/small',
  conditions: 'STD',
  runs: 1,
  device: 'cpu',
};
const RUN = { study: 'guided-focus', variant: 'STD', run: 1 };
const MISSING = 'The weights lab/small are not installed on this computer.';

const lab = new TestWorkspace();
let hub: Awaited<ReturnType<typeof startHub>>;
let core: Awaited<ReturnType<typeof openCore>>;

beforeAll(async () => {
  hub = await startHub(lab);
  for (const [name, value] of Object.entries(lab.env)) vi.stubEnv(name, value);
  core = await openCore(lab.path('p.likeness'));
  await core.done(core.api.stimuli.import({ directory: (await writeSmallStudy(lab, 4)).images }));
  const id = await core.api.studies.run(STUDY);
  await core.api.jobs.approveDownloads({ id, repositories: ['lab/small'] });
  await core.done(id);
});
beforeEach(() => {
  rmSync(lab.path('home/weights'), { recursive: true, force: true });
  hub.requests.length = 0;
});
afterAll(async () => {
  await core.session.close();
  hub[Symbol.dispose]();
  lab.remove();
});

/** Returns the job once it waits for approval, or has ended. */
async function waitForPrompt(id: string) {
  for await (const { jobs } of await core.api.jobs.watch()) {
    const job = jobs.find((candidate) => candidate.id === id);
    if (job.pendingDownload || !['queued', 'running'].includes(job.state)) return job;
  }
}

test('Explore reports missing weights, and downloads them only when allowed', async () => {
  const [{ id: image }] = await core.api.stimuli.list();
  const request = { image, model: RUN, method: 'grad-cam', layers: [null], target: null, device: 'cpu' };
  const explainImage = async (changes = {}) =>
    (await Array.fromAsync(await core.api.saliency.explain({ ...request, ...changes }))).at(-1);
  expect(await explainImage()).toMatchObject({ error: MISSING, missingWeights: { repository: 'lab/small' } });
  expect(hub.requests).toEqual([]);
  expect((await explainImage({ allowsDownload: true })).result.probabilities).toHaveLength(3);
  expect(hub.requests).toContain(`GET /lab/small/resolve/${REVISION}/model.safetensors`);
});

test.each([
  ['running a study', () => core.api.studies.run({ ...STUDY, seed: 2 })],
  ['exporting a network', () => core.api.weights.exportRun({ ...RUN, file: lab.path('run.safetensors') })],
  ['packing', () => core.api.project.pack({ path: lab.path('packed.likeness') })],
])('%s waits for approval of those specific weights, and can be cancelled while waiting', async (_, startJob) => {
  const id = await startJob();
  await core.api.jobs.approveDownloads({ id, repositories: ['lab/other'] });
  expect((await waitForPrompt(id)).pendingDownload).toMatchObject({ repository: 'lab/small' });
  await core.api.jobs.cancel({ id });
  expect(await core.done(id)).toMatchObject({ state: 'cancelled', pendingDownload: null });
  expect(hub.requests).toEqual([]);
});

test('`weights export` names the command that installs missing weights, and `pack` downloads them', async () => {
  expect(await lab.fail('weights', 'export', 'p.likeness', 'run.safetensors')).toContain(
    `${MISSING} Run "likeness weights download lab/small" first.`,
  );
  expect(hub.requests).toEqual([]);
  await lab.run('pack', 'p.likeness', 'packed.likeness');
  expect(existsSync(lab.path('home/weights/lab/small/model.safetensors'))).toBe(true);
});

test('a second study with a queued study’s name is rejected, and the first keeps its settings', async () => {
  const id = await core.api.studies.run({ ...STUDY, name: 'pilot', seed: 3 });
  await waitForPrompt(id);
  for (const name of ['pilot', 'Pilot'])
    await expect(core.api.studies.run({ ...STUDY, name, seed: 4 })).rejects.toThrow('is already queued or running');
  await core.api.jobs.approveDownloads({ id, repositories: ['lab/small'] });
  await core.done(id);
  expect((await core.api.studies.list())[0]).toMatchObject({ study: { name: 'pilot', seed: 3 }, finished: true });
});
