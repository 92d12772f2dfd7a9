import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { parseTaskDesign } from '../../../src/main/behaviour/tasks/design.ts';
import { isMistimed } from '../../../src/main/behaviour/tasks/outcome.ts';
import { buildSessionPlan } from '../../../src/main/behaviour/tasks/plan.ts';
import { buildTaskScript } from '../../../src/main/behaviour/tasks/script.ts';
import { renderNoiseMask } from '../../../src/main/manipulations/render-stimuli.ts';
import { formatBlockLabel, selectBlockTrials } from '../../../src/main/behaviour/exposure.ts';
import { countOccurrences } from '../../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { measureRefreshInterval, presentPhase } from '../../../src/renderer/runner/frames.ts';
import { computeMean } from '../../helpers/workspace.ts';

const PAPER_SCREEN = { width: 1920, height: 1080, widthCm: 51.2, distanceCm: 60 };

function createStimuli(sizes: number[]) {
  const items = sizes.flatMap((count, categoryIndex) =>
    range(count).map((index) => ({
      id: `${categoryIndex}/${index}`,
      path: `${categoryIndex}/${index}.png`,
      width: 227,
      height: 227,
      category: `c${categoryIndex}`,
      level: null,
      boxes: {},
    })),
  );
  const choices = sizes.map((_, categoryIndex) => ({
    category: `c${categoryIndex}`,
    label: `c${categoryIndex}`,
    key: 'fjk'[categoryIndex] ?? '',
    icon: null,
  }));
  return { set: 's', continuum: null, items, practice: items.slice(0, 2), choices };
}
const planMainTrials = (design, stimuli, participantNumber: number) =>
  buildSessionPlan(design, stimuli, participantNumber).trials.filter(({ practice }) => !practice);
const computeRange = (counts: Iterable<number>) => Math.max(...counts) - Math.min(...counts);
const countMatching = (trials, predicate) => trials.filter(predicate).length;

