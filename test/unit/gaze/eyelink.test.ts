import { gzipSync } from 'node:zlib';
import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { decodeColumns, encodeColumns } from '../../../src/main/gaze/column-codec.ts';
import { forEachGazePoint } from '../../../src/main/gaze/gaze-points.ts';
import readRecording from '../../../src/main/gaze/read-recording.ts';
import { decodeGaze } from '../../../src/main/gaze/stored-gaze.ts';
import { UserError } from '../../../src/main/utils/errors.ts';
import { ASC_HEADER, buildAscTrial } from '../../helpers/asc.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const readContent = (content: string | Uint8Array, name = 'p07.asc') =>
  readRecording({ file: workspace.write(name, content) }, null, () => undefined);
const IMGLOAD_MESSAGE = '!V IMGLOAD TOP_LEFT a.png 100 50';
const ONE_TRIAL_ASC =
  ASC_HEADER +
  buildAscTrial(1, [
    { position: [1, 1], ms: 100 },
    { position: [130, 90], ms: 200, message: IMGLOAD_MESSAGE },
  ]);

/** Returns, for each presentation, the dwell time in ms at each position of a 400 x 300 image. */
async function readDwellTimes(content: string | Uint8Array) {
  return (await readContent(content)).trials.flatMap((trial) =>
    trial.viewings.map((presentation) => {
      const dwellMsByPosition = {};
      forEachGazePoint(
        decodeGaze(trial),
        presentation,
        { width: 400, height: 300 },
        (x, y, _, ms) => (dwellMsByPosition[`${x},${y}`] = (dwellMsByPosition[`${x},${y}`] ?? 0) + ms),
      );
      return { [presentation.imageName]: dwellMsByPosition };
    }),
  );
}

test.each(
  Object.entries({
    'as written': ONE_TRIAL_ASC,
    'with Windows line ends': ONE_TRIAL_ASC.replaceAll('\n', '\r\n'),
    gzipped: gzipSync(ONE_TRIAL_ASC),
    'with no line end at the end': ONE_TRIAL_ASC.trimEnd(),
    'with decimal commas': ONE_TRIAL_ASC.replace(/(\d)\.(\d)/g, '$1,$2'),
    'with events only': ONE_TRIAL_ASC.replace(/^\d.*\n/gm, ''),
    'with no TRIALID': ONE_TRIAL_ASC.replace(/^.*TRIAL.*\n/gm, ''),
    'with the message sent late, and an offset': ONE_TRIAL_ASC.replace(
      `10100 ${IMGLOAD_MESSAGE}`,
      `10116 16 ${IMGLOAD_MESSAGE}`,
    ),
    'with the message sent early, and an offset': ONE_TRIAL_ASC.replace(
      `10100 ${IMGLOAD_MESSAGE}`,
      `10084 -16 ${IMGLOAD_MESSAGE}`,
    ),
    'with the image announced twice': ONE_TRIAL_ASC.replace('10200\t', `MSG\t10200 ${IMGLOAD_MESSAGE}\n10200\t`),
    'with calibration text and a stray byte': Buffer.from(
      ONE_TRIAL_ASC.replace('MSG\t9995', '   -0.5  12\n12 points\nMSG\t20 caf\xe9\nMSG\t21 42\nMSG\t9995'),
      'latin1',
    ),
    'with both eyes named, and one exported': ONE_TRIAL_ASC.replace('\tLEFT\tSAMPLES', '\tLEFT\tRIGHT\tSAMPLES'),
    'with two eyes, which are averaged': ONE_TRIAL_ASC.replaceAll('LEFT\t', 'LEFT\tRIGHT\t').replace(
      /^(\d+)\t.*$/gm,
      '$1\t120.0\t80.0\t9.0\t140.0\t100.0\t9.0\t.....',
    ),
    'with one of two eyes lost': ONE_TRIAL_ASC.replaceAll('LEFT\t', 'LEFT\tRIGHT\t').replace(
      /^(\d+)\t/gm,
      '$1\t.\t.\t0.0\t',
    ),
    'at 2000 Hz, with each time twice': ONE_TRIAL_ASC.replace(' 500.00', '2000.00').replace(
      /^(\d+)(\t.*\n)/gm,
      (_, time, rest) => [0, 0, 1, 1].map((step) => Number(time) + step + rest).join(''),
    ),
  }),
)('gaze is mapped to image coordinates from the image’s onset, %s', async (_, content) => {
  expect(await readDwellTimes(content)).toEqual([{ 'a.png': { '30,40': 200 } }]);
});

test.each([
  ['FILL my pictures/a 1.png', [960, 270], 'my pictures/a 1.png', '200,75'],
  ['CENTER a.png 1000 500', [810, 370], 'a.png', '10,20'],
  ['CENTER ..\\img\\set 2\\a.png 1000 500 800 600', [620, 240], '..\\img\\set 2\\a.png', '10,20'],
  ['TOP_LEFT a.png 10 10 200 150', [15, 20], 'a.png', '10,20'],
])('IMGLOAD %s', async (messageArguments, screenPosition, name, imagePosition) => {
  expect(
    await readDwellTimes(
      ASC_HEADER + buildAscTrial(1, [{ position: screenPosition, ms: 50, message: `!V IMGLOAD ${messageArguments}` }]),
    ),
  ).toEqual([{ [name]: { [imagePosition]: 50 } }]);
});

