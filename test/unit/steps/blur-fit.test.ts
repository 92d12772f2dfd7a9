// Tests the choice of blur by cross-validation, on simulated gaze and maps.
import { mean, range } from 'es-toolkit';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { serialize } from '../../../src/main/io/serialization.ts';
import { assignFolds, BLUR_FACTORS, blurOnGrid } from '../../../src/main/metrics/blur.ts';
import type { MetricName } from '../../../src/main/metrics/registry.ts';
import fitBlur from '../../../src/main/steps/analysis/blur-fit.ts';
import computeBlurScores from '../../../src/main/steps/analysis/blur-scores.ts';
import { NON_NETWORK_BASELINES } from '../../../src/main/steps/analysis/observers.ts';
import computeGazeMaps from '../../../src/main/steps/gaze/gaze-maps.ts';
import computeGazeSums from '../../../src/main/steps/gaze/gaze-sums.ts';
import { buildGroupPixels } from '../../../src/main/steps/images/group-pixels.ts';
import { concatFloat32 } from '../../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { createPresentation, GAZE_DEFAULTS } from '../../helpers/gaze.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

/** Each image is its own grid. */
const SIZE = { width: 227, height: 227 };
const GRID = { ...SIZE, sigma: GAZE_DEFAULTS.sigma };

type Point = Record<'x' | 'y', number>;

function drawTargets(imageCount: number, seed: number): Point[] {
  const { uniform } = createSeededRandom('targets', seed);
  return range(imageCount).map(() => ({ x: uniform(70, 157), y: uniform(70, 157) }));
}

/** The fixations are normally distributed around each target, with the standard deviation `spread`. */
function simulateGaze(targets: Point[], spread: number) {
  const { normal } = createSeededRandom('gaze');
  return targets.map(({ x, y }) => {
    const fixations = range(200).map(() => ({ x: x + spread * normal(), y: y + spread * normal(), duration: 5 }));
    return { ...SIZE, viewings: [createPresentation('p0', fixations)] };
  });
}

const drawGaussian = ({ x, y }: Point, sigma: number) =>
  new Float32Array(SIZE.width * SIZE.height).map((_, index) =>
    Math.exp(
      -(((index % SIZE.width) + 0.5 - x) ** 2 + (Math.floor(index / SIZE.width) + 0.5 - y) ** 2) / (2 * sigma ** 2),
    ),
  );

/** `models` is [model, image], with square maps. */
function fitModels(images: ReturnType<typeof simulateGaze>, models: Float32Array[][], metric: MetricName) {
  const settings = { ...GAZE_DEFAULTS, windows: 0 };
  const folds = assignFolds(images.map(() => 1));
  const observers = [...models.map((_, index) => ({ name: `Model ${index}`, runs: 0 })), ...NON_NETWORK_BASELINES];
  const gaze = computeGazeMaps(GAZE_DEFAULTS, { images });
  const rotate = <Item>(items: Item[]) => [...items.slice(1), items[0]];
  const pixels = new Uint8Array(3 * SIZE.width * SIZE.height).fill(200, 0, 30_000);
  const scores = computeBlurScores(
    {
      ...settings,
      observers,
      metric,
      first: 0,
      total: images.length,
      evenShare: 0.01,
      folds,
      otherFolds: rotate(folds),
    },
    {
      images,
      otherGaze: rotate(gaze),
      pixels: buildGroupPixels(images.map(() => ({ ...SIZE, pixels }))),
      maps: [{ path: workspace.write('maps', serialize(models.map((maps) => ({ maps: concatFloat32(maps) })))) }],
      trainingGaze: range(Math.max(...folds) + 1).map((fold) =>
        computeGazeSums(settings, { images: images.filter((_, index) => folds[index] !== fold), earlier: [] }),
      ),
    },
    () => undefined,
  );
  return { scores, fit: fitBlur({ observers, folds }, { groups: [scores] }) };
}

test('blurring a Gaussian adds the variances', () => {
  const centre = { x: 113.5, y: 113.5 };
  const blurred = blurOnGrid({ ...SIZE, values: drawGaussian(centre, 12) }, GRID, 0.8);
  const expected = drawGaussian(centre, Math.hypot(12, 16));
  expect(Math.max(...blurred.values.map((value, index) => Math.abs(value - expected[index])))).toBeLessThan(2e-4);
});

