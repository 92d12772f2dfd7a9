// A simulated study of twelve images of three aspect ratios, in each of which the participants look at one target.
import { range } from 'es-toolkit';
import { encodeNpy } from '../../src/main/io/npy.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { drawImage } from './image-files.ts';
import type { TestWorkspace } from './workspace.ts';

const SIZES = [
  { width: 144, height: 48 },
  { width: 48, height: 96 },
  { width: 64, height: 64 },
];
export const PARTICIPANTS = ['p0', 'p1', 'p2', 'p3'];
export const CATEGORIES = ['cat', 'dog'];

/** `x` and `y` locate the target, in the image's pixels. It is inside the central square. */
export const TARGET_IMAGES = range(12).map((index) => {
  const { width, height } = SIZES[index % SIZES.length];
  const { uniform } = createSeededRandom('target', index);
  const [x, y] = [width, height].map((length) => length / 2 + uniform(-0.35, 0.35) * Math.min(width, height));
  const name = `image-${String(index).padStart(2, '0')}`;
  return { index, name, width, height, x, y, category: CATEGORIES[index % 2], scene: index < 6 ? 'indoor' : 'outdoor' };
});

export type TargetImage = (typeof TARGET_IMAGES)[number];

export const isParticipantCorrect = (participantIndex: number, { index }: TargetImage) =>
  index % 4 !== 0 && index !== participantIndex;

export const getResponse = ({ index }: TargetImage, isCorrect: boolean) => CATEGORIES[(index + Number(!isCorrect)) % 2];

/** Returns a Gaussian on the target, whose sigma is a fraction of the image's shorter side. */
export const getTargetValue = (image: TargetImage, x: number, y: number, sigma = 0.1) =>
  Math.exp(-((Math.hypot(x - image.x, y - image.y) / (sigma * Math.min(image.width, image.height))) ** 2) / 2);

/** Writes a map of each image at the image's size, and returns the directory. */
export function writeMaps(
  workspace: TestWorkspace,
  directory: string,
  getValue: (image: TargetImage, x: number, y: number) => number,
  images = TARGET_IMAGES,
) {
  for (const image of images) {
    const { name, width, height } = image;
    const values = Float32Array.from(range(width * height), (pixelIndex) =>
      getValue(image, (pixelIndex % width) + 0.5, Math.floor(pixelIndex / width) + 0.5),
    );
    workspace.write(`${directory}/${name}.npy`, encodeNpy(values, height, width));
  }
  return workspace.path(directory);
}

export async function writeTargetStudy(workspace: TestWorkspace, images = TARGET_IMAGES) {
  const { below, normal } = createSeededRandom('target study');
  const writeTable = (name: string, rows: unknown[][]) => workspace.write(name, rows.join('\n'));
  const fixations: unknown[][] = [['participant', 'image', 'x', 'y', 'duration_ms']];
  const responses: unknown[][] = [['participant', 'image', 'response']];
  for (const image of images) {
    const { name, width, height } = image;
    const noise = drawImage(8, 8, () => below(256)).resize(width, height, { fit: 'fill' });
    const mask = drawImage(width, height, (x, y) => (getTargetValue(image, x, y) > 0.3 ? 255 : 0));
    workspace.write(`images/${name}.png`, await noise.png().toBuffer());
    workspace.write(`regions/target/${name}.png`, await mask.png().toBuffer());
    for (const [participantIndex, participant] of PARTICIPANTS.entries()) {
      for (let remaining = 4; remaining > 0; remaining--)
        fixations.push([participant, `${name}.png`, image.x + 2 * normal(), image.y + 2 * normal(), 250]);
      responses.push([participant, `${name}.png`, getResponse(image, isParticipantCorrect(participantIndex, image))]);
    }
  }
  return {
    directory: workspace.path('images'),
    regions: workspace.path('regions'),
    metadata: writeTable('images.csv', [
      ['file', 'category', 'scene'],
      ...images.map(({ name, category, scene }) => [`${name}.png`, category, scene]),
    ]),
    fixations: writeTable('fixations.csv', fixations),
    responses: writeTable('responses.csv', responses),
  };
}
