// The human benchmark with imported models whose PSEs are planted, and with portrait images under each fit. All data are simulated.
import { globSync, readFileSync } from 'node:fs';
import { mean, range } from 'es-toolkit';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { encodeNpy } from '../../src/main/io/npy.ts';
import { loadResultByKey } from '../../src/main/pipeline/step-results.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { readImageSize, openImage } from '../../src/main/stimuli/decode.ts';
import {
  drawFace,
  FACE_SIZE,
  simulateParticipants,
  TINY_BENCHMARK_OPTIONS,
  writeFaces,
} from '../helpers/drawn-faces.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { findReportViolations, findTableViolations } from '../helpers/report-violations.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
afterAll(() => workspace.remove());

const LEVELS = range(0, 101, 20);
const { people, csv: responses } = simulateParticipants(12, 50, 5);
const IMPORTED_ONLY = { networks: [], predictions: ['Near', 'Far', 'Step'], maps: ['Near', 'Left'] };
let core: Awaited<ReturnType<typeof openInProcessCore>>;

/** `pses` gives the planted PSE of each run, by condition. */
function importCurves(name: string, pses: Record<string, number[]>) {
  const rows = Object.entries(pses).flatMap(([condition, runPses]) =>
    runPses.flatMap((pse, run) =>
      LEVELS.map(
        (level) => `${condition}/m${level}.png,open,${1 / (1 + Math.exp((pse - level) / 10))},${condition},${run}`,
      ),
    ),
  );
  const file = workspace.write(`${name}.csv`, ['image,class,probability,condition,run', ...rows].join('\n'));
  return core.done(core.api.models.importPredictions({ file, name, replace: true }));
}

/** Each map is 1 in the rectangle `box` of the image, and 0 elsewhere. */
function importBoxMaps(name: string, box: { left: number; top: number; width: number; height: number }) {
  const { width, height } = FACE_SIZE;
  const values = new Float32Array(width * height);
  for (const y of range(box.top, box.top + box.height))
    values.fill(1, y * width + box.left, y * width + box.left + box.width);
  for (const level of LEVELS) workspace.write(`${name}/m${level}.npy`, encodeNpy(values, height, width));
  return core.done(core.api.models.importMaps({ directory: workspace.path(name), name }));
}

/** Runs and exports the study, and returns its report and a reader of its tables. */
async function runStudy(name: string, options: object) {
  const { api, done: waitForJob } = core;
  await waitForJob(api.studies.run({ recipe: 'human-benchmark', name, bootstrapDraws: 200, ...options }));
  await waitForJob(api.project.export({ directory: workspace.path('out'), study: name, overwrite: true }));
  const readTable = (path: string) => workspace.csv('out', name, path);
  const paths = globSync('**/*.csv', { cwd: workspace.path('out', name) });
  expect(findTableViolations(Object.fromEntries(paths.map((path) => [path, readTable(path)])))).toEqual([]);
  const report = await api.studies.report({ study: name });
  expect(findReportViolations(report)).toEqual([]);
  return { readTable, report, methods: JSON.stringify(report.methods) };
}

beforeAll(async () => {
  core = await openInProcessCore(workspace.path('p.likeness'));
  const { api, done: waitForJob } = core;
  const { images, table } = await writeFaces(workspace, 5);
  await waitForJob(api.stimuli.import({ directory: images, metadata: table }));
  for (const level of LEVELS) workspace.write(`morph/m${level}.png`, (await drawFace('model', level / 100)).png);
  workspace.write('morph/m0.tem', readFileSync(workspace.path('faces/closed/model.tem')));
  await waitForJob(
    api.stimuli.import({ directory: workspace.path('morph'), set: 'morph', continuum: { ends: ['closed', 'open'] } }),
  );
  await waitForJob(api.responses.import({ files: [workspace.write('people.csv', responses)], simulated: true }));
  await importCurves('Near', { color: [49, 50, 51], Gray: [44, 45, 46] });
  await importCurves('Far', { '': [85] });
  const steps = LEVELS.map((level) => `m${level},${level > 30 ? 'open' : 'closed'}`);
  const file = workspace.write('step.csv', ['image,response', ...steps].join('\n'));
  await waitForJob(api.models.importPredictions({ file, name: 'Step' }));
  await importBoxMaps('Near', { left: 66, top: 129, width: 8, height: 6 });
  await importBoxMaps('Left', { left: 0, top: 0, width: 20, height: 190 });
  return () => core.session.close();
});

