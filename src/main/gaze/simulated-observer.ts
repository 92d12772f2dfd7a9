// Simulated observers for the demo. Their recordings are written as EyeLink text, so that they are imported like real ones.
import type { SyntheticScene } from '../stimuli/synthetic-scenes.ts';
import type { Random } from '../utils/random.ts';

export interface SceneStimulus {
  path: string;
  scene: SyntheticScene;
}

const SCREEN = { width: 1920, height: 1080 };
/** As in the guided-focus study, the image is left or right of a central cross. */
const IMAGE_SIZE_PX = 454;
const ECCENTRICITY_PX = 512;
const CROSS_MS = 200;
const IMAGE_MS = 1500;
const SACCADE_MS = 28;

type Point = [x: number, y: number];

/** Returns a target in percent of the image size: usually the face or salient detail, else the body, and occasionally the image's centre. */
function sampleSaccadeTarget({ animate, body, focus }: SyntheticScene, faceInterest: number, random: Random): Point {
  const choice = random.uniform();
  const region = choice < (animate ? faceInterest : 0.4) ? focus : choice < 0.88 ? body : { x: 50, y: 50, radius: 36 };
  return [region.x + 0.4 * region.radius * random.normal(), region.y + 0.4 * region.radius * random.normal()];
}

interface Observer {
  faceInterest: number;
  /** The time between samples. */
  intervalMs: number;
  random: Random;
}

function simulateTrialLines(
  { path, scene }: SceneStimulus,
  trialNumber: number,
  { faceInterest, intervalMs, random }: Observer,
): string[] {
  const start = 100_000 + 3000 * trialNumber;
  const end = start + CROSS_MS + IMAGE_MS;
  const centre: Point = [SCREEN.width / 2 + ECCENTRICITY_PX * (random.below(2) * 2 - 1), SCREEN.height / 2];
  const layout = `GAZE\tRIGHT\tRATE\t${(1000 / intervalMs).toFixed(2).padStart(7)}\tTRACKING\tCR\tFILTER\t2`;
  const lines = [
    `MSG\t${start - 9} TRIALID ${trialNumber}`,
    `START\t${start} \tRIGHT\tSAMPLES\tEVENTS`,
    `EVENTS\t${layout}`,
    `SAMPLES\t${layout}`,
  ];
  let time = start;
  const addSample = ([x, y]: Point): void => {
    if (time === start + CROSS_MS)
      lines.push(`MSG\t${time} !V IMGLOAD CENTER images/${path} ${centre.join(' ')} ${IMAGE_SIZE_PX} ${IMAGE_SIZE_PX}`);
    lines.push(`${time}\t${(x + random.normal()).toFixed(1)}\t${(y + random.normal()).toFixed(1)}\t1000.0\t...`);
    time += intervalMs;
  };

  let gaze: Point = [SCREEN.width / 2, SCREEN.height / 2];
  for (let fixationMs = CROSS_MS + random.uniform(140, 220); time < end; fixationMs = random.uniform(160, 380)) {
    const fixationStart = time;
    while (time < Math.min(fixationStart + fixationMs, end)) addSample(gaze);
    lines.push(
      `EFIX R   ${fixationStart}\t${time - intervalMs}\t${time - fixationStart}\t${gaze[0].toFixed(1)}\t${gaze[1].toFixed(1)}\t1000`,
    );
    const from = gaze;
    gaze = sampleSaccadeTarget(scene, faceInterest, random).map(
      (percent, axis) => centre[axis] + (percent / 100 - 0.5) * IMAGE_SIZE_PX,
    ) as Point;
    for (let elapsedMs = intervalMs; elapsedMs < SACCADE_MS && time < end; elapsedMs += intervalMs) {
      addSample(from.map((origin, axis) => origin + ((gaze[axis] - origin) * elapsedMs) / SACCADE_MS) as Point);
    }
  }
  return [...lines, `END\t${end} \tSAMPLES\tEVENTS\tRES\t39.40\t39.40`, `MSG\t${end + 4} TRIAL_RESULT 0`];
}

/** Returns the rows of a response table: participant, image and response. Most errors have the correct animacy. */
export function simulateResponses(participant: string, scenes: readonly SceneStimulus[], random: Random): string[][] {
  const lapseRate = random.uniform(0.05, 0.2);
  return scenes.map(({ path, scene }) => {
    const distractors = scenes.filter((other) => other.scene.animate === scene.animate || random.uniform() < 0.2);
    const responsePath = random.uniform() < lapseRate ? distractors[random.below(distractors.length)].path : path;
    return [participant, path, responsePath.split('/')[0]];
  });
}

export function simulateRecording(scenes: readonly SceneStimulus[], random: Random, intervalMs = 4): string {
  const observer = { faceInterest: random.uniform(0.5, 0.75), intervalMs, random };
  const trials = random.shuffle(scenes).flatMap((stimulus, index) => simulateTrialLines(stimulus, index + 1, observer));
  return [
    '** SIMULATED by Likeness: no person was recorded',
    `MSG\t1000 DISPLAY_COORDS 0 0 ${SCREEN.width - 1} ${SCREEN.height - 1}`,
    `MSG\t2000 !CAL VALIDATION HV9 R RIGHT GOOD ERROR ${random.uniform(0.25, 0.7).toFixed(2)} avg. 0.90 max`,
    ...trials,
    '',
  ].join('\n');
}
