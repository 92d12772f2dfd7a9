// Imported maps and predictions: matching, replacing, and what the project's other operations do with them.
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { encodeNpy } from '../../src/main/io/npy.ts';
import { loadStoredImages } from '../../src/main/project/repositories/images.ts';
import { requireImportedModel } from '../../src/main/project/repositories/imported-models.ts';
import { createPseudonymizer } from '../../src/main/services/export/pseudonyms.ts';
import { loadImportedPredictions } from '../../src/main/steps/imported-sources.ts';
import { createRotatedImage } from '../helpers/image-files.ts';
import { setUpTinyProjects, type TinyProject } from '../helpers/tiny-project.ts';

const { lab: workspace, writeFile, openProject } = setUpTinyProjects();
const IMAGES = ['cat/a.png', 'cat/1.png', 'dog/1.png'];
const MAP_FILES = ['a.npy', 'cat/1.npy', 'dog/1.png.npy'];
let directoryCount = 0;

function importMaps(project: TinyProject, files: string[], { peak = 1, shape = [4, 4], ...options } = {}) {
  const directory = `maps-${++directoryCount}`;
  for (const [index, file] of files.entries()) {
    const values = new Float32Array(shape[0] * shape[1]).fill(0.5).fill(peak, index, index + 1);
    workspace.write(`${directory}/${file}`, encodeNpy(values, shape[0], shape[1]));
  }
  return project.done(
    project.api.models.importMaps({ directory: workspace.path(directory), name: 'Gauss', ...options }),
  );
}

const importPredictions = (project: TinyProject, lines: string[], options = {}) =>
  project.done(
    project.api.models.importPredictions({ file: writeFile('p.csv', lines.join('\n')), name: 'Net', ...options }),
  );

const listModels = async ({ api }: TinyProject) =>
  (await api.models.list()).map(({ name, kind, set, imageCount }) => `${name} ${kind} ${set} ${imageCount}`);

async function createProject() {
  const project = await openProject();
  await project.importImages(IMAGES);
  return project;
}

/** Returns [run, image × category] in the order cat/1, cat/a, dog/1. */
function loadProbabilities({ session }: TinyProject, condition?: string) {
  const project = session.openProject;
  const model = requireImportedModel(project, 'predictions', 'net', 'stimuli');
  const runs = loadImportedPredictions(project, model, loadStoredImages(project), {
    categories: ['cat', 'dog'],
    condition,
  });
  return runs.map(({ probabilities }) => Array.from(probabilities, (value) => Number(value.toFixed(6))));
}

test('maps are matched by name, and a failed import changes nothing', async () => {
  await using project = await createProject();
  const blobs = project.rows('SELECT digest FROM blobs');
  for (const [files, options, message] of [
    [['a.npy', '1.npy'], {}, '1.npy fits several images (stimuli/cat/1.png, stimuli/dog/1.png)'],
    [['a.npy', 'a.png.npy'], {}, 'a.npy, a.png.npy name the same image, cat/a.png'],
    [['b.npy'], {}, 'no name matches an image. It has b.npy'],
    [MAP_FILES, { shape: [4, 8] }, /a.npy: the map is 8 × 4 and its image is 64 × 64.* applies to 1.npy, 1.png.npy.$/],
    [MAP_FILES, { peak: NaN }, 'dog/1.png.npy: the value at index [0, 2] is NaN'],
  ])
    await expect(importMaps(project, files, options)).rejects.toThrow(message);
  await expect(importMaps(project, MAP_FILES, { name: 'Centre bias' })).rejects.toThrow('the name of a baseline');
  expect(await listModels(project)).toEqual([]);
  expect(project.rows('SELECT digest FROM blobs')).toEqual(blobs);

  const { warnings } = await importMaps(project, ['a.npy', 'cat/1.npy', 'b.npy'], { shape: [4, 8], stretch: true });
  expect(warnings).toEqual([
    expect.stringContaining('skipped 1 name that matches no image: b.npy'),
    expect.stringContaining('1 image is missing: dog/1.png'),
  ]);
  await expect(importMaps(project, MAP_FILES, { name: 'gauss' })).rejects.toThrow('Use --replace');
  expect(await listModels(project)).toEqual(['Gauss maps stimuli 2']);
  await importMaps(project, MAP_FILES, { name: 'gauss', replace: true });
  expect((await importMaps(project, MAP_FILES)).summary).toContain('already');
  expect(await listModels(project)).toEqual(['Gauss maps stimuli 3']);
  expect(project.rows('SELECT digest FROM blobs')).toHaveLength(blobs.length + 3);
  await project.api.models.remove({ ids: (await project.api.models.list()).map(({ id }) => id) });
  expect(project.rows('SELECT digest FROM blobs')).toEqual(blobs);
});

