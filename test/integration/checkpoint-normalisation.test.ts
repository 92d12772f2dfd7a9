// A stated normalisation reaches the commands, a study's keys and methods text, a packed project and an exported run.
import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openSafetensors } from '../../src/main/io/safetensors.ts';
import { createStateDict, encodeStateDict } from '../helpers/checkpoints.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { SMALL_STUDY_OPTIONS, writeSmallStudy } from '../helpers/small-study.ts';

const lab = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', lab.home);
const CENTRED = { mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5] };
const WEIGHTS = encodeStateDict(createStateDict('demo-net'));
const STUDY = {
  ...SMALL_STUDY_OPTIONS,
  recipe: 'guided-focus',
  conditions: 'STD',
  runs: 1,
  epochs: 2,
  windows: 1,
  checkImages: 0,
  device: 'cpu',
};

beforeAll(async () => {
  const { images, recordings } = await writeSmallStudy(lab, 4);
  await using core = await openInProcessCore(lab.path('imported.likeness'));
  await core.done(core.api.stimuli.import({ directory: images }));
  await core.done(core.api.gaze.import({ files: recordings.slice(0, 2) }));
});
afterAll(() => lab.remove());

const openCopy = (name: string) => openInProcessCore(lab.path(lab.copy('imported.likeness', `${name}.likeness`)));

const readMethods = async ({ api }, study: string) =>
  (await api.studies.report({ study })).methods.map(({ text }) => text).join(' ');

test('`--mean` and `--std` are checked, stored, and inherited by `weights add`', async () => {
  lab.write('cli/bare.safetensors', encodeStateDict(createStateDict('demo-net'), { format: 'pt' }));
  const explainArgs = [
    'explain',
    'images/cat/cat0.png',
    '--weights',
    'cli/bare.safetensors',
    '--device',
    'cpu',
    '--json',
  ];
  expect(await lab.fail(...explainArgs, '--mean', '123.7,116.3,103.5', '--std', '1')).toContain(
    'on the 0 to 1 scale; got 123.7',
  );
  const { stdout } = await lab.run(...explainArgs, '--mean', '[0.5, 0.5, 0.5]', '--std', '0.5');
  expect(JSON.parse(stdout).configuration).toMatchObject({ normalisation: CENTRED, normalisationSource: 'user' });
  await lab.run('weights', 'add', 'cli/bare.safetensors');
  expect((await lab.run('weights', 'normalisation', 'own/bare')).stdout).toContain(
    'mean (0.5, 0.5, 0.5) and standard deviation (0.5, 0.5, 0.5) on the 0 to 1 scale, as the user stated',
  );
});

test('a study is recomputed for another normalisation, and its runs and packed copy keep their own', async () => {
  const weights = lab.write('bare.safetensors', WEIGHTS);
  const study = { ...STUDY, weights };
  const readExportedInput = async ({ api, done }, studyName: string) => {
    const file = lab.path(`${studyName}.safetensors`);
    await done(api.weights.exportRun({ study: studyName, variant: 'STD', run: 1, file }));
    return JSON.parse(openSafetensors(file).metadata.input).mean;
  };
  {
    await using core = await openCopy('focus');
    const { api, done } = core;
    expect((await done(api.studies.run({ ...study, name: 'assumed' }))).warnings.join()).toContain(
      'bare.safetensors state no input normalisation',
    );
    await api.weights.resolve({ name: weights, normalisation: CENTRED });
    await done(api.studies.run({ ...study, name: 'stated' }));
    expect(await api.studies.list()).toMatchObject(
      Array(2).fill({ finished: true, outOfDate: false, hasEarlierMethods: false }),
    );
    expect(await readMethods(core, 'stated')).toContain('(0.5, 0.5, 0.5) on the 0 to 1 scale, as the user stated');
    expect(await readMethods(core, 'assumed')).toContain('assumed because the weights state none');
    const readLosses = async (name: string) =>
      (await api.studies.curves({ study: name })).map(({ trainingLoss }) => trainingLoss);
    expect(await readLosses('stated')).not.toEqual(await readLosses('assumed'));
    expect(await readExportedInput(core, 'assumed')).toEqual([180, 180, 180]);
    await done(api.project.pack({ path: lab.path('packed.likeness') }));
  }
  // Simulate another computer.
  for (const path of [weights, lab.home]) rmSync(path, { recursive: true });
  await using core = await openInProcessCore(lab.path('packed.likeness'));
  expect(await readExportedInput(core, 'stated')).toEqual([127.5, 127.5, 127.5]);
});

test('a leaderboard runs packed weights at the size and normalisation that the files beside them stated', async () => {
  const weights = lab.write('hub/model.safetensors', WEIGHTS);
  lab.write('hub/preprocessor_config.json', '{"image_mean": 0.5, "image_std": 0.5, "size": 96}');
  {
    await using core = await openCopy('unpacked');
    await core.done(core.api.project.pack({ path: lab.path('board.likeness'), weights: [weights] }));
  }
  rmSync(lab.path('hub'), { recursive: true });
  await using core = await openInProcessCore(lab.path('board.likeness'));
  await core.done(
    core.api.studies.run({
      recipe: 'leaderboard',
      network: 'demo-net',
      weights,
      saliency: 'grad-cam',
      windows: 1,
      checkImages: 2,
      device: 'cpu',
    }),
  );
  expect(await readMethods(core, 'leaderboard')).toMatch(
    /\(0.5, 0.5, 0.5\) on the 0 to 1 scale, as stated with the weights\), with each image scaled to 96 px on its shorter side/,
  );
  expect(
    core.rows("SELECT DISTINCT parameters ->> 'side' FROM steps WHERE task IN ('survey', 'check-saliency')"),
  ).toEqual([[96]]);
});
