// An experiment that sends no IMGLOAD: only messages and variables identify the image, which is left or right of a
// cross.
import sharp from 'sharp';
import { drawScene, buildSvgStrip } from '../../src/main/stimuli/synthetic-scenes.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { ASC_HEADER, buildAscTrial } from './asc.ts';
import type { TestWorkspace } from './workspace.ts';

const CENTRES = { left: 448, right: 1472 };
const getPlacement = (side: string) => ({ x: CENTRES[side], y: 540, width: 454, height: 454 });

export const EXPERIMENT_MAPPING = {
  onsetMessage: 'image_on',
  offsetMessage: 'image_off',
  imageVariable: 'picture',
  placementVariable: 'side',
  placements: { left: getPlacement('left'), right: getPlacement('right') },
  responseVariable: 'answer',
  responseTimeVariable: 'rt',
  blockVariable: 'block',
  practiceVariable: 'block',
  practiceValue: 'practice',
};

const TRIALS = [
  ['cat', 'left', 'practice'],
  ['cat', 'right', 'long'],
  ['car', 'left', 'long'],
  ['flower', 'right', 'brief'],
] as const;

export async function writeExperimentImages(workspace: TestWorkspace) {
  for (const name of ['cat', 'car', 'flower'] as const) {
    workspace.write(
      `images/${name}/${name}.png`,
      await sharp(buildSvgStrip([drawScene(name, createSeededRandom(name)).svg], 227))
        .png()
        .toBuffer(),
    );
  }
  return workspace.path('images');
}

/**
 * Returns an ASC recording. Gaze goes to `target`, an image pixel, except in practice. The tracker reports it `drift`
 * pixels too far right.
 */
export function simulateSession({ target = [60, 100], drift = 0, lostMs = 0, validation = 0.4 } = {}) {
  const trials = TRIALS.map(([imageName, side, block], index) => {
    const toScreenPoint = ([x, y]: number[]): [number, number] => [
      CENTRES[side] - 227 + 2 * x + 1 + drift,
      540 - 227 + 2 * y + 1,
    ];
    const variables = Object.entries({ picture: `${imageName}.png`, side, block, answer: imageName, rt: 500 + index });
    return buildAscTrial(index + 1, [
      { position: [960 + drift, 540], ms: 400 },
      { position: toScreenPoint(block === 'practice' ? [200, 200] : target), ms: 600, message: 'image_on' },
      { position: null, ms: lostMs },
      { position: toScreenPoint([200, 20]), ms: 400, message: 'image_off' },
    ]).replace(
      /^(END\t(\d+).*\n)/m,
      (_, end, time) =>
        `${end.trimEnd()}\tRES\t40.0\t40.0\n${variables.map((pair) => `MSG\t${time} !V TRIAL_VAR ${pair.join(' ')}\n`).join('')}`,
    );
  });
  return `${ASC_HEADER}MSG\t20 !CAL VALIDATION HV9 L LEFT GOOD ERROR ${validation} avg. 2.00 max\n${trials.join('')}`;
}
