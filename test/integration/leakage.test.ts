// No study tests a network on its training images. All the data are simulated.
import { renameSync } from 'node:fs';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { inferModelInfo } from '../../src/main/networks/model-info.ts';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import { parseStudy } from '../../src/main/recipes/registry.ts';
import { previewPlan } from '../../src/main/services/studies/run.ts';
import { splitRunRows } from '../../src/main/steps/training/run-rows.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { openInProcessCore } from '../helpers/in-process-core.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { createSeededModel } from '../helpers/models.ts';
import { SMALL_STUDY_OPTIONS, writeSmallStudy } from '../helpers/small-study.ts';

const lab = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', lab.home);
afterAll(() => lab.remove());

const FOCUS = {
  ...SMALL_STUDY_OPTIONS,
  recipe: 'guided-focus',
  set: 'stimuli',
  conditions: 'STD',
  runs: 1,
  epochs: 1,
  windows: 1,
};
const BENCHMARK = {
  recipe: 'human-benchmark',
  network: 'demo-net',
  trainingSet: 'stimuli',
  categories: ['cat', 'car'],
  testShare: 0.3,
};
const LEADERBOARD = { recipe: 'leaderboard', set: 'stimuli', network: 'demo-net' };

const getPaths = (images: { path: string }[]): string[] => images.map(({ path }) => path);
/** `cat/cat3-copy.jpg` and `cat/cat3.png` both give `cat3`. */
const getSceneNames = (images: { path: string }[]) => new Set(images.map(({ path }) => /\w+\d/.exec(path)[0]));

let files: Awaited<ReturnType<typeof writeSmallStudy>>;
let projectCount = 0;

beforeAll(async () => {
  files = await writeSmallStudy(lab, 8);
  for (const [index, { path }] of files.stimuli.entries()) {
    const copy = sharp(lab.path('images', path))
      .resize(140)
      .flop(index % 2 === 0)
      .linear(0.9, 10)
      .jpeg();
    lab.write(`copies/${path.replace('.png', '-copy.jpg')}`, await copy.toBuffer());
  }
});

async function createProject() {
  const core = await openInProcessCore(lab.path(`${++projectCount}.likeness`));
  const { api, done, session } = core;
  const importImages = (directory: string, options = {}) =>
    done(api.stimuli.import({ directory: lab.path(directory), ...options }));
  await importImages('images');
  return {
    ...core,
    importImages,
    importGaze: () => done(api.gaze.import({ files: files.recordings.slice(0, 2) })),
    planStudy: (options: object) => previewPlan(session.openProject, parseStudy({ ...options })),
    async runStudy(options: object) {
      await done(api.studies.run({ ...options }));
      return loadSavedStudy(session.openProject, options.name ?? options.recipe).manifest;
    },
    async installRun(study: string, name: string) {
      const file = lab.path(`${name}.safetensors`);
      await done(api.weights.exportRun({ study, variant: 'STD', run: 1, file }));
      await done(api.weights.add({ file }));
      return `own/${name}`;
    },
    async markImages(paths: string[], split: 'test' | 'fine-tuning') {
      const images = (await api.stimuli.list()).filter(({ path }) => paths.includes(path));
      await api.stimuli.label({ images: images.map(({ id }) => id), split });
    },
  };
}