describe('counterbalancing', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 2, maxLength: 6 });
  const propertyOptions = { seed: 8, numRuns: 60 };

  test('over any even number of participants, every image appears equally often in each block and on each side', () => {
    fc.assert(
      fc.property(
        sizes,
        fc.integer({ min: 1, max: 8 }),
        fc.nat(),
        fc.integer({ min: 1, max: 3 }),
        (counts, pairCount, seed, conditionCount) => {
          const design = parseTaskDesign({
            paradigm: 'categorisation',
            seed,
            conditions: ['colour', 'grey', 'invert'].slice(0, conditionCount),
          });
          const stimuli = createStimuli(counts);
          const trialsByParticipant = range(2 * pairCount).map((participantIndex) =>
            planMainTrials(design, stimuli, participantIndex + 1),
          );
          for (const item of stimuli.items.keys()) {
            const itemTrials = trialsByParticipant.flat().filter((trial) => trial.item === item);
            expect([0, 1].map((block) => countMatching(itemTrials, (trial) => trial.block === block))).toEqual([
              pairCount,
              pairCount,
            ]);
            expect(['left', 'right'].map((side) => countMatching(itemTrials, (trial) => trial.side === side))).toEqual([
              pairCount,
              pairCount,
            ]);
          }
          for (const trials of trialsByParticipant) {
            expect(new Set(trials.map(({ item }) => item)).size).toBe(trials.length);
            const blocks = [0, 1].map((block) => trials.filter((trial) => trial.block === block));
            for (const blockTrials of blocks)
              expect(
                computeRange(
                  ['left', 'right'].map((side) => countMatching(blockTrials, (trial) => trial.side === side)),
                ),
              ).toBeLessThan(2);
            for (const { category } of stimuli.choices)
              expect(
                computeRange(
                  blocks.map((blockTrials) =>
                    countMatching(blockTrials, ({ item }) => stimuli.items[item].category === category),
                  ),
                ),
              ).toBeLessThan(2);
          }
        },
      ),
      propertyOptions,
    );
  });

  test('two counterbalancing cycles put every image once in each block, condition and side', () => {
    fc.assert(
      fc.property(
        sizes,
        fc.integer({ min: 1, max: 4 }),
        fc.integer({ min: 1, max: 4 }),
        (counts, blockCount, conditionCount) => {
          const design = parseTaskDesign({
            paradigm: 'categorisation',
            blocks: range(blockCount).map((name) => ({ name, imageMs: 100 })),
            conditions: range(conditionCount).map((step) => `blur-${step + 1}`),
          });
          const stimuli = createStimuli(counts);
          const trials = range(2 * blockCount * conditionCount).flatMap((participantIndex) =>
            planMainTrials(design, stimuli, participantIndex + 1),
          );
          const cells = countOccurrences(
            trials.map(({ item, block, condition, side }) => [item, block, condition, side].join()),
          );
          expect(cells.size).toBe(stimuli.items.length * blockCount * conditionCount * 2);
        },
      ),
      propertyOptions,
    );
  });

  test('the trial order differs between participants, and is deterministic', () => {
    const design = parseTaskDesign({ paradigm: 'categorisation' });
    const stimuli = createStimuli([30, 30]);
    const getOrder = (participantNumber: number, seed = 1) =>
      planMainTrials({ ...design, seed }, stimuli, participantNumber).map(({ item }) => item);
    expect(getOrder(1)).toEqual(getOrder(1));
    expect(getOrder(5)).not.toEqual(getOrder(1));
    expect(getOrder(5).slice(0, 30).sort()).toEqual(getOrder(1).slice(0, 30).sort());
    expect(getOrder(1, 2)).not.toEqual(getOrder(1));
  });

  test('a forced choice shows each level in each condition equally often, and swaps the keys', () => {
    const design = parseTaskDesign({ paradigm: 'forced-choice', conditions: ['grey', 'invert'] });
    const stimuli = createStimuli([10, 11]);
    const cells = countOccurrences(
      planMainTrials(design, stimuli, 1).map(({ item, condition }) => `${item} ${condition}`),
    );
    expect([...cells.values()]).toEqual(Array(42).fill(20));
    const getKeyAssignments = (participantNumber: number) =>
      buildSessionPlan(design, stimuli, participantNumber).choices.map(({ key, category }) => key + category);
    expect([1, 2, 3].map(getKeyAssignments)).toEqual([
      ['fc0', 'jc1'],
      ['fc1', 'jc0'],
      ['fc0', 'jc1'],
    ]);
  });

  test('rotating the blocks gives each image both block orders in each block', () => {
    const design = parseTaskDesign({ paradigm: 'categorisation', rotateBlocks: true });
    const stimuli = createStimuli([4, 4]);
    const cells = range(4)
      .map((participantIndex) => planMainTrials(design, stimuli, participantIndex + 1))
      .map((trials) => `${trials[0].block}${trials.find(({ item }) => item === 0).block}`);
    expect(cells.sort()).toEqual(['00', '01', '10', '11']);
  });
});

describe('screen layout', () => {
  const design = parseTaskDesign({ paradigm: 'categorisation' });
  const stimuli = createStimuli(Array(12).fill(60));
  const script = buildTaskScript(design, buildSessionPlan(design, stimuli, 1), PAPER_SCREEN);

  test('the default categorisation task matches the paper: 454 pixels wide, 13 degrees eccentric, two blocks of 360', () => {
    expect(script.trials.map(({ imageMs, maskMs }) => imageMs + maskMs).slice(12)).toEqual([
      ...Array(360).fill(1500),
      ...Array(360).fill(300),
    ]);
    expect(script.trials.flatMap(({ rest }, index) => (rest ? index - 12 : []))).toEqual([0, 120, 240, 360, 480, 600]);
    for (const { image, mask } of script.trials) {
      expect(image.bounds).toMatchObject({ top: 313, width: 454, height: 454 });
      const cm = (Math.abs(image.bounds.left + 227 - 960) * 51.2) / 1920;
      expect((Math.atan(cm / 60) * 180) / Math.PI).toBeCloseTo(13, 1);
      if (mask) expect(mask.bounds).toEqual(image.bounds);
    }
  });

  test('the first half of the response options are in the upper half of the screen, and none overlap', () => {
    expect(script.choices.map(({ bounds }) => bounds.top + bounds.height / 2 < 540)).toEqual(
      range(12).map((index) => index < 6),
    );
    for (const [index, { bounds }] of script.choices.entries())
      for (const other of script.choices.slice(index + 1))
        expect(
          Math.max(Math.abs(bounds.left - other.bounds.left), Math.abs(bounds.top - other.bounds.top)),
        ).toBeGreaterThanOrEqual(bounds.width);
  });

  test('a layout that does not fit the screen is rejected, not clipped', () => {
    expect(() =>
      buildTaskScript(design, buildSessionPlan(design, stimuli, 1), { ...PAPER_SCREEN, widthCm: 30 }),
    ).toThrow(/would not fit on a screen 30 cm wide/);
  });
});

