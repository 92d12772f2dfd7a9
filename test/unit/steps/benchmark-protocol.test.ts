import { mean, range, sum, sumBy } from 'es-toolkit';
import { afterAll, describe, expect, test } from 'vitest';
import { computeParticipantCovariance, getSmoothingKernels } from '../../../src/main/gaze/covariance.ts';
import { computeDwellByWindow, getFullWindow } from '../../../src/main/gaze/dwell.ts';
import { computeGazeMap } from '../../../src/main/gaze/maps.ts';
import { parseStudy } from '../../../src/main/recipes/registry.ts';
import { computeMetricScoresByImage } from '../../../src/main/recipes/shared/alignment/results.ts';
import { computePearsonR } from '../../../src/main/statistics/correlation.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { createPresentation, GAZE_DEFAULTS } from '../../helpers/gaze.ts';
import { scoreMaps, type ScoredImage } from '../../helpers/score-maps.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const BENCHMARK = { ...GAZE_DEFAULTS, fit: 'whole', protocol: 'benchmark' } as const;

describe.each(['leaderboard', 'guided-focus'])('the options of %s', (recipe) => {
  test.each([
    [{}, { gazeSigmaDegrees: 1, gazeSigmaPixels: null }],
    [{ imageDegrees: 25 }, { gazeSigmaDegrees: 1, gazeSigma: 227 / 25 }],
    [{ gazeSigmaPixels: 24 }, { gazeSigmaDegrees: null, gazeSigmaPixels: 24 }],
  ])('%j are completed, and parse again to the same study', (options, expected) => {
    const study = parseStudy({ recipe, protocol: 'benchmark', ...options });
    expect(study).toMatchObject({ fit: 'whole', evenShare: 0, ...expected });
    expect(parseStudy(JSON.parse(JSON.stringify(study)))).toEqual(study);
  });

  test.each([{ fit: 'crop' }, { evenShare: 0.01 }, { gazeSigmaDegrees: 2 }])(
    '%j contradict the protocol',
    (options) => {
      expect(() => parseStudy({ recipe, protocol: 'benchmark', ...options })).toThrow(
        new RegExp(`"${Object.keys(options)[0]}" cannot be .* with "protocol: benchmark"`),
      );
    },
  );
});

test('each fixation counts once: whatever its duration and time, in repeated trials, and in each window that it overlaps', () => {
  const viewings = [
    createPresentation('p', [
      { x: 0, y: 0, duration: 700 },
      { x: -5, y: 0, duration: 100 },
      { x: 1, y: 0, duration: 5000 },
      { x: 2, y: 0, duration: 10 },
    ]),
    createPresentation('p', [{ x: 0, y: 0, duration: 20 }]),
  ];
  const windows = [getFullWindow(BENCHMARK), [0, 500], [500, 1000]];
  const dwells = computeDwellByWindow({ width: 227, height: 227, viewings }, BENCHMARK, windows);
  expect(dwells.map(([{ milliseconds: counts }]) => [...counts])).toEqual([[2, 1, 1], [2], [1, 1]]);
});

test.each([1.5, 12, 60])(
  'with a sigma of %d, the border reflects gaze, in the maps and in their covariance',
  (sigma) => {
    const grid = { width: 50, height: 40, sigma, isReflected: true } as const;
    const cells = [2 * grid.width + 1, 38 * grid.width + 30];
    /** Folds an unbounded Gaussian onto an axis. */
    const foldKernel = (centre: number, length: number) => {
      const weights = new Array<number>(length).fill(0);
      for (const position of range(-20 * length, 20 * length)) {
        const phase = (position + 20 * length) % (2 * length);
        weights[Math.min(phase, 2 * length - 1 - phase)] += Math.exp(-(((position - centre) / sigma) ** 2) / 2);
      }
      return weights;
    };
    const expectedMaps = cells.map((cell) => {
      const xWeights = foldKernel(cell % grid.width, grid.width);
      return foldKernel(Math.floor(cell / grid.width), grid.height).flatMap((y) => xWeights.map((x) => x * y));
    });
    const dwells = cells.map((cell) => ({
      participant: '',
      cells: Int32Array.of(cell),
      milliseconds: Float64Array.of(1),
    }));
    expect(computePearsonR(computeGazeMap([dwells[0]], grid), expectedMaps[0])).toBeCloseTo(1, 5);
    const [first, shared, , second] = computeParticipantCovariance(dwells, getSmoothingKernels(grid));
    expect(shared / Math.sqrt(first * second)).toBeCloseTo(computePearsonR(expectedMaps[0], expectedMaps[1]), 4);
  },
);