describe('near-duplicates', () => {
  test.each([false, true])('stay in the same train, validation or test split (linked: %s)', async (link) => {
    await using project = await createProject();
    await project.importImages('copies', { link });
    for (const options of [FOCUS, BENCHMARK]) {
      const { manifest, pending } = await project.planStudy({ ...options, validationShare: 0.3 });
      const { parameters } = pending.find(({ task }) => task.startsWith('train'));
      const { trainingRows, validationRows } = splitRunRows(parameters, 1);
      const splits = [
        manifest.test,
        ...[trainingRows, validationRows].map((rows) => rows.map((row) => manifest.fineTuning[row])),
      ];
      // Each split holds both images of each of its scenes, and no image is omitted.
      for (const split of splits) expect(split.length).toBe(2 * getSceneNames(split).size);
      expect(splits.map(({ length }) => length)).toEqual(options === FOCUS ? [24, 18, 6] : [8, 16, 8]);
    }
    const { manifest } = await project.planStudy({ ...FOCUS, groupDuplicates: false });
    expect(getSceneNames(manifest.test).isDisjointFrom(getSceneNames(manifest.fineTuning))).toBe(false);
  });

  test('of test images are removed from a separate training set, also if an earlier format linked it', async () => {
    await using project = await createProject();
    await project.importImages('copies', { set: 'training', link: true });
    const testPaths = getPaths(files.stimuli).filter((path) => /[0-2]\.png/.test(path));
    for (const { id, path, set } of await project.api.stimuli.list())
      if (set === 'stimuli' && !testPaths.includes(path))
        await project.api.stimuli.label({ images: [id], split: 'none' });
    project.sql('UPDATE images SET fingerprint = NULL');
    const study = { ...FOCUS, trainingSet: 'training' };
    expect((await project.planStudy(study)).manifest.notes.join()).toContain('24 linked images have not been searched');

    const { test: testImages, fineTuning: trainImages } = await project.runStudy(study);
    expect([testImages.length, trainImages.length]).toEqual([9, 15]);
    expect(getSceneNames(testImages).isDisjointFrom(getSceneNames(trainImages))).toBe(true);
    // The stored fingerprints keep the study current without the linked files.
    renameSync(lab.path('copies'), lab.path('moved'));
    await using reopened = await openInProcessCore(lab.path(lab.copy(`${projectCount}.likeness`, 'reopened.likeness')));
    const statuses = await reopened.api.studies.list();
    renameSync(lab.path('moved'), lab.path('copies'));
    expect(statuses).toMatchObject([{ finished: true, outOfDate: false, hasEarlierMethods: false }]);
  });
});

test('installed and fine-tuned weights keep their list of training images, and every recipe honours it', async () => {
  await using project = await createProject();
  await project.importGaze();
  const first = await project.runStudy({ ...FOCUS, name: 'first', testShare: 0.75 });
  const firstWeights = await project.installRun('first', 'first');
  const second = await project.runStudy({ ...FOCUS, name: 'second', weights: firstWeights, seed: 2, sample: 6 });
  expect(second.test).toHaveLength(12);
  expect(getSceneNames(second.test).isDisjointFrom(getSceneNames(first.fineTuning))).toBe(true);
  const weights = await project.installRun('second', 'second');

  const trainedScenes = getSceneNames([...first.fineTuning, ...second.fineTuning]);
  expect(trainedScenes.size).toBeGreaterThan(getSceneNames(second.fineTuning).size);
  const unseenScenes = getSceneNames(files.stimuli).difference(trainedScenes);
  const { manifest: leaderboard } = await project.planStudy({ ...LEADERBOARD, weights });
  expect(getSceneNames(leaderboard.test)).toEqual(unseenScenes);
  expect(leaderboard.notes.join()).toContain(
    `${trainedScenes.size} images cannot be tested, because the weights own/second`,
  );
  const { manifest: benchmark } = await project.planStudy({ ...BENCHMARK, weights, seed: 5 });
  expect(benchmark.test).toHaveLength(4);
  expect(getSceneNames(benchmark.test).isSubsetOf(unseenScenes)).toBe(true);

  // Neither a "test" label nor a re-encoded copy in another set makes a training image a test image.
  await project.importImages('copies', { set: 'copies' });
  await project.markImages(getPaths(first.fineTuning), 'test');
  const { manifest: marked } = await project.planStudy({ ...FOCUS, weights, testShare: 0.6 });
  expect(getSceneNames(marked.test).isSubsetOf(unseenScenes)).toBe(true);
  const { manifest: copies } = await project.planStudy({ ...FOCUS, set: 'copies', weights });
  expect(copies.test.length).toBeGreaterThan(8);
  expect(getSceneNames(copies.test).isSubsetOf(unseenScenes)).toBe(true);
});