test('a mask’s amplitude spectrum has slope -1 within 0.1', async () => {
  for (const [number, [width, height]] of [
    [454, 454],
    [150, 201],
  ].entries()) {
    const png = await renderNoiseMask({ kind: 'noise', seed: 1, number, width, height });
    const intensities = await sharp(png).extractChannel(0).raw().toBuffer();
    expect(computeMean([...intensities])).toBeCloseTo(128, 0);
    // Evaluate the discrete Fourier transform directly, at log-uniformly sampled frequencies.
    const { uniform } = createSeededRandom('frequencies');
    const points = range(60).map(() => {
      const frequency = Math.exp(uniform(Math.log(1.5 / width), Math.log(0.5)));
      const angle = uniform(0, Math.PI);
      const u = Math.round(frequency * Math.cos(angle) * width) / width;
      const v = Math.round(frequency * Math.sin(angle) * height) / height;
      let real = 0;
      let imaginary = 0;
      for (let pixelIndex = 0; pixelIndex < intensities.length; pixelIndex++) {
        const phase = 2 * Math.PI * (u * (pixelIndex % width) + v * Math.floor(pixelIndex / width));
        real += intensities[pixelIndex] * Math.cos(phase);
        imaginary += intensities[pixelIndex] * Math.sin(phase);
      }
      return [Math.log(Math.hypot(u, v)), Math.log(Math.hypot(real, imaginary))];
    });
    const [x, y] = [0, 1].map((axis) => computeMean(points.map((point) => point[axis])));
    const slope =
      computeMean(points.map(([a, b]) => (a - x) * (b - y))) / computeMean(points.map(([a]) => (a - x) ** 2));
    expect(Math.abs(slope + 1)).toBeLessThan(0.1);
  }
});

