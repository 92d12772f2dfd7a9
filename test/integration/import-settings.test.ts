// Saved import settings, and the rules for the files of one import.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { decodeGaze } from '../../src/main/gaze/stored-gaze.ts';
import { loadTrialWithGaze } from '../../src/main/project/repositories/trials.ts';
import { ASC_HEADER, buildAscTrial } from '../helpers/asc.ts';
import { openCore } from '../helpers/core.ts';
import { EXPERIMENT_MAPPING, simulateSession } from '../helpers/experiment.ts';
import { TestWorkspace, root } from '../helpers/workspace.ts';

let lab: TestWorkspace;
let core: Awaited<ReturnType<typeof openCore>>;
let projectCount = 0;
beforeAll(async () => {
  lab = new TestWorkspace();
  core = await openCore();
});
beforeEach(() => core.api.project.open({ path: lab.path(`${++projectCount}.likeness`), mode: 'create' }));
afterEach(() => core.api.project.close());
afterAll(async () => {
  await core.session.close();
  lab.remove();
});

const getCasePath = (name: string) => join(root, 'test', 'cases', 'saved-mapping', name);
const readCaseMapping = (name: string) => parse(readFileSync(getCasePath(name), 'utf8'));
const importFiles = (files: string[], options = {}) => core.done(core.api.gaze.import({ files, ...options }));
const listNames = async () => (await core.api.gaze.settings.list()).map(({ name }) => name);
const listImages = (participant: string) =>
  core.rows(`SELECT image_name FROM trials JOIN viewings ON trial_id = id WHERE participant = '${participant}'`).flat();

function loadTrial(participant: string) {
  const [[id]] = core.rows(`SELECT id FROM trials WHERE participant = '${participant}'`) as string[][];
  const trial = loadTrialWithGaze(core.session.openProject, id);
  return { durations: [...decodeGaze(trial).events.duration], placement: trial.viewings[0].placement };
}

/** A recording of another experiment on the same tracker, whose messages give the image position. */
const OTHER_EXPERIMENT =
  ASC_HEADER + buildAscTrial(1, [{ position: [9, 9], ms: 100, message: '!V IMGLOAD TOP_LEFT a.png 5 5' }]);

test('case saved-mapping: seconds apply only to tables with the same columns, with a warning', async () => {
  await importFiles([getCasePath('seconds.csv')], { mapping: readCaseMapping('s.yaml') });
  const other = await importFiles([getCasePath('millis.csv')]);
  expect(loadTrial('q2').durations).toEqual([250, 300]);
  expect(other.warnings.join()).toContain('“Table, seconds.csv” were not applied');

  const same = await importFiles([lab.write('more.csv', 'X;Y;Duration;Image;Participant\n5;5;0,4;a.png;q3\n')]);
  expect(loadTrial('q3').durations).toEqual([400]);
  expect(same.summary).toContain('Used the saved import settings “Table, seconds.csv”.');
  await expect(
    importFiles([lab.write('ms.csv', 'participant,image,x,y,duration\nq4,a.png,5,5,250\n')]),
  ).rejects.toThrow(/look like milliseconds.*saved import settings “Table, seconds.csv”/);
});

test('case saved-mapping: default columns mean image pixels, unless settings are chosen', async () => {
  await importFiles([getCasePath('screen.csv')], { mapping: readCaseMapping('screen.yaml'), settingsName: 'Screen' });
  const { warnings } = await importFiles([getCasePath('image-px.csv')]);
  expect(loadTrial('q2').placement).toEqual({ anchor: 'top-left', x: 0, y: 0 });
  expect(warnings.join()).toContain('“Screen” were not applied, because its default column names mean image pixels');
  await importFiles([getCasePath('image-px.csv')], { settingsName: 'screen' });
  expect(loadTrial('q2').placement).toEqual({ anchor: 'centre', x: 200, y: 150 });
  expect(await listNames()).toEqual(['Screen']);
});

test('two experiments on one tracker each get their own settings', async () => {
  await importFiles([lab.write('p1.asc', simulateSession())], { mapping: EXPERIMENT_MAPPING, settingsName: 'Sides' });
  await importFiles([lab.write('p2.asc', OTHER_EXPERIMENT)]);
  expect(loadTrial('p2').placement).toEqual({ anchor: 'top-left', x: 5, y: 5 });
  await importFiles([lab.path('p2.asc')], { mapping: { placement: 'fill' } });
  const otherScreen = simulateSession({ drift: 2 }).replaceAll('1919', '1279');
  const files = [
    lab.write('p3.asc', simulateSession({ drift: 1 })),
    lab.write('p4.asc', OTHER_EXPERIMENT + '\n'),
    lab.write('p5.asc', otherScreen),
  ];
  const { summary } = await importFiles(files);
  expect(summary).toContain('Used the saved import settings “Sides” for p3.asc, and “EyeLink, p2.asc” for p4.asc.');
  expect([listImages('p3').length, loadTrial('p4').placement.anchor, listImages('p5')]).toEqual([4, 'rectangle', []]);
});

