// The human benchmark's cases that take several studies to check.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { drawFace, MORPH_LEVELS } from '../helpers/drawn-faces.ts';
import { importFaces, SIMULATED_PARTICIPANTS, runBenchmark, runMouthStudy } from '../helpers/face-study.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const NEAR_CHANCE = 'near chance';

const lab = new TestWorkspace();
const project = 'study.likeness';
const readTable = (name: string, outputDirectory = 'out') => lab.csv(outputDirectory, 'human-benchmark', name);
beforeAll(async () => {
  await importFaces(lab);
  await runMouthStudy(lab, project);
});
afterAll(() => lab.remove());

test('the exported study re-runs without computation, and a new condition or a moved box trains nothing', async () => {
  expect((await lab.run('run', project, 'out/human-benchmark/study.yaml')).stdout).toContain('Nothing to compute');
  const boxes = { 'cover-eyes': { left: 35, top: 115, width: 70, height: 35 } };
  const { stderr } = await runBenchmark(lab, project, {
    name: 'moved',
    conditions: ['grey+cover-eyes', 'contrast-0/80'],
    boxes,
  });
  await lab.run('export', project, 'out');
  const listTrainingSteps = (name: string) =>
    lab.csv('out', name, 'details/provenance.csv').filter(({ step }) => step === 'curves');
  expect(listTrainingSteps('moved')).toEqual(listTrainingSteps('human-benchmark'));
  expect(lab.csv('out/moved/pse.csv').map(({ condition, runs_with_pse }) => [condition, runs_with_pse])).toEqual([
    ['grey+cover-eyes', 0],
    ['contrast-0', 0],
    ['contrast-80', 2],
  ]);
  expect(stderr).not.toContain(NEAR_CHANCE);
  const untrained = { name: 'untrained', conditions: 'grey', runs: 1, epochs: 1, learningRate: 1e-9 };
  expect((await runBenchmark(lab, project, untrained)).stderr).toContain(NEAR_CHANCE);
  expect(
    (await lab.run('weights', 'export', project, 'w.safetensors', '--study', 'moved', '--network', 'demo-net')).stdout,
  ).toContain('2 classes');
});

test('a continuum of a training identity is held out by default, and reported when it is not', async () => {
  const { image } = readTable('details/images.csv').find(({ split }) => split === 'fine-tuning');
  const identity = image.split('/')[1];
  lab.copy(project, 'leak.likeness');
  await lab.run(
    'faces',
    'morph',
    'leak.likeness',
    `stimuli/closed/${identity}`,
    `stimuli/open/${identity}`,
    '--set',
    'leak',
    '--levels',
    '3',
    '--size',
    '90x120',
  );
  expect(await lab.fail('run', 'leak.likeness', 'human-benchmark')).toContain('several continua (leak, morph)');
  const quickOptions = { continuum: 'leak', conditions: 'grey', runs: 1, epochs: 1 };
  expect((await runBenchmark(lab, 'leak.likeness', quickOptions)).stderr).toMatch(
    /made from 1 identity .* now held out/,
  );
  expect((await runBenchmark(lab, 'leak.likeness', { ...quickOptions, holdOut: false })).stderr).toContain(
    'The continuum was made from training identities',
  );
});

test('participants whose levels are in other units are not compared, unless their trials name the images', async () => {
  lab.copy('faces.likeness', 'units.likeness');
  for (const level of MORPH_LEVELS)
    lab.write(`ready/step${level / 5 + 1}.png`, (await drawFace('model', level / 100)).png);
  await lab.run('import', 'continuum', 'units.likeness', 'ready');
  lab.copy('units.likeness', 'named.likeness');
  await lab.run('import', 'responses', 'units.likeness', 'people.csv');
  const settings = { conditions: ['colour', 'cover-mouth'] };
  const { stderr } = await runBenchmark(lab, 'units.likeness', settings);
  expect(stderr).toContain('participants’ levels run from 0 to 100, and the images’ from 1 to 21');
  expect(stderr).toContain('1 condition with boxes left out');
  expect(stderr).toContain('"open" was taken for its high levels');

  const rows = SIMULATED_PARTICIPANTS.trials.map(
    ([name, level, isUpper]) => `${name},C:\\stimuli\\step${level / 5 + 1}.png,${isUpper ? 'open' : 'closed'}`,
  );
  await lab.run(
    'import',
    'responses',
    'named.likeness',
    lab.write('named.csv', ['participant,image,response', ...rows].join('\n')),
  );
  await runBenchmark(lab, 'named.likeness', settings);
  await lab.run('export', 'named.likeness', 'named');
  expect(readTable('pse.csv', 'named')[0].people_mean).toBeCloseTo(1 + readTable('pse.csv')[0].people_mean / 5, 6);
});