test('predictions become the probabilities of categories, by run and condition', async () => {
  await using project = await createProject();
  const responses = ['10', '2'].flatMap((run) =>
    IMAGES.map((image) => `${image},${run === '2' ? 'Cat' : 'DOG'},Gray,${run}`),
  );
  await importPredictions(project, ['image,response,condition,run', ...responses]);
  expect(loadProbabilities(project, 'grey')).toEqual([
    [1, 0, 1, 0, 1, 0],
    [0, 1, 0, 1, 0, 1],
  ]);
  expect(() => loadProbabilities(project)).toThrow('have no condition "colour". They have: grey');

  const probabilities = ['cat/1,cat,0.1', 'cat/1,dog,0.3', 'cat/1,fox,0.6', 'a,cat,0.8', 'dog/1,dog,0.7'];
  const { warnings } = await importPredictions(project, ['image,class,probability', ...probabilities], {
    replace: true,
  });
  expect(warnings).toEqual([expect.stringContaining('name no category of the project: fox')]);
  expect(loadProbabilities(project)).toEqual([[0.25, 0.75, 0.8, 0.2, 0.3, 0.7]]);

  await importPredictions(project, ['image,response', 'a,cat', 'cat/1,cat'], { replace: true });
  expect(() => loadProbabilities(project)).toThrow('lack 1 image of this study: dog/1.png');
  await importPredictions(project, ['image,response', 'a,cat', 'cat/1,cat', 'dog/1,fox'], { replace: true });
  expect(() => loadProbabilities(project)).toThrow('give "fox" for dog/1.png');
  for (const [lines, message] of [
    [['image,class', 'a,cat'], 'line 1: the table needs a column "response"'],
    [['image,response', 'a,cat', 'a,dog'], 'line 3: a has a response in line 2 already'],
    [['image,response', 'a,'], 'line 2: the column "response"'],
    [['image,class,probability', 'a,cat,NaN'], 'line 2: the column "probability" has no finite value'],
    [['image,class,probability', 'a,cat,-2.5'], 'line 2: the probability is -2.5'],
    [['image,class,probability', 'a,cat,0.9', 'a,dog,0.9'], 'sum to 1.80'],
  ])
    await expect(importPredictions(project, lines, { replace: true })).rejects.toThrow(message);
});

test('a merge adds models, keeps its own version of a name, and respects removals', async () => {
  await using office = await createProject();
  await using station = await openProject(office);
  await importMaps(office, MAP_FILES);
  await importMaps(station, MAP_FILES, { peak: 2 });
  await importPredictions(station, ['image,response', 'a,cat']);
  const selectMaps = "SELECT digest FROM model_outputs JOIN imported_models ON id = model_id WHERE kind = 'maps'";
  const officeMaps = office.rows(selectMaps);
  expect(JSON.stringify(await office.merge(station))).toContain('differ, and this project’s are kept: the maps Gauss');
  expect(await listModels(office)).toEqual(['Gauss maps stimuli 3', 'Net predictions stimuli 1']);
  expect(office.rows(selectMaps)).toEqual(officeMaps);
  await office.api.models.remove({ ids: [(await office.api.models.list())[1].id] });
  await office.merge(station);
  expect(await listModels(office)).toHaveLength(1);
  await office.merge(station, { restoreRemoved: true });
  expect(await listModels(office)).toHaveLength(2);

  await using other = await openProject();
  await other.importImages(IMAGES, { variant: 'other' });
  await other.merge(station, { sets: [['stimuli', 'station']] });
  expect(await listModels(other)).toEqual(['Gauss maps station 3', 'Net predictions station 1']);
  expect(await other.api.project.check()).toMatchObject({ ok: true });
});

test('models survive compaction and packing, and a corrupt map is found and reported as lost', async () => {
  await using project = await createProject();
  await importMaps(project, MAP_FILES);
  await project.done(project.api.project.compact({ unusedResults: true }));
  const path = workspace.path('packed.likeness');
  await project.done(project.api.project.pack({ path }));
  new Database(path).exec("UPDATE blobs SET data = x'00' WHERE digest = (SELECT digest FROM model_outputs)").close();
  await using corrupt = await openProject({ name: 'packed.likeness' });
  expect(await listModels(corrupt)).toEqual(['Gauss maps stimuli 3']);
  expect(await corrupt.api.project.check()).toMatchObject({ problems: ['1 stored file with a wrong checksum'] });
  const recovery = await project.done(project.api.project.recover({ path, to: workspace.path('recovered.likeness') }));
  expect(JSON.stringify(recovery)).toContain('Import them again with --replace: Gauss');
  await using recovered = await openProject({ name: 'recovered.likeness' });
  expect(await listModels(recovered)).toEqual(['Gauss maps stimuli 2']);
  expect(await recovered.api.project.check()).toMatchObject({ ok: true });
});

test('outputs are removed with their image, and when its orientation changes', async () => {
  await using project = await createProject();
  const { api, done: waitForJob } = project;
  workspace.write('rotated/r.png', await createRotatedImage(3));
  await waitForJob(api.stimuli.import({ directory: workspace.path('rotated'), orientation: 'apply' }));
  await importMaps(project, ['a.npy', 'r.npy'], { stretch: true, name: 'Gaze of Wilhelmina' });
  await project.importFixations('gaze.csv', ['Wilhelmina,cat/a.png,30']);
  expect(createPseudonymizer(project.session.openProject).texts('Gaze of Wilhelmina')).toMatch(/^Gaze of P[A-Z]{8}$/);
  const { warnings } = await waitForJob(api.stimuli.files.orient({ mode: 'ignore' }));
  expect(warnings).toEqual([expect.stringContaining('were removed for r.png')]);
  expect(await listModels(project)).toEqual(['Gaze of Wilhelmina maps stimuli 1']);
  await api.stimuli.removeImage({ image: 'cat/a.png' });
  expect(await listModels(project)).toEqual([]);
});
