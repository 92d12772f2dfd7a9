// Tests a leaderboard of imported models on images of mixed sizes: its ranking, AOIs and subgroups.
import { mean, range } from 'es-toolkit';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { loadStudyInspection } from '../../src/main/services/studies/inspector.ts';
import { buildStudyPresentation } from '../../src/main/services/studies/report.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { findReportViolations, findTableViolations } from '../helpers/report-violations.ts';
import { loadStudyTables } from '../helpers/study-tables.ts';
import {
  getResponse,
  getTargetValue,
  isParticipantCorrect,
  PARTICIPANTS,
  TARGET_IMAGES,
  writeMaps,
  writeTargetStudy,
  type TargetImage,
} from '../helpers/target-study.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
afterAll(() => workspace.remove());
const projectPath = workspace.path('project.likeness');

/** Whether each run of the model "Target" is correct on an image. */
const RUNS = [({ index }: TargetImage) => index % 4 !== 0, ({ index }: TargetImage) => index % 3 !== 0];

let core: Awaited<ReturnType<typeof openInProcessCore>>;

const importMaps = (name: string, getValue: Parameters<typeof writeMaps>[2], images = TARGET_IMAGES) =>
  core.done(
    core.api.models.importMaps({ name, directory: writeMaps(workspace, name, getValue, images), replace: true }),
  );

function importPredictions(name: string, runs: typeof RUNS) {
  const rows = runs.flatMap((isCorrect, runIndex) =>
    TARGET_IMAGES.map((image) => [`${image.name}.png`, `seed${runIndex}`, getResponse(image, isCorrect(image))]),
  );
  const file = workspace.write(`${name}.csv`, ['image,run,response', ...rows].join('\n'));
  return core.done(core.api.models.importPredictions({ name, file, replace: true }));
}

beforeAll(async () => {
  const { fixations, responses, ...stimuli } = await writeTargetStudy(workspace);
  core = await openInProcessCore(projectPath);
  await core.done(core.api.stimuli.import(stimuli));
  await core.done(core.api.gaze.import({ files: [fixations] }));
  await core.done(core.api.responses.import({ files: [responses] }));
  await importMaps('Target', getTargetValue);
  // This model finds the target indoors, and outdoors has a peak in the top left corner.
  await importMaps('Indoor', (image, x, y) =>
    getTargetValue(image.scene === 'indoor' ? image : { ...image, x: 0, y: 0 }, x, y),
  );
  await importMaps('Sharp', (image, x, y) => getTargetValue(image, x, y, 0.03));
  await importPredictions('Target', RUNS);
  await importPredictions('Classifier', RUNS.slice(1));
  return () => core.session.close();
});

const DEFAULTS = {
  recipe: 'leaderboard',
  networks: [],
  windows: 1,
  checkImages: 0,
  bootstrapDraws: 200,
  device: 'cpu',
};

function loadResults(name: string) {
  const { report } = buildStudyPresentation(core.session.openProject, loadSavedStudy(core.session.openProject, name));
  const tables = loadStudyTables(projectPath, name);
  const findRow = (entryName: string) => tables['leaderboard.csv'].find((row) => row.name === entryName);
  return { report, tables, findRow, methods: report.methods.map(({ text }) => text).join(' ') };
}

async function runLeaderboard(name: string, options: object) {
  await core.done(core.api.studies.run({ ...DEFAULTS, name, ...options }));
  return loadResults(name);
}

function computeKappa(first: boolean[], second: boolean[]) {
  const [firstAccuracy, secondAccuracy] = [first, second].map((trials) => mean(trials.map(Number)));
  const expected = firstAccuracy * secondAccuracy + (1 - firstAccuracy) * (1 - secondAccuracy);
  return (mean(first.map((isCorrect, index) => Number(isCorrect === second[index]))) - expected) / (1 - expected);
}

