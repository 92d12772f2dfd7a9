// The Gaussian blur of a model's maps, and its choice by cross-validation over images.
import { range } from 'es-toolkit';
import type { GazeGrid } from '../gaze/maps.ts';
import { createGaussianBlur } from '../geometry/filters.ts';
import type { SizedMap } from '../geometry/fit.ts';
import type { Size } from '../geometry/placement.ts';
import { resizeMap } from '../geometry/resize.ts';
import { argmax } from '../statistics/descriptive.ts';
import type { MetricName } from './registry.ts';

/** The candidate sigmas, as multiples of the gaze maps' sigma: none, and 1/8 to 4 in steps of half an octave. */
export const BLUR_FACTORS = [0, ...range(-6, 5).map((exponent) => 2 ** (exponent / 2))];

const MAX_FOLD_COUNT = 5;

/** The centre bias is at chance on partial r and shuffled AUC with any blur, so CC chooses its blur for them. */
export const getCentreBiasFitMetric = (metric: MetricName): MetricName =>
  metric === 'partial-r' || metric === 'shuffled-auc' ? 'cc' : metric;

/** The kernel's radius in sigmas, as in SciPy's `gaussian_filter`. */
const TRUNCATION = 4;

/** Returns a function that blurs a plane of `size`, with its edges replicated. `sigma` is in the plane's pixels. */
export function createMapBlur(size: Size, sigma: number): (plane: Float32Array) => Float32Array {
  const radius = Math.round(TRUNCATION * sigma);
  return radius === 0 ? (plane) => plane : createGaussianBlur(size, { window: 2 * radius + 1, sigma });
}

/** Returns a function that blurs a plane of `samples`, which cover `grid`, with `factor` times the grid's sigma. */
export function createSampledBlur(
  samples: Size,
  grid: GazeGrid,
  factor: number,
): (plane: Float32Array) => Float32Array {
  return createMapBlur(samples, (factor * grid.sigma * samples.width) / grid.width);
}

/** Returns `map` on `grid`, blurred with `factor` times the grid's sigma, with a maximum of 1. If `factor` is 0, returns `map` itself. */
export function blurOnGrid(map: SizedMap, grid: GazeGrid, factor: number): SizedMap {
  if (factor === 0) return map;
  const values = createMapBlur(grid, factor * grid.sigma)(resizeMap(map, grid));
  const maximum = values[argmax(values)] || 1;
  return { width: grid.width, height: grid.height, values: values.map((value) => value / maximum) };
}

/**
 * Returns the fold of each group of images. Each group goes to the fold that has the fewest images so far,
 * starting with the largest groups. `groupSizes` are their numbers of images.
 */
export function assignFolds(groupSizes: number[]): number[] {
  const foldSizes = new Array<number>(Math.min(MAX_FOLD_COUNT, groupSizes.length)).fill(0);
  const folds = new Array<number>(groupSizes.length);
  for (const groupIndex of range(groupSizes.length).sort((a, b) => groupSizes[b] - groupSizes[a])) {
    folds[groupIndex] = foldSizes.indexOf(Math.min(...foldSizes));
    foldSizes[folds[groupIndex]] += groupSizes[groupIndex];
  }
  return folds;
}
