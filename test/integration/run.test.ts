import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { computeMean } from '../helpers/workspace.ts';
import { StudyWorkspace } from '../helpers/study-workspace.ts';

const lab = new StudyWorkspace();

test('a study’s export has the documented files, and they agree with each other', async () => {
  await lab.countComputedSteps(lab.copyProject('tables'), { ratios: [0, 50, 100], ratioRuns: 3 });
  await lab.run('export', 'tables.likeness', 'out');
  const readTable = (file: string) => lab.csv('out', 'guided-focus', file);
  const [similarity, scores, accuracy, tests] = [
    'similarity.csv',
    'details/scores.csv',
    'accuracy.csv',
    'tests.csv',
  ].map(readTable);
  expect(Object.keys(accuracy[0]).slice(0, 5)).toEqual(['observer', 'name', 'condition', 'run', 'accuracy']);
  expect(Object.keys(similarity[0]).slice(0, 7)).toEqual([
    'name',
    'condition',
    'image',
    'pearson_r',
    'fisher_z',
    'ceiling_r',
    'centre_bias_r',
  ]);
  expect(readTable('manipulations.csv')).toHaveLength(60);
  expect(accuracy).toHaveLength(27);

  for (const { condition, image, fisher_z, pearson_r, empty_maps } of similarity) {
    const runs = scores.filter((row) => row.condition === condition && row.image === image);
    const scored = runs.filter(({ empty_map }) => !empty_map);
    expect(runs.filter((run) => run.pearson_r === null)).toHaveLength(empty_maps);
    if (scored.length === 0) expect(pearson_r).toBeNull();
    else
      expect([fisher_z, Math.atanh(pearson_r)]).toEqual(
        [0, 1].map(() => expect.closeTo(computeMean(scored.map((run) => Math.atanh(run.pearson_r))), 9)),
      );
  }
  const getConditionValues = (condition: string) =>
    similarity.filter((row) => row.condition === condition).map(({ fisher_z }) => fisher_z);
  expect([getConditionValues('HS-0'), getConditionValues('AS-0'), getConditionValues('HS-100')]).toEqual([
    getConditionValues('STD'),
    getConditionValues('STD'),
    getConditionValues('HS'),
  ]);
  for (const other of ['STD', 'HS']) expect(getConditionValues('HS-50')).not.toEqual(getConditionValues(other));

  const getRunCorrelations = (condition: string, image: string) =>
    scores.flatMap((row) =>
      row.condition === condition && row.image === image && !row.empty_map ? row.pearson_r : [],
    );
  const common = similarity
    .filter(({ condition }) => condition === 'STD')
    .map(({ image }) => ['STD', 'HS', 'AS'].map((condition) => getRunCorrelations(condition, image)))
    .filter((conditions) => conditions.every(({ length }) => length > 0));
  expect(tests[0]).toMatchObject({
    comparison: 'HS - STD',
    n_images: common.length,
    difference_scale: 'r',
    difference: expect.closeTo(computeMean(common.map(([std, hs]) => computeMean(hs) - computeMean(std))), 8),
  });
  const [smallest] = tests.slice(0, 3).sort((a, b) => a.p - b.p);
  expect(smallest.p_corrected).toBeCloseTo(Math.min(1, 3 * smallest.p), 12);

  expect((await lab.run('run', 'tables.likeness', 'out/guided-focus/study.yaml')).stdout).toContain(
    'Nothing to compute',
  );
});

test('no finished step is run twice', async () => {
  lab.clearStepCache();
  const project = lab.copyProject('reuse');
  expect(await lab.countComputedSteps(project, { runs: 10 })).toBeGreaterThan(20);
  // Ten more runs of three conditions are each trained, explained and scored, and the seven steps of analysis follow.
  expect(await lab.countComputedSteps(project, { runs: 20 })).toBe(9 + 7);
  expect(await lab.countComputedSteps(project, { runs: 20, name: 'another', conditions: ['STD', 'HS'] })).toBe(7);

  lab.clearStepCache();
  const before = readFileSync(lab.path(project));
  expect(await lab.countComputedSteps(project, { runs: 20 })).toBe(0);
  expect(readFileSync(lab.path(project)).equals(before)).toBe(true);
  expect(readdirSync(lab.path('home/cache'))).not.toContain('steps');
});

test('new gaze makes results out of date, and only the dependent steps are recomputed', async () => {
  const project = lab.copyProject('stale');
  await lab.countComputedSteps(project);
  const before = lab.loadTables(project);
  await lab.run('export', project, 'before');
  const testImages = lab.csv('before/guided-focus/similarity.csv').map(({ image }) => image);
  await lab.run(
    'import',
    'gaze',
    project,
    lab.files.observer(
      'late',
      lab.files.stimuli.filter(({ path }) => testImages.includes(path)),
    ),
  );

  cpSync(lab.path('before'), lab.path('after'), { recursive: true });
  expect((await lab.run('export', project, 'after')).stderr).toContain('is out of date');
  expect(existsSync(lab.path('after/guided-focus/similarity.csv'))).toBe(false);
  expect(readFileSync(lab.path('after/guided-focus.out-of-date/notes.txt'), 'utf8')).toContain('OUT OF DATE');

  await lab.countComputedSteps(project);
  const after = lab.loadTables(project);
  const isTraining = ({ step }) => ['train', 'explain'].includes(step);
  expect(after['details/provenance.csv'].filter(isTraining)).toEqual(
    before['details/provenance.csv'].filter(isTraining),
  );
  expect(after['similarity.csv'][0].viewers).toBe(5);
});

test('an invalid study is rejected with the cause', async () => {
  const project = lab.copyProject('wrong');
  const invalidCases: [string[], RegExp][] = [
    [['guided'], /"guided" is neither a recipe nor a file/],
    [['guided-focus', '--option', 'epoch=3'], /There is no option "epoch". The options are: .*epochs/],
    [['guided-focus', '--option', 'runs=0'], /"runs" cannot be 0: must be at least 1\./],
    [['guided-focus', '--option', 'network=vgg'], /"network" cannot be "vgg".*resnet18/],
    [['guided-focus', '--option', 'name=../up'], /"name" cannot be/],
    [['guided-focus', '--option', 'runs'], /KEY=VALUE/],
    [['guided-focus', '--option', 'layer=conv9'], /AlexNet \(original\) has no layer "conv9"/],
    [['guided-focus', '--option', 'saliency=cam'], /CAM needs a head that reads/],
    [['guided-focus', '--option', 'saliencyClass=dog'], /one of the categories: car, cat, flower/],
    [['guided-focus', '--option', 'identity=who'], /names the column "who", and the images’ metadata have animate/],
    [['guided-focus', '--option', 'trainingSet=stimuli'], /With one set, leave it out/],
    [[lab.write('bad.yaml', 'recipe: guided-focus\nruns: 3\nruns: 4\n')], /bad.yaml, line 3: /],
  ];
  for (const [args, message] of invalidCases) expect(await lab.fail('run', project, ...args)).toMatch(message);
  expect(await lab.fail('demo', project)).toContain('holds data already');
  expect((await lab.check(project)).studies).toBe(0);
});

test('doctor tests the engine', async () => {
  const report = JSON.parse((await lab.run('doctor', '--json')).stdout);
  expect(report.engine).toMatch(/^TensorFlow 2\./);
  expect(report.devices[0]).toMatchObject({ device: 'cpu', selfTest: 'passed' });
  if (!report.devices[1].available)
    expect(await lab.fail(...lab.getRunArgs(lab.copyProject('cuda'), { device: 'cuda' }))).toContain(
      'CUDA support is not installed',
    );
});
