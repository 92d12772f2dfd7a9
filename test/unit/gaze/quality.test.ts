import { range } from 'es-toolkit';
import { afterAll, expect, test } from 'vitest';
import { detectFixations } from '../../../src/main/gaze/detect-fixations.ts';
import { computeDwellByParticipant } from '../../../src/main/gaze/dwell.ts';
import { computeRmsPrecision } from '../../../src/main/gaze/quality.ts';
import readRecording from '../../../src/main/gaze/read-recording.ts';
import { assessQuality } from '../../../src/main/gaze/quality-status.ts';
import { computePixelsPerDegree } from '../../../src/main/geometry/degrees.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { ASC_HEADER, buildAscTrial } from '../../helpers/asc.ts';
import { EXPERIMENT_MAPPING, simulateSession } from '../../helpers/experiment.ts';
import { GAZE_DEFAULTS, createPresentation } from '../../helpers/gaze.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());
const readTrials = async (content: string, mapping: object) =>
  (await readRecording({ file: workspace.write('p.asc', content), mapping }, null, () => undefined)).trials;

/** Four fixations of 300 ms, 5 degrees apart, with 40 ms between them and noise of SD 1 pixel. */
function simulateGaze(rateHz: number) {
  const random = createSeededRandom('gaze', rateHz);
  const time = Float64Array.from(range(Math.floor(1.32 * rateHz)), (row) => (1000 * row) / rateHz);
  const x = time.map(
    (timeMs) => 200 * (Math.floor(timeMs / 340) + Math.max(0, (timeMs % 340) - 300) / 40) + random.normal(),
  );
  return { time, x, y: time.map(() => 100 + random.normal()) };
}

test.each(
  [60, 120, 500, 2000].flatMap((rateHz) => (['I-VT', 'I-DT'] as const).map((detector) => [detector, rateHz] as const)),
)('%s detects simulated fixations at %i Hz', (detector, rateHz) => {
  const fixations = detectFixations(simulateGaze(rateHz), 1000 / rateHz, 40, detector);
  expect(fixations).toHaveLength(4);
  fixations.forEach(({ x, y, duration }, index) => {
    expect(Math.hypot(x - 200 * index, y - 100)).toBeLessThan(3);
    expect(Math.abs(duration - 300)).toBeLessThan(35);
  });
});

test.each(['I-VT', 'I-DT'] as const)('%s does not merge fixations across a pause in the recording', (detector) => {
  const time = Float64Array.from(range(200), (row) => 2 * row + (row < 100 ? 0 : 50));
  expect(
    detectFixations({ time, x: time.map(() => 5), y: time.map(() => 5) }, 2, 40, detector).map(
      ({ duration }) => duration,
    ),
  ).toEqual([200, 200]);
});

test('precision is the sample-to-sample RMS distance: twice the SD of white noise on two axes', () => {
  expect(
    computeRmsPrecision(
      simulateGaze(2000),
      range(4).map((index) => ({ kind: 0, eye: 0, start: 340 * index, duration: 300 })),
    ),
  ).toBeCloseTo(2, 1);
});

test('a degree is a centimetre at 57.3 cm', () => expect(computePixelsPerDegree(1000, 50, 57.3)).toBeCloseTo(20, 2));

test('a trial’s loss, drift and validation error equal the simulated values', async () => {
  const [trial] = await readTrials(simulateSession({ drift: 20, lostMs: 200, validation: 0.7 }), {
    ...EXPERIMENT_MAPPING,
    cross: { x: 960, y: 540 },
  });
  expect(trial).toMatchObject({
    loss: 0.25,
    drift: 0.5,
    validationError: 0.7,
    practice: true,
    response: 'cat',
    responseMs: 500,
  });
});

test('each trial has the tracker’s last validation and its own drift check', async () => {
  const fixations = [{ position: [1, 1], ms: 10 }];
  const formatValidation = (time: number, error: number) =>
    `MSG\t${time} !CAL VALIDATION HV9 LR LEFT GOOD ERROR ${error} avg.\nMSG\t${time} !CAL VALIDATION HV9 LR RIGHT GOOD ERROR ${error + 0.5} avg.\n`;
  const content = `${ASC_HEADER}${formatValidation(50, 3)}${formatValidation(900, 0.5)}MSG\t9000 DRIFTCORRECT L LEFT at 1,1 OFFSET 0.31 deg.\n${buildAscTrial(1, fixations)}${formatValidation(15000, 1)}${buildAscTrial(2, fixations)}`;
  expect(await readTrials(content, {})).toMatchObject([
    { validationError: 0.75, drift: 0.31 },
    { validationError: 1.25, drift: NaN },
  ]);
});

test('onset messages segment a recording that has no trial markers, and variables do not leak between trials', async () => {
  const fixations = ['a.png', 'b.png'].flatMap((name) => [
    { position: [1, 1], ms: 100 },
    { position: [2, 2], ms: 100, message: `show ${name}` },
    { position: [3, 3], ms: 10, message: `!V TRIAL_VAR key ${name[0]}` },
  ]);
  const content = ASC_HEADER + buildAscTrial(1, fixations).replace(/^.*TRIAL(ID|_RESULT).*\n/gm, '');
  const trials = await readTrials(content, {
    onsetMessage: 'show',
    imageVariable: 'onset text',
    placement: 'fill',
    responseVariable: 'key',
  });
  expect(trials).toMatchObject([
    { response: 'a', viewings: [{ imageName: 'a.png', onset: 10100 }] },
    { response: 'b', viewings: [{ imageName: 'b.png', onset: 10310 }] },
  ]);
});

test.each([
  [{ ...EXPERIMENT_MAPPING, onsetMessage: 'go' }, /no message "go", which the mapping expects/],
  [{ ...EXPERIMENT_MAPPING, imageVariable: 'photo' }, /no variable "photo".*It has: picture, side/],
  [
    { ...EXPERIMENT_MAPPING, placements: { left: 'fill' } },
    /in trial 2, side is "right", for which the mapping has no placement/,
  ],
])('a mapping that does not match the file is rejected (%#)', (mapping, message) =>
  expect(readTrials(simulateSession(), mapping)).rejects.toThrow(message),
);

test('the worst measure determines the quality status, and a missing measure is ignored', () => {
  const goodMeasures = { validationError: 0.4, loss: 0.02, precision: NaN, drift: NaN, onImage: 0.9 };
  expect(assessQuality(goodMeasures, []).verdict).toBe('pass');
  expect(assessQuality(goodMeasures, ['It is truncated.'])).toMatchObject({
    verdict: 'check',
    reasons: ['It is truncated.'],
  });
  expect(assessQuality({ ...goodMeasures, loss: 0.2, onImage: 0.1 }, [])).toMatchObject({
    verdict: 'fail',
    reasons: [expect.stringContaining('10%, below 30%'), expect.stringContaining('20%, above 10%')],
  });
});

test('a fixation’s duration is divided between time windows by overlap', () => {
  const image = {
    width: 227,
    height: 227,
    viewings: [
      createPresentation('a', [
        { x: 1, y: 0, duration: 120 },
        { x: 2, y: 0, duration: 900 },
      ]),
    ],
  };
  expect(computeDwellByParticipant(image, GAZE_DEFAULTS, [100, 150])).toEqual([
    { participant: 'a', cells: Int32Array.of(1, 2), milliseconds: Float64Array.of(20, 30) },
  ]);
});
