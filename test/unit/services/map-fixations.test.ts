// The fixations that are drawn over a gaze map are those that the map was computed from.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DWELL_CLOCKS, computeDwellByParticipant } from '../../../src/main/gaze/dwell.ts';
import { getScanpathsInWindow } from '../../../src/main/gaze/scanpaths.ts';
import { sum } from '../../../src/main/statistics/descriptive.ts';
import { createPresentation } from '../../helpers/gaze.ts';
import { PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

const createImage = (fixations: object[]) => ({
  width: 100,
  height: 100,
  viewings: [createPresentation('p1', fixations)],
});

test.each([
  ['onset', [0, 1000], { 10: 400, 20: 300 }],
  ['on-image', [0, 1000], { 10: 400, 20: 400, 30: 200 }],
  ['on-image', [400, 500], { 20: 100 }],
  ['on-image', [2000, 3000], {}],
] as const)('on the clock %s, the window %j has these durations by x: %j', (clock, window, expected) => {
  // The second fixation is off the image.
  const starts = [0, 400, 700, 1100, 1500];
  const image = createImage(
    [10, -50, 20, 30, 40].map((x, index) => ({ x, y: 50, start: starts[index], duration: x < 0 ? 300 : 400 })),
  );
  const [{ fixations }] = getScanpathsInWindow(image, clock, window);
  expect(Object.fromEntries(fixations.map(({ x, duration }) => [x, duration]))).toEqual(expected);
});

test('the drawn fixations’ durations sum to the map’s dwell time', async () => {
  const time = fc.integer({ min: 1, max: 900 });
  const fixations = fc.array(fc.record({ x: fc.integer({ min: -50, max: 99 }), y: fc.nat(99), duration: time }));
  const property = fc.property(
    fixations,
    fc.constantFrom(...DWELL_CLOCKS),
    time,
    time,
    (rows, clock, startMs, durationMs) => {
      const image = createImage(rows);
      const window = [startMs, startMs + durationMs];
      const [scanpath] = getScanpathsInWindow(image, clock, window);
      const dwell = computeDwellByParticipant(image, { clock, durationMs }, window).at(0)?.milliseconds ?? [];
      expect(sum(scanpath.fixations.map(({ duration }) => duration))).toBe(sum(dwell));
    },
  );
  await fc.assert(property, PROPERTY_TEST_OPTIONS);
});
