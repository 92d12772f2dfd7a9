// Images of three aspect ratios, each with a bright spot and a fixation near each corner.
import sharp from 'sharp';
import { drawImage } from './image-files.ts';
import type { TestWorkspace } from './workspace.ts';

export const CORNER_IMAGES = [
  { name: 'wide', width: 900, height: 300 },
  { name: 'tall', width: 300, height: 600 },
  { name: 'square', width: 400, height: 400 },
];

type CornerImage = (typeof CORNER_IMAGES)[number];

/** Fractions of the width and height, in row-major order. They are asymmetric, so that a flip is detected. */
const CORNER_FRACTIONS = [
  [0.03, 0.08],
  [0.96, 0.04],
  [0.06, 0.93],
  [0.91, 0.97],
];

const getCellSize = ({ width, height }: CornerImage) => Math.min(width, height) / 227;

export const listCornerPoints = ({ width, height }: CornerImage) =>
  CORNER_FRACTIONS.map(([x, y]) => [Math.round(x * width), Math.round(y * height)]);

/** Each participant fixates the corners in order, for 250 ms each. */
export async function writeCornerGaze(workspace: TestWorkspace, participants: string[]) {
  const rows = ['participant,image,x,y,duration_ms'];
  for (const image of CORNER_IMAGES) {
    const points = listCornerPoints(image);
    const getLevel = (x: number, y: number) => {
      const distance = Math.min(...points.map((point) => Math.hypot(x + 0.5 - point[0], y + 0.5 - point[1])));
      return Math.round(250 * Math.exp(-((distance / getCellSize(image)) ** 2) / 18));
    };
    workspace.write(`images/${image.name}.png`, await drawImage(image.width, image.height, getLevel).png().toBuffer());
    for (const participant of participants)
      rows.push(...points.map(([x, y]) => `${participant},${image.name}.png,${x},${y},250`));
  }
  return { directory: workspace.path('images'), table: workspace.write('gaze.csv', rows.join('\n')) };
}

/**
 * Returns, for each quadrant of the encoded `rendering` of `image`, the distance from its brightest pixels' centroid to
 * the planted point: the larger of the x and y distances, in grid cells.
 */
export async function measureCornerErrors(rendering: Buffer | string, image: CornerImage) {
  const { data, info } = await sharp(rendering).removeAlpha().raw().toBuffer({ resolveWithObject: true });
  const peaks = CORNER_FRACTIONS.map(() => ({ brightness: -1, xSum: 0, ySum: 0, count: 0 }));
  for (let y = 0, offset = 0; y < info.height; y++)
    for (let x = 0; x < info.width; x++, offset += 3) {
      const peak = peaks[2 * Number(2 * y >= info.height) + Number(2 * x >= info.width)];
      const brightness = data[offset] + data[offset + 1] + data[offset + 2];
      if (brightness < peak.brightness) continue;
      if (brightness > peak.brightness) Object.assign(peak, { brightness, xSum: 0, ySum: 0, count: 0 });
      peak.xSum += ((x + 0.5) * image.width) / info.width;
      peak.ySum += ((y + 0.5) * image.height) / info.height;
      peak.count++;
    }
  return listCornerPoints(image).map(([x, y], quadrant) => {
    const { xSum, ySum, count } = peaks[quadrant];
    return Math.max(Math.abs(xSum / count - x), Math.abs(ySum / count - y)) / getCellSize(image);
  });
}
