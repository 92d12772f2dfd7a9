// Images that a scripted participant can identify from one screen pixel.
import { range } from 'es-toolkit';
import sharp from 'sharp';
import type { TestWorkspace } from './workspace.ts';

export const COLOURS = { cat: [200, 40], dog: [40, 200], car: [200, 200] };
export const TASK_LEVELS = [0, 20, 40, 50, 60, 80, 100];

const createSolidImage = ([r, g, b]: number[], width = 120) =>
  sharp({ create: { width, height: 90, channels: 3, background: { r, g, b } } })
    .png()
    .toBuffer();

/** The red and green channels encode the category, and the blue channel encodes the image's number. */
export async function writeColouredImages(workspace: TestWorkspace, imagesPerCategory = 5) {
  for (const [category, colour] of Object.entries(COLOURS))
    for (const number of range(imagesPerCategory))
      workspace.write(`colours/${category}/${number}.png`, await createSolidImage([...colour, 10 * number]));
  return workspace.path('colours');
}

/** The red channel is twice the level. */
export async function importColouredContinuum(workspace: TestWorkspace, project: string) {
  for (const level of TASK_LEVELS)
    workspace.write(`reds/red_${level}.png`, await createSolidImage([2 * level, 250, 0]));
  const endpointCategories = { 0: 'cool', 100: 'warm' };
  const table = workspace.write(
    'reds.csv',
    [
      'file,level,category',
      ...TASK_LEVELS.map((level) => `red_${level}.png,${level},${endpointCategories[level] ?? ''}`),
    ].join('\n'),
  );
  await workspace.run('import', 'stimuli', project, 'reds', '--set', 'reds', '--metadata', table);
}