describe('in mixed sizes', () => {
  const random = createSeededRandom('benchmark');
  /** Each map is integer noise at the image's resolution, with ties and zeros. The last is flat. */
  const images = [
    { width: 320, height: 240 },
    { width: 240, height: 300 },
    { width: 100, height: 100 },
  ].map((size, imageIndex): ScoredImage => {
    const createFixation = () => ({
      x: random.uniform(0, size.width),
      y: random.uniform(0, size.height),
      duration: random.uniform(100, 900),
    });
    const createValue = () => (imageIndex === 2 ? 0 : Math.floor(random.uniform(0, 6)));
    return {
      ...size,
      fixations: range(3).map(() => range(6).map(createFixation)),
      map: { ...size, values: new Float32Array(size.width * size.height).map(createValue) },
    };
  });
  const summary = scoreMaps(workspace, images, BENCHMARK, { evenShare: 0 });

  test('NSS and both AUCs use the exact pixels, and the negatives are rescaled', () => {
    const computeAuc = (positives: number[], negatives: number[]) =>
      mean(positives.map((positive) => sumBy(negatives, (negative) => Math.sign(positive - negative) + 1))) /
      (2 * negatives.length);
    for (const [imageIndex, image] of images.entries()) {
      const values = [...image.map.values];
      const readValues = ({ fixations, width, height }: ScoredImage) =>
        fixations
          .flat()
          .map(
            ({ x, y }) => Math.floor((y * image.height) / height) * image.width + Math.floor((x * image.width) / width),
          )
          .map((pixelIndex) => values[pixelIndex]);
      const positives = readValues(image);
      const average = mean(values);
      const deviation = Math.sqrt(sum(values.map((value) => (value - average) ** 2)) / values.length);
      const expected = {
        nss: (mean(positives) - average) / deviation || 0,
        'auc-judd': computeAuc(positives, values),
        'shuffled-auc': computeAuc(positives, images.filter((other) => other !== image).flatMap(readValues)),
      };
      for (const [metric, score] of Object.entries(expected))
        expect(computeMetricScoresByImage(summary, 'Model', metric)[imageIndex], metric).toBeCloseTo(score, 5);
    }
  });

  test('correlations are plain means over all images, including one with a flat map', () => {
    expect(summary.commonImages).toEqual([0, 1, 2]);
    for (const [observerIndex, { name }] of summary.observers.entries())
      expect(summary.whole.cc.scores[observerIndex].value).toBeCloseTo(
        mean(computeMetricScoresByImage(summary, name, 'cc')),
        9,
      );
  });
});

test('leave-one-out scores the other participants’ map against each participant', () => {
  const size = { width: 227, height: 227 };
  const map = { width: 2, height: 2, values: Float32Array.of(1, 0, 0, 0) };
  // Two participants agree, and the third fixates elsewhere.
  const images = [50, 60].map((position) => ({
    ...size,
    map,
    fixations: [position, position, position + 120].map((x) => [{ x, y: x, duration: 500 }]),
  }));
  const settings = { ...GAZE_DEFAULTS, sigma: 8 };
  const { whole } = scoreMaps(workspace, images, settings, { leaveOneOut: true });
  // The rest's map has half of its mass on a participant who agrees, and none on the third.
  expect(whole.sim.leaveOneOut).toBeCloseTo((0.5 + 0.5 + 0) / 3, 3);
  // For the third, only the uniform mixture remains.
  const uniformKl = Math.log(227 ** 2 / 0.01 / (2 * Math.PI * Math.E * 8 ** 2));
  expect(whole.kl.leaveOneOut).toBeCloseTo((2 * Math.log(2 / 0.99) + uniformKl) / 3, 1);
  expect(scoreMaps(workspace, images, settings).whole.kl.leaveOneOut).toBeUndefined();
});