describe('frame timing', () => {
  /**
   * Frame timestamps have jitter, and are rounded as a browser's are. The display records its contents at each refresh.
   */
  function createSimulatedDisplay(rateHz: number, isMissed: (refresh: number) => boolean = () => false) {
    const { uniform } = createSeededRandom('display', rateHz);
    const display = { drawn: '', seen: [] as string[], nextFrame };
    async function nextFrame() {
      do display.seen.push(display.drawn);
      while (isMissed(display.seen.length));
      return Math.round(10 * ((1000 * display.seen.length) / rateHz + uniform(-0.4, 0.4))) / 10;
    }
    return display;
  }

  /** `missedRefreshes` are indices of refreshes, counted from the first frame of the cross. */
  async function simulateTrial(rateHz: number, missedRefreshes: number[] = []) {
    let start = Infinity;
    const display = createSimulatedDisplay(rateHz, (refresh) => missedRefreshes.includes(refresh - start));
    const refreshMs = await measureRefreshInterval(display.nextFrame);
    let time = await display.nextFrame();
    start = display.seen.length;
    const timing = {};
    for (const [name, ms] of Object.entries({ cross: 500, image: 150, mask: 150 }))
      ({ timing: timing[name], time } = await presentPhase(
        { ms, begin: () => (display.drawn = name) },
        time,
        display.nextFrame,
        refreshMs,
      ));
    return { timing, seen: Object.fromEntries(countOccurrences(display.seen.slice(start))) };
  }

  test.each([
    [60, 30, 9],
    [59.94, 30, 9],
    [120, 60, 18],
    [144, 72, 22],
  ])(
    'at %s Hz the cross has %s frames, and the image and the mask %s',
    async (rateHz, crossFrameCount, imageFrameCount) => {
      const { timing, seen: frameCounts } = await simulateTrial(rateHz);
      expect(frameCounts).toEqual({ cross: crossFrameCount, image: imageFrameCount, mask: imageFrameCount });
      const getExpectedTiming = (frames: number) => ({
        planned: frames,
        frames,
        dropped: 0,
        ms: expect.closeTo((1000 * frames) / rateHz, -0.3),
      });
      expect(timing).toEqual({
        cross: getExpectedTiming(crossFrameCount),
        image: getExpectedTiming(imageFrameCount),
        mask: getExpectedTiming(imageFrameCount),
      });
    },
  );

  test.each([
    [60, 30, 9],
    [120, 60, 18],
    [144, 72, 22],
  ])(
    'at %s Hz a late frame is flagged, and the presented frame count is reported',
    async (rateHz, crossFrameCount, imageFrameCount) => {
      const lateWithinImage = await simulateTrial(rateHz, [crossFrameCount + 3]);
      expect(lateWithinImage.seen.image).toBe(imageFrameCount);
      expect(lateWithinImage.timing).toMatchObject({
        cross: { dropped: 0 },
        image: { frames: imageFrameCount, dropped: 1 },
        mask: { dropped: 0 },
      });
      const lateAtImageEnd = await simulateTrial(rateHz, [crossFrameCount + imageFrameCount]);
      expect(lateAtImageEnd.seen).toEqual({
        cross: crossFrameCount,
        image: imageFrameCount + 1,
        mask: imageFrameCount,
      });
      expect(lateAtImageEnd.timing.image).toMatchObject({
        planned: imageFrameCount,
        frames: imageFrameCount + 1,
        dropped: 1,
      });
      const stalled = await simulateTrial(
        rateHz,
        range(4).map((late) => crossFrameCount + imageFrameCount + late),
      );
      expect([lateWithinImage, lateAtImageEnd, stalled].map(isMistimed)).toEqual([false, false, true]);
    },
  );

  test.each([60, 120, 144])(
    '%s Hz is measured correctly on a computer that misses every third refresh',
    async (rateHz) => {
      const refreshMs = await measureRefreshInterval(
        createSimulatedDisplay(rateHz, (refresh) => refresh % 3 === 0).nextFrame,
      );
      expect(1000 / refreshMs / rateHz).toBeCloseTo(1, 1.7);
    },
  );
});

test('trials of a manipulated condition are selected only if their block is named', () => {
  const trials = ['colour', 'grey+cover-eyes'].map((condition) => ({
    participant: 'a',
    block: formatBlockLabel('brief', condition),
    shownMs: 150,
  }));
  expect(selectBlockTrials(trials, null, 'brief')).toEqual([trials[0]]);
  expect(selectBlockTrials(trials, 'brief@grey+cover-eyes', 'brief')).toEqual([trials[1]]);
  expect(selectBlockTrials([{ ...trials[0], block: 'lab@home' }], null, 'brief')).toHaveLength(1);
});

test('an invalid design is rejected with the cause', () => {
  expect(() =>
    parseTaskDesign({ paradigm: 'forced-choice', blocks: [{ name: 'a', imageMs: null, maskMs: 50 }] }),
  ).toThrow('A mask needs');
  expect(() => parseTaskDesign({ paradigm: 'categorisation', crossMs: -1 })).toThrow('"crossMs"');
  expect(() => parseTaskDesign({ paradigm: 'categorisation', crosMs: 1 })).toThrow('crosMs');
});

test.each(['categorisation', 'forced-choice'])('a %s task shows whole images by default', (paradigm) =>
  expect(parseTaskDesign({ paradigm }).square).toBe(false),
);
