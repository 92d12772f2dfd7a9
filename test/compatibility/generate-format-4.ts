// Writes the format-4 fixtures and every fixture's expected export. All data are simulated.
// Usage: node generate-format-4.ts CHECKOUT, where CHECKOUT is a built checkout of commit 819356c.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { strToU8, zipSync } from 'fflate';
import { FIXTURE_NAMES, hashTensorData, readExportedTables, readProjectFixture } from './fixtures.ts';

const importReleased = (path: string) => import(pathToFileURL(resolve(process.argv[2], path)).href);
const { Lab, options } = await importReleased('test/support/lab.ts');
const { openCore } = await importReleased('test/support/core.ts');
const { writeSmallStudy } = await importReleased('test/support/small-study.ts');
const { simulatePeople, TINY, writeFaces } = await importReleased('test/support/drawn-faces.ts');
const { MAPPING, sitting } = await importReleased('test/support/experiment.ts');
const { seededModel } = await importReleased('test/support/models.ts');
const { saveModel } = await importReleased('src/main/networks/weights/save.ts');

const lab = new Lab();
process.env.LIKENESS_HOME = lab.home;

const SCREEN = { width: 1920, height: 1080, widthCm: 53, distanceCm: 60 };
const STUDY_OPTIONS = { windows: 2, bootstrapDraws: 200, checkImages: 2 };

function runStudy(project: string, recipe: string, values: object) {
  return lab.run('run', project, recipe, ...options(values));
}

async function installWeights(name: string, model: object): Promise<string> {
  await saveModel(lab.path(`${name}.safetensors`), model);
  await lab.run('weights', 'add', `${name}.safetensors`, '--as', name);
  return `own/${name}`;
}

/** Saves a task, and one session in which the responses alternate between `responses`. */
async function addTaskSession(api, design, responses: string[]): Promise<void> {
  const { name: task } = await api.tasks.save({ design, replaces: null });
  const id = await api.sittings.prepare({ task, screen: SCREEN, newcomer: { participant: 'in-app', number: 1 } });
  const { script } = await api.sittings.script({ task, id, width: SCREEN.width, height: SCREEN.height });
  for (const [position, { imageMs }] of script.trials.entries()) {
    const frames = Math.round((imageMs ?? 800) * 0.06);
    const outcome = {
      response: responses[position % responses.length],
      responseMs: 500 + 7 * position,
      timing: {
        cross: { planned: 30, frames: 30, ms: 500, dropped: 1 },
        image: { planned: imageMs === null ? null : frames, frames, ms: frames / 0.06, dropped: 0 },
        answer: { planned: null, frames: 31, ms: 516.7, dropped: 0 },
      },
      hz: 60,
      screen: SCREEN,
      synchronised: true,
      resumed: false,
    };
    await api.sittings.saveTrial({ id, position, outcome });
  }
}

async function markSimulated(project: string): Promise<void> {
  await using core = await openCore(lab.path(project));
  core.sql("INSERT OR REPLACE INTO settings VALUES ('simulated', 'true')");
}

async function createGazeProject(): Promise<void> {
  const project = 'gaze.likeness';
  const { images, table, regions, recordings, shown } = await writeSmallStudy(lab, 6);
  await lab.run('import', 'stimuli', project, images, '--metadata', table, '--regions', regions);
  await lab.run('import', 'gaze', project, ...recordings);
  lab.write(
    'mapped.asc',
    sitting().replace(/picture (\w+)\.png/g, (_, category) => `picture ${category}1.png`),
  );
  await lab.run('import', 'gaze', project, 'mapped.asc', '--mapping', lab.write('m.yaml', JSON.stringify(MAPPING)));
  const rows = [1, 2, 3].flatMap((participant) =>
    shown.map(({ path }, index) => `r${participant},${path},${index % (participant + 2) ? path.split('/')[0] : 'car'}`),
  );
  lab.write(
    'responses.csv',
    ['participant,image,response,block,shown_ms', ...rows.map((row) => `${row},brief,150`)].join('\n'),
  );
  await lab.run('import', 'responses', project, 'responses.csv', '--simulated');
  await markSimulated(project);
  const weights = await installWeights('seeded', seededModel('demo-net'));
  const focus = { ...STUDY_OPTIONS, network: 'demo-net', weights, runs: 2, epochs: 3, ratios: [] };
  const leaderboard = {
    ...STUDY_OPTIONS,
    network: 'demo-net',
    weights,
    classes: { cat: '0-1', car: '2-4', flower: 5 },
  };
  {
    await using core = await openCore(lab.path(project));
    const { api } = core;
    const stimuli = await api.stimuli.list();
    const findImageId = (path: string) => stimuli.find((image) => image.path === path).id;
    const [[trialId]] = core.rows("SELECT id FROM trials WHERE participant = 's1' ORDER BY position");
    await api.station.exclude({ kind: 'participant', subject: 's4', reason: 'Calibration failed' });
    await api.station.exclude({ kind: 'trial', subject: trialId, reason: 'Blink at onset' });
    await api.station.exclude({ kind: 'image', subject: findImageId('car/car5.png'), reason: 'Ambiguous' });
    for (const [field, value] of Object.entries({ age: '24', sex: 'f', vision: 'normal', group: 'A', version: '2' }))
      await api.station.describe({ name: 's1', field, value });
    await api.station.setTarget(12);
    await api.inspector.saveNote({ image: findImageId('cat/cat0.png'), starred: true, note: 'For the figure' });
    const png = readFileSync(lab.path('regions/face/cat/cat1.png')).toString('base64');
    await api.regions.save({ image: findImageId('cat/cat0.png'), name: 'face', rater: 'Second', png });
    await addTaskSession(api, { paradigm: 'categorisation', practiceTrials: 0 }, ['cat', 'car', 'flower']);
    await api.studies.saveDraft({ recipe: 'human-benchmark', name: 'benchmark draft', runs: 7 });
    await api.studies.saveDraft({ recipe: 'leaderboard', name: 'leaderboard draft', seed: 8 });
    await api.studies.saveDraft({ recipe: 'guided-focus', name: 'focus draft', epochs: 9 });
  }
  await runStudy(project, 'guided-focus', { ...focus, ratios: [0, 0.5, 1], ratioRuns: 2 });
  await runStudy(project, 'guided-focus', {
    ...focus,
    name: 'supervised',
    conditions: ['STD', 'HS', 'gaze-supervised', 'HS-moved', 'gaze-zero'],
    gazeWeights: [1, 10],
    gazeViews: 2,
    gazeBatchSize: 3,
    sweepRuns: 1,
    similarityOf: 'mean-map',
  });
  const dropout = { name: 'dropout', network: 'alexnet', weights: 'random', frozenDropout: true };
  await runStudy(project, 'guided-focus', { ...focus, ...dropout, conditions: 'STD', runs: 1 });
  await runStudy(project, 'leaderboard', leaderboard);
  await lab.run('pack', project, '4-gaze.likeness');
}

