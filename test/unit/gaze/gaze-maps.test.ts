import { range } from 'es-toolkit';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { computeCentreBiasScores, computeReliability } from '../../../src/main/metrics/baselines.ts';
import {
  computeGroupCovariance,
  getSmoothingKernels,
  computeParticipantCovariance,
} from '../../../src/main/gaze/covariance.ts';
import { computeDwellByParticipant } from '../../../src/main/gaze/dwell.ts';
import { computeGazeMap } from '../../../src/main/gaze/maps.ts';
import { resizeBilinear } from '../../../src/main/geometry/resize.ts';
import {
  computeAntiSpotlightWeight,
  computeBlurredAreas,
  computeHumanSpotlightWeight,
  applySpotlights,
} from '../../../src/main/manipulations/spotlight.ts';
import {
  createGazeCorrelator,
  getMapUpsampling,
  projectDwells,
  computeParticipantAgreement,
} from '../../../src/main/metrics/similarity.ts';
import { computePearsonR } from '../../../src/main/statistics/correlation.ts';
import { spotlightOptions, getSpotlightSettings } from '../../../src/main/recipes/guided-focus/options.ts';
import { getSizedGazeMap } from '../../../src/main/steps/gaze/gaze-maps.ts';
import { getMatrixRow } from '../../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import expected from '../../reference/oracles/expected.json';
import { createTestPixels } from '../../reference/oracles/inputs.ts';
import { GAZE_DEFAULTS, computeOracleGazeMaps, createPresentation } from '../../helpers/gaze.ts';
import { computeRelativeError, PROPERTY_TEST_OPTIONS } from '../../helpers/numbers.ts';

const subsampleImage = (values: ArrayLike<number>, step: number, channels = 1) =>
  Array.from(values).filter(
    (_, index) => (Math.floor(index / channels) % 227) % step === 0 && Math.floor(index / channels / 227) % step === 0,
  );
const SQUARE_GRID = { width: 227, height: 227, sigma: 20 };
const SPOTLIGHT = getSpotlightSettings(spotlightOptions.parse({}));
const BOTH_SPOTLIGHTS = [computeHumanSpotlightWeight, computeAntiSpotlightWeight];

describe('agreement with SciPy', () => {
  const gaze = computeOracleGazeMaps();

  test('gaze maps', () => {
    gaze.forEach(({ map }, imageIndex) =>
      expect(computeRelativeError(subsampleImage(map, 9), expected.gaze.everyNinthCell[imageIndex])).toBeLessThan(1e-6),
    );
  });

  test('the centre bias', () => {
    expect(
      computeRelativeError(computeCentreBiasScores(gaze.map(getSizedGazeMap)), expected.gaze.centreBias),
    ).toBeLessThan(1e-6);
  });

  test('the correlation between two groups of participants', () => {
    const first = Float64Array.of(1, 1, 0, 0, 0);
    const second = Float64Array.of(0, 0, 1, 1, 0);
    const getCovariance = (a, b) => computeGroupCovariance(gaze[0].covariance, a, b);
    expect(
      getCovariance(first, second) / Math.sqrt(getCovariance(first, first) * getCovariance(second, second)),
    ).toBeCloseTo(expected.gaze.firstTwoAgainstNextTwo, 9);
  });

  test('both spotlights, and their areas', () => {
    const images = applySpotlights(
      { pixels: getMatrixRow(createTestPixels(227), 0, 227 * 227 * 3), width: 227, height: 227 },
      getSizedGazeMap(gaze[0]),
      BOTH_SPOTLIGHTS,
      SPOTLIGHT,
    );
    for (const [index, name] of ['HS', 'AS'].entries())
      expect(computeRelativeError(subsampleImage(images[index], 15, 3), expected.gaze[name])).toBeLessThan(0.501 / 255);
    const [human, anti] = computeBlurredAreas(getSizedGazeMap(gaze[0]), BOTH_SPOTLIGHTS, SPOTLIGHT);
    expect(human.blurredShare).toBeCloseTo(expected.gaze.blurredShare, 9);
    expect(human.meanBlend).toBeCloseTo(expected.gaze.meanBlend, 9);
    expect(anti.blurredShare).toBeCloseTo(1 - expected.gaze.blurredShare, 9);
  });
});

describe('the dwell clock', () => {
  const computeDwell = (presentations, settings = {}) =>
    computeDwellByParticipant({ width: 800, height: 600, viewings: presentations }, { ...GAZE_DEFAULTS, ...settings });
  const createFixation = (x: number, duration: number) => ({ x, y: 300, duration });
  const partlyOffImage = [
    createPresentation('a', [createFixation(-50, 700), createFixation(20, 400), createFixation(400, 2000)]),
  ];

  test('pauses while gaze is off the image, but runs on the part outside the central square', () => {
    expect([...computeDwell(partlyOffImage)[0].milliseconds]).toEqual([600]);
  });

  test('can run from onset instead', () => {
    expect(computeDwell(partlyOffImage, { clock: 'onset' })).toEqual([]);
    expect([...computeDwell(partlyOffImage, { clock: 'onset', durationMs: 1250 })[0].milliseconds]).toEqual([150]);
  });

  test('gives a participant who saw the image twice the weight of one presentation', () => {
    const dwells = computeDwell([
      createPresentation('a', [createFixation(200, 1000)]),
      createPresentation('a', [createFixation(600, 1000)]),
    ]);
    expect(dwells.map(({ milliseconds }) => [...milliseconds])).toEqual([[500, 500]]);
  });

  test('gives no map if there is no gaze', () => {
    expect(computeGazeMap(computeDwell([createPresentation('a', [createFixation(10, 500)])]), SQUARE_GRID)).toBeNull();
  });
});