describe('a leaderboard of imported models', () => {
  const options = { maps: ['target', 'Indoor'], predictions: ['Target', 'Classifier'], splitBy: 'scene', windows: 2 };
  let results: ReturnType<typeof loadResults>;
  beforeAll(async () => {
    expect(await core.api.studies.preview({ ...DEFAULTS, ...options })).toMatchObject({ needsEngine: false });
    results = await runLeaderboard('imported', options);
  });

  test('ranks them with intervals and tests, and without the checks that need a network', () => {
    const { report, tables, findRow, methods } = results;
    expect(tables['leaderboard.csv'].filter(({ method }) => method)).toMatchObject([
      {
        name: 'Target',
        rank: 1,
        method: 'imported',
        randomisation_check: 'not applicable',
        accuracy: expect.closeTo((9 + 8) / 24, 9),
      },
      { name: 'Indoor', rank: 2, accuracy: null, n_images: 12 },
    ]);
    expect(findRow('Classifier')).toMatchObject({ rank: null, unranked_reason: 'it has no maps', accuracy: 8 / 12 });
    expect(findRow('Target').score).toBeGreaterThan(0.95);
    expect(findRow('Target').score_low).toBeLessThan(findRow('Target').score);
    expect(tables['tests.csv'].find(({ comparison }) => comparison === 'Target - Centre bias').p).toBeLessThan(0.001);
    expect(report.tables.find(({ topic }) => topic === 'Checks').rows[0].cells).toContain('not applicable');
    expect(methods).toContain('The maps of Target were computed outside Likeness');
    expect(methods).not.toMatch(/untrained|The networks were/i);
    expect([...findTableViolations(tables), ...findReportViolations(report)]).toEqual([]);
  });

  test('averages error consistency over the runs of a model, and ranks by it', async () => {
    const expected = RUNS.map((isCorrect) =>
      mean(
        range(PARTICIPANTS.length).map((participantIndex) =>
          computeKappa(
            TARGET_IMAGES.map(isCorrect),
            TARGET_IMAGES.map((image) => isParticipantCorrect(participantIndex, image)),
          ),
        ),
      ),
    );
    const { tables } = await runLeaderboard('errors', { ...options, rankBy: 'error-consistency' });
    expect(tables['leaderboard.csv']).toMatchObject([
      { name: 'Target', rank: 1, score: expect.closeTo(mean(expected), 6) },
      { name: 'Classifier', rank: 2, score: expect.closeTo(expected[1], 6) },
      { name: 'Indoor', rank: null, unranked_reason: 'it has no predictions' },
    ]);
    expect(tables['accuracy.csv'].slice(0, 3)).toMatchObject([
      { name: 'Target', run: 'seed0', accuracy: 9 / 12 },
      { name: 'Target', run: 'seed1', accuracy: 8 / 12 },
      { name: 'Classifier', run: null },
    ]);
  });

  test('finds the planted difference between subgroups', () => {
    const { tables } = results;
    for (const level of ['indoor', 'outdoor']) {
      const paths = TARGET_IMAGES.filter(({ scene }) => scene === level).map(({ name }) => `${name}.png`);
      const scores = tables['similarity.csv'].filter(({ name, image }) => name === 'Indoor' && paths.includes(image));
      expect(
        tables['estimates.csv'].find(
          (row) => row.measure === 'cc' && row.condition === 'Indoor' && row.level === level,
        ),
      ).toMatchObject({ n_images: 6, estimate: expect.closeTo(Math.tanh(mean(scores.map((row) => row.fisher_z))), 5) });
    }
    const findTest = (measure: string, comparison: string) =>
      tables['tests.csv'].find((row) => row.measure === measure && row.comparison === comparison);
    expect(findTest('cc (scene: indoor)', 'Indoor - Target').difference).toBe(0);
    expect(findTest('cc (scene: outdoor)', 'Indoor - Target').ci_high).toBeLessThan(-0.9);
    expect(findTest('cc', 'entry x scene').p).toBeLessThan(0.01);
  });

  test('gives the AOI index of every entry and of the participants', () => {
    const { tables } = results;
    const indices = tables['estimates.csv'].filter(
      ({ measure, from_ms }) => measure === 'target index' && from_ms === null,
    );
    expect(indices.map(({ condition }) => condition)).toEqual(['Target', 'Indoor', 'People']);
    expect(indices[0].ci_low).toBeGreaterThan(10);
    // A Gaussian has 70% of its mass where it exceeds 0.3 of its peak. Smoothing the mask lowers that slightly.
    const proportions = tables['details/regions.csv'].filter(({ condition }) => condition === 'Target');
    expect(proportions).toHaveLength(12);
    for (const { share_inside: proportion } of proportions) expect(Math.abs(proportion - 0.7)).toBeLessThan(0.06);
  });

  test('shows each map at its own size in the inspector', () => {
    const inspection = loadStudyInspection(core.session.openProject, 'imported');
    expect(inspection.views[0].tiles.map(({ title }) => title)).toEqual(['People', 'Target', 'Indoor']);
    expect(inspection.getMap({ variant: 'Target' }, { image: 1 })).toMatchObject({ width: 48, height: 96 });
    expect(inspection.getCaption({ variant: 'Target' }, { image: 1 }).lines).toContain('Predicts “dog” in 2 of 2 runs');
  });
});

test('invalid options are refused with their cause', async () => {
  await importMaps('Partial', getTargetValue, TARGET_IMAGES.slice(2));
  await importMaps('People', getTargetValue);
  for (const [options, message] of [
    [{ maps: 'Partial' }, /lack 2 images of this study: image-00.png, image-01.png/],
    [{ maps: 'Absent' }, /no imported maps named "Absent"/],
    [{ maps: 'People' }, /Two rows would be called "People"/],
    [{}, /"networks", "maps" or "predictions"/],
    [{ predictions: 'Classifier', rankBy: 'nss' }, /needs a model in the option "networks" or "maps"/],
    [{ predictions: 'Classifier', fitBlur: true }, /"fitBlur"/],
    [{ predictions: 'Classifier', splitBy: 'scene' }, /"splitBy"/],
  ] as const)
    await expect(runLeaderboard('refused', options)).rejects.toThrow(message);
});

test('replacing or removing an import marks the study out of date, and leaves its results readable', async () => {
  const isOutOfDate = async () =>
    (await core.api.studies.list()).find(({ study }) => study.name === 'changed').outOfDate;
  const { tables } = await runLeaderboard('changed', { maps: 'Sharp', predictions: 'Classifier', fit: 'crop' });
  expect(await isOutOfDate()).toBe(false);
  await importPredictions('Classifier', RUNS.slice(0, 1));
  expect(await isOutOfDate()).toBe(true);
  await importPredictions('Classifier', RUNS.slice(1));
  expect(await isOutOfDate()).toBe(false);
  await importMaps('Sharp', getTargetValue);
  expect(await isOutOfDate()).toBe(true);
  const inspection = loadStudyInspection(core.session.openProject, 'changed');
  expect(() => inspection.getMap({ variant: 'Sharp' }, { image: 0 })).toThrow(/replaced or removed/);
  await core.api.models.remove({ ids: (await core.api.models.list()).map(({ id }) => id) });
  expect(await isOutOfDate()).toBe(true);
  expect(loadResults('changed').tables).toEqual(tables);
});