test('imported models recover their planted PSEs and attention, with no network', async () => {
  const { readTable, report, methods } = await runStudy('imported', IMPORTED_ONLY);
  expect(readTable('pse.csv')).toMatchObject([
    { name: 'Near', condition: 'grey', runs: 3, pse: expect.closeTo(45, 3), sd: expect.closeTo(1, 3) },
    { name: 'Near', condition: 'colour', runs: 3, pse: expect.closeTo(50, 3), verdict: 'equivalent' },
    { name: 'Far', condition: 'colour', runs: 1, pse: expect.closeTo(85, 3), verdict: 'differs' },
    { name: 'Step', condition: 'colour', runs: 1, pse: expect.closeTo(30, 3) },
  ]);
  const { people_mean: humanMean, people_sd: humanSd } = readTable('pse.csv')[0];
  expect(humanMean).toBeCloseTo(mean(people.map(({ pse }) => pse)), -0.5);
  expect(readTable('tests.csv').find(({ name, headline }) => name === 'Far' && headline)).toMatchObject({
    statistic: expect.closeTo((85 - humanMean) / (humanSd * Math.sqrt(1 + 1 / 12)), 3),
    family_size: 4,
  });
  expect(readTable('ranking.csv').map(({ name, conditions }) => `${name} ${conditions}`)).toEqual([
    'Near colour',
    'Step colour',
    'Far colour',
  ]);
  const getMeasure = (model: string, measure: string) =>
    readTable('attention.csv').find((row) => row.name === model && row.measure === measure).value;
  expect(getMeasure('Near', 'mouth')).toBeCloseTo(1, 5);
  expect(getMeasure('Left', 'mouth')).toBe(0);
  expect(getMeasure('Left', 'left bias')).toBeCloseTo(1, 5);
  expect(report.notes).toContain('"Far" has no predictions in these conditions: grey.');
  expect(methods).toContain('The class probabilities of Near (3 runs) were computed outside Likeness');
  expect(methods).not.toContain('LayerCAM');
  expect(globSync('**/maps-imported.*', { cwd: workspace.path('out') })).not.toEqual([]);

  const { views, images } = await core.api.inspector.getInfo({ study: 'imported' });
  const addresses = views[0].tiles.map(({ address }) => address);
  expect(await core.api.inspector.captions({ study: 'imported', image: images[6].id, addresses })).toMatchObject([
    { lines: ['99.3% “open”'] },
    { lines: [] },
  ]);
});

test('a model that does not fit the study is named, and a replaced model makes its study out of date', async () => {
  const preview = (options: object) =>
    core.api.studies.preview({ recipe: 'human-benchmark', ...IMPORTED_ONLY, ...options });
  for (const [options, message] of [
    [{ predictions: ['None'] }, 'no imported predictions named "None" for the set "morph". It has: Far, Near, Step'],
    [{ conditions: ['grey'] }, '"Far" have none of the study’s conditions'],
    [{ rankBy: ['grey'] }, 'in which "Far" has no predictions'],
  ])
    expect(await preview(options)).toEqual({ validationError: expect.stringContaining(message) });
  await runStudy('maps only', { networks: [], maps: ['Left'] });
  await importCurves('Far', { '': [80] });
  const studies = await core.api.studies.list();
  expect(studies.flatMap(({ study, outOfDate }) => (outOfDate ? study.name : []))).toEqual(['imported']);
});

test.each([
  ['whole', 'without cropping or distortion to 64 × 86 px for Demo network', { width: 224, height: 302 }],
  ['crop', 'to 64 × 64 px without cropping, which changed their aspect ratio', { width: 224, height: 224 }],
])('with the fit "%s", a network is tested beside an imported model', async (fit, sentence, thumbnailSize) => {
  const options = {
    runs: 1,
    epochs: 2,
    size: 64,
    conditions: ['colour', 'grey+cover-mouth'],
    predictions: ['Near'],
    maps: ['Left'],
  };
  const { readTable, methods } = await runStudy(fit, { ...TINY_BENCHMARK_OPTIONS, ...options, fit });
  expect(methods).toContain(sentence);
  expect(readTable('pse.csv').map(({ name }) => name)).toEqual(['demo-net', 'demo-net', 'Near']);
  const project = core.session.openProject;
  const { conditions, variants } = loadSavedStudy(project, fit, 'human-benchmark').manifest;
  expect(await readImageSize(openImage(loadResultByKey(project, conditions[0].pictures)[0]))).toEqual(thumbnailSize);
  const { mapSizes = [], rows } = loadResultByKey(project, variants[0].attention);
  expect(mapSizes.map(({ width, height }) => height > width)).toEqual(fit === 'whole' ? range(5).map(() => true) : []);
  // A uniform map gives the box's proportion of the image at every layer's size.
  const [box] = readTable('details/boxes.csv');
  const uniformValues = rows.flatMap(({ measures }) => measures.filter(({ name }) => name === 'under cover'));
  const boxProportion = (box.width * box.height) / (FACE_SIZE.width * FACE_SIZE.height);
  expect(uniformValues.map(({ even }) => even)).toEqual(range(5).map(() => expect.closeTo(boxProportion, 5)));
});