const simulateDwells = (random, participantCount: number, centre = 113, sd = 60) =>
  range(participantCount).map((index) => {
    const samplePosition = () => Math.max(0, Math.min(226, Math.round(centre + sd * random.normal())));
    return {
      participant: `v${index}`,
      cells: Int32Array.from(range(4), () => 227 * samplePosition() + samplePosition()),
      milliseconds: new Float64Array(4).fill(250),
    };
  });

test('r from participants’ covariances equals r between the rendered maps, for any participants, weights, smoothing, grid and map size', async () => {
  const property = fc.property(
    fc.nat(),
    fc.integer({ min: 1, max: 6 }),
    fc.integer({ min: 2, max: 60 }),
    fc.record({ width: fc.constantFrom(2, 7, 21, 56), height: fc.constantFrom(2, 7, 13, 56) }),
    fc.constantFrom([227, 227], [303, 227], [681, 227], [227, 454]),
    (seed, participantCount, sigma, mapSize, [width, height]) => {
      const grid = { width, height, sigma };
      const random = createSeededRandom(seed);
      const dwells = simulateDwells(random, participantCount).map((dwell) => ({
        ...dwell,
        cells: dwell.cells.map(() => random.below(width * height)),
      }));
      const weights = Float64Array.from(dwells, (_, index) => (index === 0 ? 1 : random.below(3)));
      const saliency = Float32Array.from(range(mapSize.width * mapSize.height), () => Math.max(0, 1 + random.normal()));
      const smoothing = getSmoothingKernels(grid);
      const enlargement = getMapUpsampling(mapSize, grid);
      const agreement = computeParticipantAgreement(
        saliency,
        projectDwells(dwells, smoothing, enlargement),
        enlargement,
      );
      const renderedMap = computeGazeMap(
        dwells.flatMap((dwell, index) => range(weights[index]).map(() => dwell)),
        grid,
      );
      expect(createGazeCorrelator(computeParticipantCovariance(dwells, smoothing), weights)(agreement)).toBeCloseTo(
        computePearsonR(renderedMap, resizeBilinear({ values: saliency, ...mapSize }, grid)),
        5,
      );
    },
  );
  await fc.assert(property, PROPERTY_TEST_OPTIONS);
});

test('an empty or flat saliency map has no r', () => {
  const smoothing = getSmoothingKernels(SQUARE_GRID);
  const enlargement = getMapUpsampling({ width: 7, height: 7 }, SQUARE_GRID);
  const projected = projectDwells(simulateDwells(createSeededRandom(1), 1), smoothing, enlargement);
  for (const level of [0, 1])
    expect(computeParticipantAgreement(new Float32Array(49).fill(level), projected, enlargement)[0]).toBeNaN();
});

test('the noise ceiling equals the true map’s score against the same number of participants', () => {
  const random = createSeededRandom('ceiling');
  const trueMap = computeGazeMap(simulateDwells(random, 4000, 113, 28), SQUARE_GRID);
  const smoothing = getSmoothingKernels(SQUARE_GRID);
  const errors = range(40).map(() => {
    const dwells = simulateDwells(random, 9, 113, 28);
    return (
      computeReliability(computeParticipantCovariance(dwells, smoothing)).ceiling -
      computePearsonR(trueMap, computeGazeMap(dwells, SQUARE_GRID))
    );
  });
  expect(Math.abs(errors.reduce((total, error) => total + error) / errors.length)).toBeLessThan(0.006);
  expect(computeReliability(computeParticipantCovariance(simulateDwells(random, 1), smoothing))).toEqual({
    splitHalf: NaN,
    ceiling: NaN,
  });
});

test('a fixed fraction is blurred exactly, even where the map has ties', () => {
  const map = {
    ...SQUARE_GRID,
    values: computeGazeMap(simulateDwells(createSeededRandom(1), 1), { ...SQUARE_GRID, sigma: 2 }),
  };
  const getBlurredFraction = (rule) =>
    computeBlurredAreas(map, BOTH_SPOTLIGHTS, { ...SPOTLIGHT, rule, level: 0.4 })[0].blurredShare;
  expect(getBlurredFraction('share')).toBeCloseTo(0.4, 4);
  expect(getBlurredFraction('quantile')).toBe(0);
  expect(
    computeBlurredAreas(getSizedGazeMap(computeOracleGazeMaps()[0]), BOTH_SPOTLIGHTS, {
      ...SPOTLIGHT,
      rule: 'quantile',
    })[0].blurredShare,
  ).toBeCloseTo(1 / 3, 4);
});