test('folds are balanced to within the largest group', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }), (sizes) => {
      const folds = assignFolds(sizes);
      const foldSizes = range(Math.min(5, sizes.length)).map((fold) =>
        sizes.reduce((total, size, index) => total + (folds[index] === fold ? size : 0), 0),
      );
      expect(Math.min(...foldSizes)).toBeGreaterThan(0);
      expect(Math.max(...foldSizes) - Math.min(...foldSizes)).toBeLessThanOrEqual(Math.max(...sizes));
    }),
    { seed: 1 },
  );
});

test.each(['cc', 'kl', 'sim'] as const)('%s recovers a planted blur', (metric) => {
  // The gaze map is a Gaussian of this sigma, and each model is narrower by the blur that is planted.
  const gazeSigma = Math.hypot(GRID.sigma, 8);
  const plantedFactors = [0.5, 1];
  const targets = drawTargets(5, 1);
  const sigmas = [...plantedFactors.map((factor) => Math.sqrt(gazeSigma ** 2 - (factor * GRID.sigma) ** 2)), 30];
  const models = sigmas.map((sigma) => targets.map((target) => drawGaussian(target, sigma)));
  const { fit } = fitModels(simulateGaze(targets, 8), models, metric);
  expect(fit.observers.slice(0, 3).map(({ factors }) => factors)).toEqual(
    [...plantedFactors, 0].map((factor) => Array(5).fill(factor)),
  );
});

test('information gain recovers the spread of the fixations, and not that of the gaze map', () => {
  const targets = drawTargets(5, 1);
  const maps = targets.map((target) => drawGaussian(target, 4));
  const { fit } = fitModels(simulateGaze(targets, Math.hypot(4, 10)), [maps], 'information-gain');
  expect(fit.observers[0].factors).toEqual(Array(5).fill(0.5));
});

test.each(['cc', 'partial-r', 'shuffled-auc'] as const)(
  'by %s, no gaze on a fold enters the choice for it',
  (metric) => {
    const targets = drawTargets(5, 2);
    const models = [targets.map((target) => drawGaussian(target, 10))];
    const [original, changed] = [targets, targets.with(0, { x: 40, y: 190 })].map(
      (gazeTargets) => fitModels(simulateGaze(gazeTargets, 8), models, metric).scores.totals,
    );
    const foldLength = (1 + NON_NETWORK_BASELINES.length) * BLUR_FACTORS.length;
    expect(changed.subarray(0, foldLength)).toEqual(original.subarray(0, foldLength));
    expect(changed[foldLength]).not.toBe(original[foldLength]);
  },
);

test('maps of pure noise gain nothing on held-out images, although they do on the images that chose the blur', () => {
  const { uniform } = createSeededRandom('noise');
  const images = simulateGaze(drawTargets(5, 3), 8);
  const models = range(60).map(() => images.map(() => new Float32Array(16 * 16).map(() => uniform())));
  const { fit, scores } = fitModels(images, models, 'cc');
  // Each fold is one image, so a fold's totals omit that image, and the sum over folds has every image four times.
  const getTotal = (fold: number, modelIndex: number, factor: number) =>
    scores.totals[(fold * fit.observers.length + modelIndex) * BLUR_FACTORS.length + BLUR_FACTORS.indexOf(factor)];
  const computeMeanScores = (isHeldOut: boolean) =>
    models.map((_, modelIndex) =>
      mean(
        fit.observers[modelIndex].factors.map((factor, fold) => {
          const trainingTotal = getTotal(fold, modelIndex, factor);
          const total = (5 * mean(range(5).map((other) => getTotal(other, modelIndex, factor)))) / 4;
          return isHeldOut ? total - trainingTotal : trainingTotal / 4;
        }),
      ),
    );
  const computeT = (values: number[]) =>
    mean(values) / Math.sqrt(mean(values.map((value) => (value - mean(values)) ** 2)) / (values.length - 1));
  expect(Math.abs(computeT(computeMeanScores(true)))).toBeLessThan(2.5);
  expect(computeT(computeMeanScores(false))).toBeGreaterThan(2.5);
});
