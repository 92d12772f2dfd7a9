// Tests how a leaderboard uses its randomisation checks, and which class it reports as explained.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import { saveStep, loadStepValue } from '../../src/main/project/repositories/steps.ts';
import { buildStudyPresentation } from '../../src/main/services/studies/report.ts';
import { parseStudy } from '../../src/main/recipes/registry.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { serialize } from '../../src/main/io/serialization.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { createSeededModel } from '../helpers/models.ts';
import { parseTable } from '../helpers/study-tables.ts';
import { writeTinyStudy } from '../helpers/tiny-studies.ts';

const lab = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', lab.home);
afterAll(() => lab.remove());

let core: Awaited<ReturnType<typeof openInProcessCore>>;
beforeAll(async () => {
  const files = await writeTinyStudy(lab, 'input', 'leaderboard', { seed: 1, participantCount: 3, imageCount: 3 });
  await saveModel(lab.path('kinds.safetensors'), createSeededModel('demo-net'));
  core = await openInProcessCore(lab.path('project.likeness'));
  await core.done(core.api.stimuli.import({ directory: files.images, metadata: files.metadata }));
  await core.done(core.api.gaze.import({ files: [files.fixations] }));
  return () => core.session.close();
});

const KINDS = { network: 'demo-net', weights: lab.path('kinds.safetensors'), name: 'Kinds' };

async function runLeaderboard(options: object) {
  const defaults = { networks: [KINDS], saliency: 'layer-cam', windows: 1, checkImages: 0, device: 'cpu' };
  await core.done(core.api.studies.run({ recipe: 'leaderboard', ...defaults, ...options }));
  return loadSavedStudy(core.session.openProject, 'leaderboard');
}

function buildPresentation(savedStudy: Awaited<ReturnType<typeof runLeaderboard>>) {
  const { report, tables } = buildStudyPresentation(core.session.openProject, savedStudy);
  const methods = report.methods.map(({ text }) => text).join(' ');
  return { report, methods, getRows: (path: string) => parseTable(tables()[path]) };
}

test('LayerCAM is not in the default leaderboard', () => {
  expect(parseStudy({ recipe: 'leaderboard' }).saliency).toEqual(['grad-cam']);
});

test('an entry that fails the check is listed and not ranked, and a check of empty maps is undefined', async () => {
  const savedStudy = await runLeaderboard({ layers: ['conv2', 'conv3', 'conv4'], checkImages: 3 });
  // The measured rank correlations are replaced, so that each outcome occurs. An empty map gives NaN.
  const correlations = [
    [0.8, 0.9, 0.95],
    [NaN, NaN, NaN],
    [-0.7, 0.9, NaN],
  ];
  const project = core.session.openProject;
  const key = savedStudy.manifest.entries[0].checks;
  const checks = loadStepValue(project, key).map((check, entry) => ({
    ...check,
    randomised: check.randomised.map(() => correlations[entry]),
  }));
  const step = {
    key: 'edited',
    task: 'check-saliency',
    version: 1,
    parameters: {},
    inputs: {},
    device: '',
    engine: '',
  };
  await saveStep(project, step, lab.write('checks', serialize(checks)));
  const entries = savedStudy.manifest.entries.map((entry) => ({ ...entry, checks: 'edited' }));
  const buildPresentationAtRevision = (methodRevision: number) =>
    buildPresentation({ ...savedStudy, manifest: { ...savedStudy.manifest, entries, methodRevision } });

  const { report, methods, getRows } = buildPresentationAtRevision(savedStudy.manifest.methodRevision);
  const rows = getRows('leaderboard.csv').filter(({ layer }) => layer);
  expect(rows.map(({ rank }) => rank)).toEqual([1, 2, null]);
  expect(rows.toSorted((a, b) => a.layer.localeCompare(b.layer))).toMatchObject([
    { randomisation_check: 'failed', rank: null, unranked_reason: 'it fails the randomisation check' },
    { randomisation_check: 'undefined', unranked_reason: null },
    { randomisation_check: 'passed', unranked_reason: null },
  ]);
  expect(report.tables[0].rows.at(-1).cells).toEqual(
    expect.arrayContaining(['Kinds, conv2', 'it fails the randomisation check']),
  );
  expect(report.findings).toContain('Not ranked, because it fails the randomisation check: “Kinds, conv2”.');
  expect(report.notes.join()).toContain('The randomisation check is undefined for “Kinds, conv3”');
  expect(methods).toContain('This check is undefined for Kinds, conv3');
  const findCheck = (rows) => rows.findLast(({ check }) => check === 'randomisation');
  expect(findCheck(getRows('saliency-checks.csv'))).toMatchObject({ value_low: -1, value_high: 1, n_images: 2 });

  // A study that the released version saved keeps its ranks.
  const savedRows = buildPresentationAtRevision(1).getRows('leaderboard.csv');
  expect(savedRows.flatMap(({ rank }) => rank ?? [])).toEqual([1, 2, 3]);
});

test('the methods and the export name the class that was explained', async () => {
  const listExplainedClasses = ({ getRows }, name = 'Kinds') =>
    getRows('similarity.csv').flatMap((row) => (row.name === name ? row.explained_class : []));

  const unmapped = buildPresentation(await runLeaderboard({}));
  expect(unmapped.methods).toContain('of the top-scoring one of the network’s own classes.');
  expect(unmapped.methods).not.toContain('true category');
  expect(unmapped.getRows('leaderboard.csv').find(({ rank }) => rank).explained).toBe('top class');
  expect(listExplainedClasses(unmapped)).toEqual(Array(3).fill(expect.stringMatching(/^kind \d$/)));

  // With one class for each category, the predicted category is the top class if that is among them.
  const [topClass] = listExplainedClasses(unmapped);
  const classes = { cat: topClass === 'kind 0' ? 1 : 0, dog: topClass };
  const predicted = buildPresentation(await runLeaderboard({ classes, saliencyClass: 'predicted' }));
  expect(predicted.methods).toContain('of the predicted category.');
  expect(listExplainedClasses(predicted)[0]).toBe('dog');

  const untrained = { network: 'demo-net', weights: 'random', name: 'Random' };
  const mixed = buildPresentation(await runLeaderboard({ networks: [KINDS, untrained] }));
  expect(mixed.methods).toContain('own classes for Kinds, and each image’s true category for Random.');
  expect(listExplainedClasses(mixed, 'Random')).toEqual(['cat', 'dog', 'cat']);
});