describe('a checkpoint without a list of training images', () => {
  async function writeCheckpoint(classNames: string[]) {
    const file = lab.path(`${classNames.join('-')}.safetensors`);
    await saveModel(file, {
      ...createSeededModel('demo-net'),
      modelInfo: inferModelInfo('demo-net', classNames.length),
      classNames,
    });
    return file;
  }

  test('is tested only on images marked "test" if its classes are the categories, unless the user states otherwise', async () => {
    await using project = await createProject();
    await project.importGaze();
    const weights = await writeCheckpoint(['Cars', 'cat', 'flower']);
    const recipes = [FOCUS, BENCHMARK, LEADERBOARD];
    const testCounts = [];
    for (const options of recipes) {
      const preview = await project.api.studies.preview({ ...options, weights });
      expect(preview.validationError).toMatch(/marked "test".*"assumeUnseen"/);
      const { manifest } = await project.planStudy({ ...options, weights, assumeUnseen: true });
      expect(manifest.notes.join()).toContain('The user stated');
      testCounts.push(manifest.test.length);
    }
    expect(testCounts).toEqual([12, 4, 24]);

    const markedPaths = ['car/car1.png', 'cat/cat2.png'];
    await project.markImages(markedPaths, 'test');
    for (const options of recipes)
      expect(getPaths((await project.planStudy({ ...options, weights })).manifest.test)).toEqual(markedPaths);

    // A run that was fine-tuned from the checkpoint may have seen every image that the checkpoint may have seen.
    await project.runStudy({ ...FOCUS, weights, sample: 6 });
    const tunedWeights = await project.installRun('guided-focus', 'tuned');
    expect(getPaths((await project.planStudy({ ...LEADERBOARD, weights: tunedWeights })).manifest.test)).toEqual(
      markedPaths,
    );

    const countTestImages = async (classNames: string[], classes = {}) =>
      (await project.planStudy({ ...LEADERBOARD, weights: await writeCheckpoint(classNames), classes })).manifest.test
        .length;
    expect(await countTestImages(['class 0', 'class 1', 'class 2'])).toBe(2);
    expect(await countTestImages(['auto', 'katze', 'blume'], { car: 0, cat: 1, flower: 2 })).toBe(2);
    expect(await countTestImages(['cat', 'car'])).toBe(2);
    expect(await countTestImages(['bird', 'boat', 'chair'])).toBe(24);
  });
});

test('gaze supervision mirrors augmentations only if "augment" has flip', async () => {
  await using project = await createProject();
  await project.importGaze();
  const { default: viewPixels } = await import('../../src/main/steps/images/augment-pixels.ts');
  // The intensity increases from left to right.
  const ramp = new Uint8Array(3 * 64 ** 2).map((_, index) => 4 * (Math.floor(index / 3) % 64));
  const countMirroredAugmentations = async (augment: string[]) => {
    const { pending } = await project.planStudy({ ...FOCUS, conditions: 'gaze-supervised', gazeViews: 4, augment });
    const steps = pending.filter(({ task }) => task === 'view-pixels');
    const augmentations = await Promise.all(
      steps.map(({ parameters }) => viewPixels(parameters, { pixels: { STD: [ramp] } })),
    );
    expect(new Set([ramp, ...augmentations.map(({ STD }) => STD[0])].map((pixels) => pixels.join())).size).toBe(4);
    const { parameters } = pending.find(({ task }) => task === 'gaze-targets');
    expect(parameters.isUnmirrored).toBe(steps[0].parameters.isUnmirrored);
    return augmentations.filter(({ STD: [pixels] }) => pixels[0] > pixels[3 * 63]).length;
  };
  expect(await countMirroredAugmentations([])).toBe(0);
  expect(await countMirroredAugmentations(['crop'])).toBe(0);
  expect(await countMirroredAugmentations(['flip'])).toBe(2);
});