test('mappings of format 4 are listed, applied where they match, and can be selected', async () => {
  const released = { EyeLink: EXPERIMENT_MAPPING, Table: { timeUnit: 's' } };
  core.sql(`INSERT INTO settings VALUES ('mappings', '${JSON.stringify(released)}')`);
  expect(await listNames()).toEqual(['EyeLink', 'Table']);
  const files = [
    lab.write('p1.asc', simulateSession()),
    lab.write('p2.asc', OTHER_EXPERIMENT),
    getCasePath('millis.csv'),
  ];
  const { summary } = await importFiles(files);
  expect(summary).toContain('“EyeLink” for p1.asc.');
  expect([listImages('p1').length, listImages('p2'), loadTrial('q2').durations]).toEqual([4, ['a.png'], [250, 300]]);
  await importFiles([getCasePath('seconds.csv')], { settingsName: 'Table' });
  expect(loadTrial('q1').durations).toEqual([250, 300]);
});

test('one recording’s trial list is a pattern for each recording’s list, and sidecar files are not imported', async () => {
  const buildAsc = (x: number) => ASC_HEADER + buildAscTrial(1, [{ position: [x, 9], ms: 100 }]);
  const recordings = [1, 2, 3].map((number) => lab.write(`lists/s${number}.asc`, buildAsc(number)));
  const lists = [1, 2, 3].map((number) => lab.write(`lists/log/order-s${number}.csv`, `image\n${number}.png\n`));
  await importFiles([lists[0], ...recordings.slice(0, 2)], { mapping: { placement: 'fill', trialList: lists[0] } });
  await importFiles([recordings[2]]);
  expect(['s1', 's2', 's3'].flatMap(listImages)).toEqual(['1.png', '2.png', '3.png']);
});

test('both eyes’ BIDS files in one import are one recording', async () => {
  lab.write('bids/sub-1_physio.json', JSON.stringify({ Columns: ['timestamp', 'x_coordinate', 'y_coordinate'] }));
  const files = ['left', 'right'].map((eye, index) =>
    lab.write(`bids/sub-1_recording-${eye}_physio.tsv.gz`, gzipSync(`0\t${index + 5}\t9\n2\t${index + 5}\t9\n`)),
  );
  const { summary, warnings } = await importFiles(files);
  expect(summary).toBe('Imported 1 trial of 1 participant.');
  expect(warnings.filter((warning) => warning.includes('recording-right'))).toEqual([]);
});

test('files with the same name are one participant only where that is plausible', async () => {
  const writeRecordings = (...paths: string[]) =>
    paths.map((path, index) => lab.write(path, simulateSession({ drift: index })));
  await expect(importFiles(writeRecordings('ana/task.asc', 'ben/task.asc'))).rejects.toThrow(
    'their file names are the same',
  );
  const { summary } = await importFiles(
    writeRecordings('day1/ana.asc', 'day2/ana.asc', 'faces/p01.asc', 'scenes/p01.asc'),
  );
  expect(summary).toContain('of 2 participants');
});

test('the command line names, lists, renames, ignores and resets import settings', async () => {
  const buildImportArgs = (...args: string[]) => [
    'import',
    'gaze',
    'cli.likeness',
    getCasePath('seconds.csv'),
    ...args,
  ];
  const runSettings = async (...args: string[]) => (await lab.run('import-settings', 'cli.likeness', ...args)).stdout;
  await lab.run(...buildImportArgs('--mapping', getCasePath('s.yaml'), '--settings', 'Seconds'));
  await runSettings('seconds', '--rename', 'Old rig');
  expect(await runSettings()).toMatch(/^Old rig\n.*Table \(columns duration, image, participant, x, y\)/);
  expect(await lab.fail(...buildImportArgs('--no-settings'))).toContain('look like seconds');
  expect(await lab.fail(...buildImportArgs('--settings', 'Seconds'))).toContain('It has: “Old rig”');
  expect(await runSettings('--reset')).toBe('Removed “Old rig”.\n');
});