async function createFaceProject(): Promise<void> {
  const project = '4-faces.likeness';
  const { images, table } = await writeFaces(lab, 14);
  await lab.run('import', 'stimuli', project, images, '--metadata', table);
  await lab.run('faces', 'copy-landmarks', project);
  const morphOptions = ['--levels', '5', '--no-align', '--mask', 'none', '--match', 'none'];
  await lab.run('faces', 'morph', project, 'closed/model', 'open/model', ...morphOptions);
  lab.write('people.csv', simulatePeople(4, 50, 6, 3).csv);
  await lab.run(
    'import',
    'responses',
    project,
    'people.csv',
    '--simulated',
    '--condition',
    'grey',
    '--continuum',
    'morph',
  );
  await markSimulated(project);
  {
    await using core = await openCore(lab.path(project));
    const design = { paradigm: 'forced-choice', conditions: ['grey'], repeats: 2, practiceTrials: 1 };
    await addTaskSession(core.api, design, ['closed', 'open']);
  }
  await lab.run('task', 'export', project, 'forced-choice', 'lists', '--participants', '1');
  await runStudy(project, 'human-benchmark', { ...TINY, conditions: ['grey', 'grey+cover-eyes', 'grey+cover-mouth'] });
}

/** ResNet-18's 45 MB span two blobs. The backbone's weights are zero, so the file compresses. */
async function createLargeBlobProject(): Promise<void> {
  const project = 'large-blobs.likeness';
  const { images, recordings } = await writeSmallStudy(lab, 6);
  await lab.run('import', 'stimuli', project, images, '--link');
  await lab.run('import', 'gaze', project, ...recordings.slice(0, 2));
  await markSimulated(project);
  const model = seededModel('resnet18');
  const parameters = (name: string, shape: number[]) => {
    const values = model.parameters(name, shape);
    return name.endsWith('.weight') && name !== 'fc.weight' ? values.fill(0) : values;
  };
  const weights = await installWeights('zeros', { ...model, parameters });
  const study = { ...STUDY_OPTIONS, conditions: 'STD', runs: 1, epochs: 1, ratios: [] };
  await runStudy(project, 'guided-focus', { ...study, network: 'resnet18', weights, trainable: 'last-stage' });
  await lab.run('pack', project, '4-large-blobs.likeness');
  await lab.run('import', 'stimuli', '4-large-blobs.likeness', 'faces/open', '--set', 'linked', '--link');
  await lab.run('weights', 'export', project, 'trained.safetensors');
  writeFileSync(
    join(import.meta.dirname, '4-large-blobs.weights.sha256'),
    hashTensorData(lab.path('trained.safetensors')),
  );
}

await createGazeProject();
await createFaceProject();
await createLargeBlobProject();
for (const name of FIXTURE_NAMES.filter((fixtureName) => parseInt(fixtureName) <= 4)) {
  const project = `${name}.likeness`;
  if (name.startsWith('4'))
    writeFileSync(join(import.meta.dirname, `${project}.gz`), gzipSync(readFileSync(lab.path(project)), { level: 9 }));
  else lab.write(project, readProjectFixture(name));
  await lab.run('export', project, `export-${name}`);
  const tables = Object.entries(readExportedTables(lab.path(`export-${name}`)));
  const files = Object.fromEntries(tables.map(([path, text]) => [path, strToU8(text)]));
  writeFileSync(join(import.meta.dirname, `${name}.export.zip`), zipSync(files, { level: 9 }));
}
lab.remove();