test('an image is shown until the next one, or CLEAR', async () => {
  const fixations = [IMGLOAD_MESSAGE, IMGLOAD_MESSAGE.replace('a.png', 'mask.png'), '!V CLEAR 0 0 0'].map(
    (message, index) => ({
      position: [101 + index, 50],
      ms: 150,
      message,
    }),
  );
  expect(await readDwellTimes(ASC_HEADER + buildAscTrial(1, fixations))).toEqual([
    { 'a.png': { '1,0': 150 } },
    { 'mask.png': { '2,0': 150 } },
  ]);
});

test('one long trial of many images is segmented at each image, so that no sample is stored or read twice', async () => {
  const content =
    ASC_HEADER +
    buildAscTrial(
      1,
      range(12).map((index) => ({
        position: [100 + index, 50],
        ms: 40,
        message: IMGLOAD_MESSAGE.replace('a.png', `${index}.png`),
      })),
    );
  expect((await readContent(content)).trials.map((trial) => decodeGaze(trial).samples.time.length)).toEqual(
    range(12).map(() => 20),
  );
  expect(await readDwellTimes(content)).toEqual(
    range(12).map((index) => ({ [`${index}.png`]: { [`${index},0`]: 40 } })),
  );
});

test('a trial has its file’s participant and the variables that follow its END', async () => {
  const { trials } = await readContent(
    ONE_TRIAL_ASC.replace('MSG\t10303', 'MSG\t10302 !V TRIAL_VAR side far left\nMSG\t10303'),
    'p07.asc.gz',
  );
  expect(trials).toMatchObject([
    { participant: 'p07', label: '1', variables: { side: 'far left' }, sampleInterval: 2 },
  ]);
});

test('lost gaze is NaN, and 0,0 is a valid position', async () => {
  const fixations = [
    { position: null, ms: 10, message: '!V IMGLOAD TOP_LEFT a.png 0 0' },
    { position: [0, 0], ms: 20 },
    { position: [1e8, 1e8], ms: 4 },
  ];
  expect(await readDwellTimes(ASC_HEADER + buildAscTrial(1, fixations))).toEqual([
    { 'a.png': { 'NaN,NaN': 14, '0,0': 20 } },
  ]);
});

test.each([
  [ONE_TRIAL_ASC.replace('SAMPLES\tGAZE', 'SAMPLES\tHREF'), /p07.asc, line 5: the samples are HREF data/],
  [ONE_TRIAL_ASC.replace('10002\t1.0', '10002\t1.x'), /line 7: "1.x" in a sample is not a number/],
  [ONE_TRIAL_ASC + buildAscTrial(0.5, [{ position: [1, 1], ms: 4 }]), /time runs backwards/],

  [ONE_TRIAL_ASC.replace('TOP_LEFT a.png 100 50', 'CENTER a.png'), /"!V IMGLOAD CENTER a.png" at 10100 ms is not FILL/],
  [
    ONE_TRIAL_ASC.replace('TOP_LEFT a.png 100 50', 'FILL a.png').replace('DISPLAY_COORDS', 'other'),
    /no DISPLAY_COORDS or GAZE_COORDS/,
  ],

  [gzipSync(ONE_TRIAL_ASC).subarray(0, 200), /compressed file is corrupt or truncated/],
])('an invalid file is rejected with the cause (%#)', (content, message) =>
  expect(readContent(content)).rejects.toThrow(message),
);

test('a file truncated at any byte gives a prefix of the recording, and is rejected only if it has fewer than two samples', async () => {
  const completeSamples = decodeGaze((await readContent(ONE_TRIAL_ASC)).trials[0]).samples;
  const endOfSecondSample = ONE_TRIAL_ASC.indexOf('\n10004\t') + 1;
  const property = fc.property(fc.integer({ min: 1, max: ONE_TRIAL_ASC.length }), async (length) => {
    const result = await readContent(ONE_TRIAL_ASC.slice(0, length)).catch((error) => error);
    if (result instanceof Error) {
      expect(result).toBeInstanceOf(UserError);
      return void expect(length, result.message).toBeLessThan(endOfSecondSample);
    }
    const { leftX } = decodeGaze(result.trials[0]).samples;
    expect(leftX).toEqual(completeSamples.leftX.slice(0, leftX.length));
    if (leftX.length < completeSamples.leftX.length) expect(result.warnings.join()).toContain('truncated');
  });
  await fc.assert(property, PROPERTY_TEST_OPTIONS);
});

test('columns are stored without loss', async () => {
  const rounded = fc.integer().chain((integer) => fc.constantFrom(integer, integer / 10, integer / 2, NaN));
  const anyDouble = fc.double().filter((value) => !Object.is(value, -0));
  const property = fc.property(
    fc.array(fc.tuple(rounded, anyDouble, fc.maxSafeInteger()), { size: 'medium' }),
    (rows) => {
      const columns = Object.fromEntries(
        ['a', 'b', 'c'].map((name, column) => [name, Float64Array.from(rows, (row) => row[column])]),
      );
      expect(decodeColumns(encodeColumns(columns))).toEqual(columns);
    },
  );
  await fc.assert(property, PROPERTY_TEST_OPTIONS);
});
