import { existsSync, readdirSync, readFileSync } from 'node:fs';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FACE_SIZE, TINY_BENCHMARK_OPTIONS } from '../helpers/drawn-faces.ts';
import { importFaces, SIMULATED_PARTICIPANTS, runMouthStudy } from '../helpers/face-study.ts';
import { computeMean, TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';

const lab = new TestWorkspace();
beforeAll(() => importFaces(lab));
afterAll(() => lab.remove());

const readPixels = (...path: string[]) =>
  sharp(lab.path(...path))
    .removeAlpha()
    .raw()
    .toBuffer();
const readTable = (name: string, directory = 'out') => lab.csv(directory, 'human-benchmark', name);

describe('face generation', () => {
  const project = 'made.likeness';
  beforeAll(() => void lab.copy('faces.likeness', project));

  test('without preprocessing, a morph’s endpoints equal its source images', async () => {
    await lab.run(
      'faces',
      'morph',
      project,
      'closed/p1.png',
      'category=open,person=p2',
      '--set',
      'raw',
      '--levels',
      '4',
      '--no-align',
      '--mask',
      'none',
      '--match',
      'none',
    );
    await lab.run('faces', 'export', project, 'raw', 'raw');
    expect(await readPixels('raw/colour/raw_000.png')).toEqual(await readPixels('faces/closed/p1.png'));
    expect(await readPixels('raw/colour/raw_100.png')).toEqual(await readPixels('faces/open/p2.png'));
    expect(lab.csv('raw/images.csv').map(({ level, category }) => [level, category])).toEqual([
      [0, 'closed'],
      [33.333, null],
      [66.667, null],
      [100, 'open'],
    ]);
    expect(readFileSync(lab.path('raw/colour/raw_000.tem'))).toEqual(readFileSync(lab.path('faces/closed/p1.tem')));
  });

  test('a generated image is not among the faces that its metadata would select', async () => {
    await lab.run('faces', 'export', 'made.likeness', 'category=open', 'open');
    expect(lab.csv('open/images.csv')).toHaveLength(31);
  });

  test('an exported continuum imports again, with its levels and landmarks', async () => {
    const { stdout } = await lab.run('import', 'continuum', 'again.likeness', 'raw/colour', '--ends', 'closed,open');
    expect(stdout).toBe('Imported 4 images into the set "colour"; levels 0 to 100; 2 categories; landmarks for 4.\n');
    expect(await lab.fail('import', 'continuum', 'again.likeness', 'faces/closed')).toContain(
      'is not known. Let the names differ in just one number',
    );
    expect((await lab.check('again.likeness')).images).toBe(4);
  });

  test('prepared faces are aligned, masked and matched inside the mask', async () => {
    await lab.run('faces', 'prepare', project, 'set=stimuli,category=open', '--size', '150x203', '--match', 'spectrum');
    await lab.run('faces', 'export', project, 'prepared', 'prepared', '--condition', 'grey');
    await lab.run('export', project, 'masks');
    const mask = await sharp(lab.path('masks/region-masks/inner face/prepared/open/p3.png.png'))
      .toColourspace('b-w')
      .raw()
      .toBuffer();
    const greys = await Promise.all(
      ['p3', 'p4', 'model'].map(async (name) =>
        [...(await readPixels(`prepared/grey/open/${name}.png`))].filter((_, index) => index % 3 === 0),
      ),
    );
    expect(new Set(greys.flatMap((pixels) => pixels.filter((_, index) => mask[index] === 0)))).toEqual(new Set([128]));
    const means = greys.map((pixels) => computeMean(pixels.filter((_, index) => mask[index] > 0)));
    expect(Math.max(...means) - Math.min(...means)).toBeLessThan(0.5);
  });

  test.each([
    [['morph', project, 'closed/p1.png', 'closed/p2.png', '--set', 'RAW'], 'has a set "RAW" already'],
    [['morph', project, 'p1.png', 'open/p1.png'], 'could be'],
    [['morph', project, 'person=nobody', 'open/p1.png'], 'No image has person=nobody'],
    [['morph', project, 'stimuli/closed/p1.png', 'stimuli/open/p1.png', '--levels', '2'], '3 to 201 levels'],
    [['morph', project, 'raw/raw_000.png', 'prepared/open/p1.png', '--no-align'], 'differ in size'],
    [['export', project, 'raw', 'x', '--condition', 'cover-ear'], 'has no position'],
  ])('%j is rejected', async (args, cause) => expect(await lab.fail('faces', ...args)).toContain(cause));
});

test('with responses and no images, only the participants’ curves are fitted', async () => {
  const { stdout } = await lab.run(
    'import',
    'responses',
    'people.likeness',
    lab.write('people.csv', SIMULATED_PARTICIPANTS.csv),
    '--simulated',
  );
  expect(stdout).toBe('Imported 5,040 simulated responses of 12 participants; "s" is the response at high levels.\n');
  await lab.run('run', 'people.likeness', 'human-benchmark');
  await lab.run('export', 'people.likeness', 'alone');
  const fits = readTable('psychometric.csv', 'alone');
  expect(fits).toHaveLength(12);
  for (const { name, pse } of SIMULATED_PARTICIPANTS.people)
    expect(Math.abs(fits.find((fit) => fit.name === name).pse - pse)).toBeLessThan(5);
  expect(readFileSync(lab.path('alone/human-benchmark/figures/people.svg'), 'utf8')).toContain('Simulated responses');

  await lab.run('exclude', 'people.likeness', 's3', '--reason', 'slept');
  expect((await lab.run('export', 'people.likeness', 'alone')).stderr).toContain('out of date');
  expect(existsSync(lab.path('alone/human-benchmark/psychometric.csv'))).toBe(false);
});

describe('a study whose only cue is the mouth', () => {
  const project = 'study.likeness';
  let notes = '';
  beforeAll(async () => void (notes = await runMouthStudy(lab, project)));
  const getFits = (condition: string) =>
    readTable('psychometric.csv').filter((row) => row.observer === 'network' && row.condition === condition);
  const getAttention = (condition: string, measure: string) =>
    readTable('attention.csv').find((row) => row.condition === condition && row.stage === 5 && row.measure === measure);

  test('the curve is lost when the mouth is occluded, and preserved when another feature is', () => {
    for (const occludingCondition of ['cover-mouth', 'only-eyes-medium', 'only-nose-small'])
      expect(getFits(`grey+${occludingCondition}`).map((row) => [row.pse, row.no_pse_reason])).toEqual([
        [null, 'the curve is flat'],
        [null, 'the curve is flat'],
      ]);
    for (const other of ['cover-eyes', 'cover-left-eye', 'cover-right-eye', 'cover-nose'])
      for (const [run, { pse }] of getFits(`grey+${other}`).entries())
        expect(Math.abs(pse - getFits('grey')[run].pse)).toBeLessThan(15);
    expect(getFits('grey').map(({ pse }) => pse > 10 && pse < 90)).toEqual([true, true]);
  });

  test('LayerCAM saliency is concentrated on the mouth', () => {
    const [mouth, ...others] = ['mouth', 'left eye', 'right eye', 'nose'].map((region) => getAttention('grey', region));
    expect(mouth.value).toBeGreaterThan(3 * mouth.area_alone);
    for (const other of others) expect(mouth.value / mouth.area_alone).toBeGreaterThan(other.value / other.area_alone);
  });

  test('no identity is in both splits, and the continuum’s identity is not trained on', () => {
    const imagesBySplit = Object.groupBy(readTable('details/images.csv'), ({ split }) => split);
    const [testIdentities, trainIdentities] = [imagesBySplit.test, imagesBySplit['fine-tuning']].map(
      (rows) => new Set(rows.map(({ image }) => image.split('/')[1])),
    );
    expect([testIdentities.has('model.png'), testIdentities.intersection(trainIdentities).size]).toEqual([true, 0]);
    expect(readTable('accuracy.csv').map(({ accuracy }) => accuracy)).toEqual([1, 1]);
    expect(notes).toContain(
      'Participants were tested in a different condition ("grey") from the networks in 15 of 16 conditions',
    );
  });

  test('the tests match the exported PSEs, and are corrected within their family', () => {
    const humanPses = readTable('psychometric.csv').flatMap(({ observer, pse }) => (observer === 'human' ? pse : []));
    const sd = Math.sqrt((computeMean(humanPses.map((pse) => (pse - computeMean(humanPses)) ** 2)) * 12) / 11);
    for (const [condition, family] of [
      ['colour', 2],
      ['grey+cover-eyes', 5],
    ]) {
      const testRow = readTable('tests.csv').find((row) => row.condition === condition && row.headline === 1);
      expect(testRow.statistic).toBeCloseTo(
        (computeMean(getFits(condition).map(({ pse }) => pse)) - computeMean(humanPses)) / (sd * Math.sqrt(13 / 12)),
        8,
      );
      expect(testRow).toMatchObject({
        test: 'Crawford-Howell',
        df: 11,
        people_condition: 'grey',
        p_corrected: Math.min(1, family * testRow.p),
      });
    }
    expect(readTable('ranking.csv')).toMatchObject([
      { rank: 1, name: 'demo-net', conditions: 'grey', curves_with_pse: 2 },
    ]);
  });

  test('the report has its curves and grids', () => {
    const figures = readdirSync(lab.path('out/human-benchmark/figures')).filter((name) => name.endsWith('.png'));
    expect(figures.map((name) => name.slice(0, -4))).toEqual([
      'attention',
      'curves-apertures',
      'curves-occlusion',
      'curves-whole-face',
      'maps-apertures',
      'maps-occlusion',
      'maps-stages',
      'people',
      'pse',
    ]);
    expect(readFileSync(lab.path('out/human-benchmark/report.html'), 'utf8')).toMatch(
      /Simulated responses.*Crawford and Howell.*Ranking by human-likeness/s,
    );
  });

  test.each([
    [{ categories: ['closed', 'angry'] }, 'No set has images of both closed and angry'],
    [{ conditions: 'cover-ear' }, 'The box "cover-ear" has no position'],
    [{ boxes: { 'cover-nose': { left: FACE_SIZE.width, top: 0, width: 5, height: 5 } } }, 'lies outside the images'],
    [{ network: ['resnet18', 'vgg11'], weights: 'timm/resnet18.a1_in1k' }, 'for one network only'],
    [{ saliency: 'occlusion' }, 'The option "saliency" cannot be'],
  ])('%j is rejected', async (settings, cause) =>
    expect(
      await lab.fail('run', project, 'human-benchmark', ...toOptionArgs({ ...TINY_BENCHMARK_OPTIONS, ...settings })),
    ).toContain(cause),
  );
});
