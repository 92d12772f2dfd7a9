// A simulated study on wide, tall and square images. The colour of one disc is the category, and gaze is on the disc.
import { range } from 'es-toolkit';
import sharp from 'sharp';
import { splitMaps } from '../../src/main/steps/saliency/map-sizes.ts';
import { loadRunOutputs } from '../../src/main/recipes/guided-focus/results.ts';
import { buildStudyPresentation } from '../../src/main/services/studies/report.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { openInProcessCore } from './in-process-core.ts';
import { findReportViolations, findTableViolations } from './report-violations.ts';
import { loadStudyTables } from './study-tables.ts';
import type { TestWorkspace } from './workspace.ts';

const SHAPES = [
  { shape: 'wide', width: 240, height: 80 },
  { shape: 'tall', width: 80, height: 160 },
  { shape: 'square', width: 80, height: 80 },
];
export const DISC_RADIUS = 11;

/** A disc in a wide or tall image lies outside the central square. Its centre (`x`, `y`) is in image pixels. */
function createImages(imagesPerCell: number) {
  const random = createSeededRandom('mixed sizes');
  const samplePosition = (length: number) => {
    const offset = random.uniform(16, length > 80 ? 28 : 40);
    return random.below(2) ? offset : length - offset;
  };
  return ['red', 'blue'].flatMap((colour) =>
    SHAPES.flatMap((size) =>
      range(imagesPerCell).map((index) => ({
        ...size,
        colour,
        path: `${colour}/${size.shape}${index}.png`,
        split: index % 2 ? 'test' : 'fine-tuning',
        x: samplePosition(size.width),
        y: samplePosition(size.height),
      })),
    ),
  );
}

/** Imports 6 × `imagesPerCell` images. The caller must dispose of the result. */
export async function openMixedSizeProject(workspace: TestWorkspace, imagesPerCell: number) {
  const images = createImages(imagesPerCell);
  const random = createSeededRandom('mixed gaze');
  const fixationRows = ['participant,image,x,y,duration_ms'];
  for (const { path, width, height, x, y, colour } of images) {
    const renderDisc = (background: string, fill: string) => {
      const shapes = `<rect width="100%" height="100%" fill="${background}"/><circle cx="${x}" cy="${y}" r="${DISC_RADIUS}" fill="${fill}"/>`;
      return sharp(Buffer.from(`<svg width="${width}" height="${height}">${shapes}</svg>`))
        .png()
        .toBuffer();
    };
    workspace.write(`images/${path}`, await renderDisc('#aaa', colour));
    workspace.write(`regions/disc/${path}`, await renderDisc('#000', '#fff'));
    for (const participant of ['p1', 'p2', 'p3', 'p4', 'p1', 'p2', 'p3', 'p4'].sort())
      fixationRows.push(`${participant},${path},${x + 2 * random.normal()},${y + 2 * random.normal()},500`);
  }
  const metadataRows = images.map(({ path, split, shape }) => `${path},${split},${shape}`);
  const metadata = workspace.write('images.csv', ['file,split,shape', ...metadataRows].join('\n'));
  const projectPath = workspace.path('mixed.likeness');
  const core = await openInProcessCore(projectPath);
  const { api, done: waitForJob, session } = core;
  await waitForJob(
    api.stimuli.import({ directory: workspace.path('images'), metadata, regions: workspace.path('regions') }),
  );
  await waitForJob(api.gaze.import({ files: [workspace.write('gaze.csv', `${fixationRows.join('\n')}\n`)] }));

  async function runStudy(options: object) {
    const recipe = 'guided-focus';
    await waitForJob(
      api.studies.run({
        recipe,
        weights: 'random',
        groupDuplicates: false,
        windows: 2,
        bootstrapDraws: 200,
        ...options,
      }),
    );
    const savedStudy = loadSavedStudy(session.openProject, recipe);
    const { test, variants } = savedStudy.manifest;
    const { report } = buildStudyPresentation(session.openProject, savedStudy);
    const tables = loadStudyTables(projectPath);
    return {
      manifest: savedStudy.manifest,
      tables,
      methodsText: report.methods.map(({ text }) => text).join(' '),
      violations: [...findTableViolations(tables), ...findReportViolations(report)],
      testImages: test.map(({ path }) => images.find((image) => image.path === path)),
      loadFirstRunMaps(variantName: string) {
        const variant = variants.find(({ name }) => name === variantName);
        return splitMaps(loadRunOutputs(session.openProject, variant, 'explain')[0], test.length);
      },
    };
  }
  return { ...core, runStudy };
}
