import { range } from 'es-toolkit';
import { afterAll, expect, test } from 'vitest';
import type { Size } from '../../../src/main/geometry/placement.ts';
import { computeCentreBiasScores } from '../../../src/main/metrics/baselines.ts';
import { METRIC_NAMES } from '../../../src/main/metrics/registry.ts';
import { computeMetricScoresByImage } from '../../../src/main/recipes/shared/alignment/results.ts';
import { CENTRE_BIAS, OTHER_GAZE } from '../../../src/main/steps/analysis/observers.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';
import { GAZE_DEFAULTS } from '../../helpers/gaze.ts';
import { scoreMaps, type ScoredImage } from '../../helpers/score-maps.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const WHOLE_IMAGE = { ...GAZE_DEFAULTS, fit: 'whole' } as const;
const MIXED_SIZES = [
  { width: 900, height: 300 },
  { width: 300, height: 600 },
  { width: 400, height: 400 },
];

/** The centre of the Gaussian is relative to the width and height. Its SD is a tenth of the shorter side. */
function createGaussianMap({ width, height }: Size, [x, y]: number[]) {
  const sigma = Math.min(width, height) / 10;
  const values = Float32Array.from({ length: width * height }, (_, index) => {
    const distance = Math.hypot((index % width) + 0.5 - x * width, Math.floor(index / width) + 0.5 - y * height);
    return Math.exp(-((distance / sigma) ** 2) / 2);
  });
  return { values, width, height };
}

/** Four participants fixate near a relative `position`, which the map marks. */
function createImage({ width, height }: Size, position: number[]): ScoredImage {
  const random = createSeededRandom('fixations', width, height, ...position);
  const createFixation = () => ({
    x: (position[0] + random.uniform(-0.03, 0.03)) * width,
    y: (position[1] + random.uniform(-0.03, 0.03)) * height,
    duration: 200,
  });
  return {
    width,
    height,
    fixations: range(4).map(() => range(5).map(createFixation)),
    map: createGaussianMap({ width: width / 10, height: height / 10 }, position),
  };
}

test('in mixed sizes, gaze at the same relative position is predicted by the centre bias and by another image', () => {
  const images = MIXED_SIZES.map((size) => createImage(size, [0.85, 0.2]));
  const summary = scoreMaps(workspace, images, WHOLE_IMAGE);
  for (const name of ['Model', CENTRE_BIAS, OTHER_GAZE])
    expect(Math.min(...computeMetricScoresByImage(summary, name, 'auc-judd')), name).toBeGreaterThan(0.95);
  // The negatives have the same distribution as the fixations.
  expect(Math.abs(summary.whole['shuffled-auc'].scores[0].value - 0.5)).toBeLessThan(0.12);
});

test('in mixed sizes, an image’s own gaze is not in its centre bias or its negatives', () => {
  const positions = [
    [0.9, 0.15],
    [0.15, 0.9],
    [0.15, 0.15],
  ];
  const images = MIXED_SIZES.map((size, index) => createImage(size, positions[index]));
  const summary = scoreMaps(workspace, images, WHOLE_IMAGE, { windows: 2 });
  for (const metrics of [summary.whole, ...summary.windows.map((window) => window.metrics)]) {
    expect(metrics['shuffled-auc'].scores[0].value).toBeCloseTo(1, 6);
    expect(metrics.cc.scores[0].value).toBeGreaterThan(0.95);
    expect(metrics.cc.scores[1].value).toBeLessThan(0);
    expect(metrics['information-gain'].scores[0].interval.every(Number.isFinite)).toBe(true);
  }
});

test('transposing every image, its gaze and its map changes no score or ceiling', () => {
  const images = range(3).map((index) => createImage({ width: 400, height: 300 }, [0.4 + index / 10, 0.6 - index / 8]));
  const transposed = images.map(({ width, height, fixations, map }) => ({
    width: height,
    height: width,
    fixations: fixations.map((scanpath) => scanpath.map(({ x, y, duration }) => ({ x: y, y: x, duration }))),
    map: {
      width: map.height,
      height: map.width,
      values: map.values.map(
        (_, index) => map.values[(index % map.height) * map.width + Math.floor(index / map.height)],
      ),
    },
  }));
  const [first, second] = [images, transposed].map((set) => scoreMaps(workspace, set, WHOLE_IMAGE).whole);
  for (const metric of METRIC_NAMES) {
    expect(second[metric].scores[0].value, metric).toBeCloseTo(first[metric].scores[0].value, 2);
    expect(second[metric].ceiling, metric).toBeCloseTo(first[metric].ceiling, 2);
  }
});

test('the centre-bias similarity uses relative positions, and excludes the image’s own map', () => {
  const sizes = MIXED_SIZES.map(({ width, height }) => ({ width: width / 2, height: height / 2 }));
  const maps = [...sizes.map((size) => createGaussianMap(size, [0.8, 0.2])), createGaussianMap(sizes[0], [0.2, 0.8])];
  const scores = computeCentreBiasScores([...maps, null]);
  expect(Math.min(...scores.slice(0, 3))).toBeGreaterThan(0.6);
  expect(scores[3]).toBeLessThan(0);
  expect(scores[4]).toBeNaN();
});
