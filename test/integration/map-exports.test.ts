// Tests smoothing in degrees, the report of dropped gaze and `export --maps`, on 3:1, 1:2 and square images.
import { readFileSync } from 'node:fs';
import { range } from 'es-toolkit';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { IDENTITY_PSEUDONYMIZER } from '../../src/main/services/export/pseudonyms.ts';
import { exportStudyMaps } from '../../src/main/services/export/study-maps.ts';
import { buildStudyPresentation } from '../../src/main/services/studies/report.ts';
import { computeStudyStatus, loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { computePearsonR } from '../../src/main/statistics/correlation.ts';
import { CORNER_IMAGES, writeCornerGaze } from '../helpers/corner-gaze.ts';
import { drawImage } from '../helpers/image-files.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { parseTable } from '../helpers/study-tables.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', workspace.home);
afterAll(() => workspace.remove());

/** One degree is 20 pixels on this screen. */
const SCREEN = { width: 1000, height: 600, widthCm: 50, distanceCm: 57.294 };
const STUDY = { recipe: 'leaderboard', network: 'demo-net', weights: 'random', windows: 1, checkImages: 0 };

let core: Awaited<ReturnType<typeof openInProcessCore>>;
beforeAll(async () => {
  const { directory, table } = await writeCornerGaze(workspace, ['Ada']);
  const centres = CORNER_IMAGES.map(({ name, width, height }) => `Bea,${name}.png,${width / 2},${height / 2},1000`);
  const centreTable = workspace.write('centre.csv', ['participant,image,x,y,duration_ms', ...centres].join('\n'));
  core = await openInProcessCore(workspace.path('project.likeness'));
  await core.done(core.api.stimuli.import({ directory }));
  await core.done(
    core.api.gaze.import({ files: [table, centreTable], mapping: { screen: SCREEN, coordinates: 'image' } }),
  );
  return () => core.session.close();
});

async function runStudy(name: string, options: object) {
  await core.done(core.api.studies.run({ ...STUDY, device: 'cpu', name, ...options }));
  const project = core.session.openProject;
  const { report, tables } = buildStudyPresentation(project, loadSavedStudy(project, name));
  return {
    scores: parseTable(tables()['similarity.csv']),
    notes: report.notes.join(' '),
    methods: report.methods.map(({ text }) => text).join(' '),
  };
}

async function exportMaps(name: string, directoryName: string) {
  const project = core.session.openProject;
  const savedStudy = loadSavedStudy(project, name);
  const { outOfDate: isOutOfDate } = await computeStudyStatus(project, savedStudy);
  const job = { signal: new AbortController().signal, update: () => undefined };
  const target = { studyDirectory: workspace.path(directoryName), isOutOfDate };
  const warnings = await exportStudyMaps(project, savedStudy, target, job, IDENTITY_PSEUDONYMIZER);
  return { warnings, index: workspace.csv(directoryName, 'maps', 'index.csv') };
}

const previewStudy = (options: object) => core.api.studies.preview({ ...STUDY, ...options });

function readArray(...pathParts: string[]) {
  const bytes = readFileSync(workspace.path(...pathParts));
  const shape = /'shape': \((.*)\)/
    .exec(bytes.toString('latin1', 0, 128))[1]
    .split(', ')
    .map(Number);
  return { shape, values: new Float32Array(new Uint8Array(bytes.subarray(128)).buffer) };
}

test('smoothing is shown in degrees from the recordings or from imageDegrees', async () => {
  // 20 grid pixels are 26.4 pixels of the images whose shorter side is 300, and 35.2 of the other.
  expect(await previewStudy({})).toMatchObject({
    smoothing: '1.32° to 1.76°',
    notes: expect.arrayContaining([expect.stringContaining('The smoothing differs between images')]),
  });
  expect((await previewStudy({ imageDegrees: 22.7 })).smoothing).toBe('2°');
  expect((await previewStudy({ gazeSigmaPixels: 30 })).smoothing).toBe('1.5°');
  expect((await previewStudy({ gazeSigmaPixels: 1 })).validationError).toContain('must be 1.76 to 176');
  expect((await previewStudy({ gazeSigmaPixels: 30, gazeSigmaDegrees: 1 })).validationError).toContain('not both');
});

test('exported maps give the study’s scores, and can be imported again', async () => {
  const whole = await runStudy('whole', { gazeSigmaDegrees: 1 });
  expect(whole.methods).toContain('σ = 1°, or 11.3 to 15.1 grid pixels');
  expect(whole.notes + whole.methods).not.toContain('Cropping');

  // Ada's gaze on the two rectangles is outside their central squares.
  const note = 'drops 33.3% of the gaze on the images, and 50% on the worst image';
  expect((await previewStudy({ fit: 'crop' })).notes.join(' ')).toContain(note);
  const crop = await runStudy('crop', { fit: 'crop', gazeSigmaPixels: 40 });
  expect(crop.notes).toContain(note);
  expect(crop.methods).toContain('Cropping dropped 33.3%');

  for (const [study, { scores }] of Object.entries({ whole, crop })) {
    const { index } = await exportMaps(study, study);
    expect(index).toHaveLength(6);
    for (const { image, directory, array, height, width, left, top, side } of index.slice(3)) {
      const [gaze, model] = ['gaze', directory].map((name) => readArray(study, 'maps', name, array));
      expect([gaze.shape, model.shape]).toEqual(range(2).map(() => [height, width]));
      expect(Math.max(height, width)).toBe({ 'wide.png': 681, 'tall.png': 454, 'square.png': 227 }[image]);
      const isAnalysed = (_: number, cellIndex: number) =>
        !side ||
        [(cellIndex % width) - left, Math.floor(cellIndex / width) - top].every(
          (offset) => offset >= 0 && offset < side,
        );
      expect(computePearsonR(gaze.values.filter(isAnalysed), model.values.filter(isAnalysed))).toBeCloseTo(
        scores.find((row) => row.image === image).pearson_r,
        4,
      );
    }
    const directory = workspace.path(study, 'maps', index[3].directory);
    const job = await core.done(core.api.models.importMaps({ directory, name: study }));
    expect(job).toMatchObject({ summary: expect.stringContaining('for 3 images'), warnings: [] });
  }
});

test('a change of the viewing geometry makes only a study in degrees out of date, and its gaze maps are omitted', async () => {
  core.sql("UPDATE recordings SET details = json_set(details, '$.pixelsPerDegree', NULL) WHERE name = 'centre.csv'");
  const project = core.session.openProject;
  expect((await computeStudyStatus(project, loadSavedStudy(project, 'crop'))).outOfDate).toBe(false);
  expect((await previewStudy({})).smoothing).toBe('26.4 to 35.2 image pixels');
  expect((await previewStudy({ gazeSigmaDegrees: 1 })).validationError).toContain('has no viewing geometry');

  const { warnings, index } = await exportMaps('whole', 'out-of-date');
  expect(warnings.join(' ')).toContain('The gaze maps of "whole" were left out');
  expect(index.map(({ kind }) => kind)).toEqual(['model', 'model', 'model']);
});

test('an image past the limit on the aspect ratio gets no whole gaze map, and does not stop an export', async () => {
  workspace.write(
    'strips/strip.png',
    await drawImage(2000, 20, (x) => x % 256)
      .png()
      .toBuffer(),
  );
  const table = workspace.write('strip.csv', 'participant,image,x,y,duration_ms\nAda,strip.png,1000,10,500');
  await using stripCore = await openInProcessCore(workspace.path('strip.likeness'));
  const { api, done: waitForJob } = stripCore;
  await waitForJob(api.stimuli.import({ directory: workspace.path('strips') }));
  await waitForJob(api.gaze.import({ files: [table] }));
  const [[image]] = stripCore.rows('SELECT id FROM images');
  await expect(api.gaze.getImageGaze({ image })).rejects.toThrow('aspect ratio is 10:1');
  expect(await api.gaze.getImageGaze({ image, fit: 'crop' })).toMatchObject({
    participantCount: 1,
    droppedProportion: 0,
  });
  const { warnings } = await waitForJob(api.project.export({ directory: workspace.path('strip-export') }));
  expect(warnings).toEqual([expect.stringContaining('There is no gaze map for strip.png')]);
});
