// Simulated studies with 1 to 3 runs, participants and test images, in which most statistics are undefined or nearly
// so.
import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import sharp from 'sharp';
import { buildStudyPresentation } from '../../src/main/services/studies/report.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { createSeededRandom, type Random } from '../../src/main/utils/random.ts';
import { openInProcessCore } from './in-process-core.ts';
import type { TestWorkspace } from './workspace.ts';
import { findReportViolations, findTableViolations } from './report-violations.ts';
import { loadStudyTables } from './study-tables.ts';

export const RECIPES = ['guided-focus', 'leaderboard', 'human-benchmark'] as const;
const CATEGORIES = ['cat', 'dog'];
const IMAGE_SIZE = 64;

const count = fc.integer({ min: 1, max: 3 });
export const tinyDesigns = fc.record({
  seed: fc.nat(1_000_000),
  runCount: count,
  participantCount: count,
  imageCount: count,
  /** Whether all participants give the same gaze and responses, which leaves no variance between them. */
  isUnanimous: fc.boolean(),
  /** Whether participants skip some images, and their fixations cover only part of the presentation. */
  hasGaps: fc.boolean(),
  /** Switches the recipe's options that change how its statistics are estimated. */
  usesOtherOptions: fc.boolean(),
});
export type TinyDesign = typeof tinyDesigns extends fc.Arbitrary<infer Design> ? Design : never;

function drawNoise(random: Random) {
  const pixels = Uint8Array.from(range(8 * 8 * 3), () => random.below(256));
  const image = sharp(pixels, { raw: { width: 8, height: 8, channels: 3 } });
  return image.resize(IMAGE_SIZE, IMAGE_SIZE).png().toBuffer();
}

function drawMask(random: Random) {
  const circle = `<circle cx="${random.uniform(8, 56)}" cy="${random.uniform(8, 56)}" r="${random.uniform(3, 25)}" fill="#fff"/>`;
  const svg = `<svg width="${IMAGE_SIZE}" height="${IMAGE_SIZE}"><rect width="100%" height="100%"/>${circle}</svg>`;
  return sharp(Buffer.from(svg)).png().toBuffer();
}

function getOptions(recipe: (typeof RECIPES)[number], { seed, runCount, imageCount, usesOtherOptions }: TinyDesign) {
  const commonOptions = { recipe, seed, network: 'demo-net', weights: 'random', bootstrapDraws: 200, device: 'cpu' };
  const trainingOptions = { ...commonOptions, runs: runCount, epochs: 2 };
  const comparisonOptions = { windows: 2, checkImages: Math.max(2, imageCount) };
  return {
    'guided-focus': {
      ...trainingOptions,
      ...comparisonOptions,
      conditions: ['STD', 'HS'],
      ratios: usesOtherOptions ? [0.5] : [],
      ratioRuns: runCount,
      similarityOf: usesOtherOptions ? 'mean-map' : 'runs',
      metrics: true,
    },
    leaderboard: {
      ...commonOptions,
      ...comparisonOptions,
      layers: ['stage3', 'usual'],
      rankBy: usesOtherOptions ? 'kl' : 'cc',
    },
    // Barely trained networks have nearly flat curves, which have a PSE only with `flatBelow: 0`.
    'human-benchmark': {
      ...trainingOptions,
      conditions: ['grey', 'colour'],
      size: 32,
      flatBelow: 0,
      lapses: usesOtherOptions,
    },
  }[recipe];
}

/** Writes a study's input files into `directory`, and returns their paths and the study's options. */
export async function writeTinyStudy(
  workspace: TestWorkspace,
  directory: string,
  recipe: (typeof RECIPES)[number],
  design: TinyDesign,
) {
  const { seed, participantCount, imageCount, isUnanimous, hasGaps } = design;
  const random = createSeededRandom('tiny study', seed);
  const writeTable = (name: string, rows: unknown[][]) => workspace.write(`${directory}/${name}`, rows.join('\n'));
  const listImages = (split: string, length: number) =>
    range(length).map((index) => ({
      file: `${split}-${index}.png`,
      category: CATEGORIES[index % 2],
      split,
      level: '',
    }));

  // These are the recipes' minimums: two images for a leaderboard, two of each category for training, three levels.
  const testImages = listImages('test', recipe === 'leaderboard' ? Math.max(2, imageCount) : imageCount);
  const trainingImages = recipe === 'leaderboard' ? [] : listImages('fine-tuning', 4);
  const levels = recipe === 'human-benchmark' ? range(2 + imageCount) : [];
  const continuum = levels.map((level) => ({ file: `level-${level}.png`, category: '', split: '', level }));
  const images = [...testImages, ...trainingImages, ...continuum];
  for (const { file } of images) {
    workspace.write(`${directory}/images/${file}`, await drawNoise(random));
    workspace.write(`${directory}/regions/face/${file}`, await drawMask(random));
  }

  const fixations = [['participant', 'image', 'x', 'y', 'duration_ms']];
  const responses = [['participant', recipe === 'human-benchmark' ? 'level' : 'image', 'response']];
  for (const participantIndex of range(participantCount)) {
    const name = `p${participantIndex}`;
    const { uniform, below } = createSeededRandom('tiny participant', seed, isUnanimous ? 0 : participantIndex);
    for (const { file, category } of [...testImages, ...trainingImages]) {
      if (hasGaps && participantIndex > 0 && below(3) === 0) continue;
      for (let remaining = 1 + below(3); remaining > 0; remaining--)
        fixations.push([name, file, uniform(0, IMAGE_SIZE), uniform(0, IMAGE_SIZE), hasGaps ? 200 : 600]);
      if (levels.length === 0) responses.push([name, file, uniform() < 0.7 ? category : CATEGORIES[below(2)]]);
    }
    for (const level of levels) {
      const probability = 1 / (1 + Math.exp(-6 * (level / levels.at(-1) - 0.5)));
      for (let remaining = hasGaps ? 1 + below(3) : 8; remaining > 0; remaining--)
        responses.push([name, level, Number(uniform() < probability)]);
    }
  }
  return {
    images: workspace.path(directory, 'images'),
    regions: workspace.path(directory, 'regions'),
    metadata: writeTable('images.csv', [Object.keys(images[0]), ...images.map(Object.values)]),
    fixations: writeTable('fixations.csv', fixations),
    responses: writeTable('responses.csv', responses),
    options: getOptions(recipe, design),
  };
}

let studyCount = 0;

/** Imports and runs a study in this process, and describes each invalid statistic in its report and its tables. */
export async function findTinyStudyViolations(
  workspace: TestWorkspace,
  recipe: (typeof RECIPES)[number],
  design: TinyDesign,
) {
  const directory = `study-${++studyCount}`;
  const { images, regions, metadata, fixations, responses, options } = await writeTinyStudy(
    workspace,
    directory,
    recipe,
    design,
  );
  const projectPath = workspace.path(directory, 'tiny.likeness');
  await using core = await openInProcessCore(projectPath);
  const { api, done: waitForJob, session } = core;
  await waitForJob(api.stimuli.import({ directory: images, metadata, regions }));
  await waitForJob(api.gaze.import({ files: [fixations] }));
  await waitForJob(api.responses.import({ files: [responses] }));
  await waitForJob(api.studies.run(options));
  const { report } = buildStudyPresentation(session.openProject, loadSavedStudy(session.openProject, recipe));
  return [...findTableViolations(loadStudyTables(projectPath, recipe)), ...findReportViolations(report)];
}
