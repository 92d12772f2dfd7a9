// Simulated faces whose only category cue is the mouth, and simulated participants who categorise a continuum of them.
import { range } from 'es-toolkit';
import sharp from 'sharp';
import { BASIC_TEMPLATE, alignToPupils } from '../../src/main/stimuli/faces/landmarks.ts';
import { formatTem } from '../../src/main/stimuli/faces/tem-files.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import type { TestWorkspace } from './workspace.ts';

export const FACE_SIZE = { width: 141, height: 190 };

/** Only the stripes in the mouth depend on `openness`: they are horizontal at 0 and vertical at 1. */
export async function drawFace(identity: string, openness: number) {
  const { uniform } = createSeededRandom('face', identity);
  const x = 70.5 + uniform(-3, 3);
  const y = 90 + uniform(-3, 3);
  const halfEyeDistance = 20 + uniform(-1, 1);
  const points = alignToPupils(BASIC_TEMPLATE.points, [
    [x - halfEyeDistance, y],
    [x + halfEyeDistance, y],
  ]);
  const drawPolygon = (first: number, last: number, fill: string) =>
    `<polygon points="${points.slice(first, last + 1).join(' ')}" fill="${fill}"/>`;
  const sampleColour = (minLightness: number, maxLightness: number) =>
    `hsl(${uniform(10, 40)} ${uniform(0, 35)}% ${uniform(minLightness, maxLightness)}%)`;
  const skin = sampleColour(42, 58);
  const eyes = sampleColour(5, 30);
  // An uninformative dark patch, so that a black occluder is within a network's training distribution.
  const patch = `<rect x="${uniform(0, 90)}" y="${uniform(55, 90)}" width="${uniform(0, 70)}" height="${uniform(5, 26)}"/>`;
  const drawStripes = (angleDegrees: number) =>
    `<pattern id="s${angleDegrees}" patternUnits="userSpaceOnUse" width="12" height="12" patternTransform="rotate(${angleDegrees})"><rect width="12" height="12" fill="#111"/><rect width="12" height="6" fill="#eee"/></pattern>`;
  const drawMouth = (angleDegrees: number, opacity: number) =>
    `<rect x="${x - 18}" y="${y + 2.14 * halfEyeDistance - 8}" width="36" height="16" fill="url(#s${angleDegrees})" opacity="${opacity}"/>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${FACE_SIZE.width}" height="${FACE_SIZE.height}">${drawStripes(0)}${drawStripes(90)}
    <rect width="100%" height="100%" fill="${sampleColour(40, 60)}"/>${drawPolygon(29, 42, skin)}${identity.startsWith('p') ? patch : ''}
    ${drawPolygon(2, 5, eyes)}${drawPolygon(6, 9, eyes)}${drawPolygon(10, 12, eyes)}${drawPolygon(13, 15, eyes)}${drawPolygon(17, 20, sampleColour(25, 40))}
    ${drawMouth(0, 1)}${drawMouth(90, openness)}</svg>`;
  return { png: await sharp(Buffer.from(svg)).png().toBuffer(), landmarks: { ...BASIC_TEMPLATE, points } };
}

/**
 * Writes each identity with a closed and an open mouth. Only the closed ones have templates, and only `model` has no
 * patch.
 */
export async function writeFaces(workspace: TestWorkspace, identityCount = 30) {
  const rows = ['file,person'];
  for (const identity of ['model', ...range(identityCount).map((index) => `p${index}`)]) {
    for (const [openness, category] of ['closed', 'open'].entries()) {
      const { png, landmarks } = await drawFace(identity, openness);
      workspace.write(`faces/${category}/${identity}.png`, png);
      if (openness === 0) workspace.write(`faces/${category}/${identity}.tem`, formatTem(landmarks));
      rows.push(`${category}/${identity}.png,${identity}`);
    }
  }
  return { images: workspace.path('faces'), table: workspace.write('faces.csv', rows.join('\n')) };
}

export const MORPH_LEVELS = range(21).map((step) => 5 * step);

/**
 * The PSEs are normally distributed with mean `meanPse`. A trial is [participant, level, whether the upper response was
 * given].
 */
export function simulateParticipants(participantCount: number, meanPse: number, sd: number, repeatCount = 20) {
  const random = createSeededRandom('people', participantCount, meanPse);
  const participants = range(participantCount).map((index) => ({
    name: `s${index + 1}`,
    pse: meanPse + sd * random.normal(),
    slope: random.uniform(0.08, 0.2),
  }));
  const trials = participants.flatMap(({ name, pse, slope }) =>
    MORPH_LEVELS.flatMap((level) =>
      range(repeatCount).map(
        () => [name, level, random.uniform() < 1 / (1 + Math.exp(-slope * (level - pse)))] as const,
      ),
    ),
  );
  const csv = [
    'participant,level,response',
    ...trials.map(([name, level, isUpper]) => `${name},${level},${isUpper ? 's' : 'a'}`),
  ];
  return { people: participants, trials, csv: csv.join('\n') };
}

/** Study options with which the network learns the mouth cue in a few seconds. */
export const TINY_BENCHMARK_OPTIONS = {
  network: 'demo-net',
  runs: 2,
  epochs: 25,
  learningRate: 0.003,
  batchSize: 8,
  testShare: 0.2,
  validationShare: 0.2,
  bootstrapDraws: 200,
};
