// Writes the simulated input files of the demo: images, a metadata table, masks, recordings and responses.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { range } from 'es-toolkit';
import sharp from 'sharp';
import { simulateRecording, simulateResponses } from '../../gaze/simulated-observer.ts';
import { DRAWN_CATEGORIES, drawScene, buildSvgStrip } from '../../stimuli/synthetic-scenes.ts';
import type { StimulusSource } from '../../stimuli/read-directory.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { createSeededRandom } from '../../utils/random.ts';
import { writeCsv } from '../../io/tables/write-csv.ts';

const IMAGES_PER_CATEGORY = 24;
const PARTICIPANT_COUNT = 12;
const IMAGE_SIZE_PX = 454;

async function writeSvgAsPng(path: string, svg: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await sharp(buildSvgStrip([svg], IMAGE_SIZE_PX))
    .png()
    .toFile(path);
}

const formatOrdinal = (index: number): string => String(index + 1).padStart(2, '0');

export default async function writeDemoFiles(
  { directory }: { directory: string },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<{ stimuli: StimulusSource; recordings: string[]; responses: string }> {
  const stimuli = {
    directory: join(directory, 'images'),
    metadata: join(directory, 'images.csv'),
    regions: join(directory, 'regions'),
  };
  const images = DRAWN_CATEGORIES.flatMap((category) =>
    range(IMAGES_PER_CATEGORY).map((index) => ({
      path: `${category}/${category}-${formatOrdinal(index)}.png`,
      scene: drawScene(category, createSeededRandom('demo', category, index)),
    })),
  );
  let writtenCount = 0;
  await Promise.all(
    images.map(async ({ path, scene: { svg, animate, focus } }) => {
      await writeSvgAsPng(join(stimuli.directory, path), svg);
      const faceMask = `<path d="M0 0h100v100H0z"/><circle cx="${focus.x}" cy="${focus.y}" r="${focus.radius}" fill="#fff"/>`;
      if (animate) await writeSvgAsPng(join(stimuli.regions, 'face', path), faceMask);
      onProgress({ fraction: ++writtenCount / images.length });
    }),
  );
  await writeCsv(
    stimuli.metadata,
    ['file', 'animate', 'face'],
    images.map(({ path, scene }) => [path, Number(scene.animate), Number(scene.animate)]),
  );

  const participants = range(PARTICIPANT_COUNT).map((index) => `simulated-${formatOrdinal(index)}`);
  const recordings = participants.map((name) => join(directory, `${name}.asc`));
  for (const [index, path] of recordings.entries())
    await writeFile(path, simulateRecording(images, createSeededRandom('demo', 'observer', index)));
  const responses = join(directory, 'simulated-responses.csv');
  await writeCsv(
    responses,
    ['participant', 'image', 'response'],
    participants.flatMap((name) => simulateResponses(name, images, createSeededRandom('demo', 'responses', name))),
  );
  return { stimuli, recordings, responses };
}
