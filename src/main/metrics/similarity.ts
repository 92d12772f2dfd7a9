// Pearson's r between a gaze map and a saliency map that is upsampled to the grid. Smoothing and upsampling are both linear,
// so the sums in r can be computed at the saliency map's low resolution, and separately for each participant.
import { range } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import {
  computeGroupCovariance,
  computeMapTotal,
  type AxisSmoothing,
  type SmoothingKernels,
} from '../gaze/covariance.ts';
import type { ParticipantDwell } from '../gaze/dwell.ts';
import type { Size } from '../geometry/placement.ts';
import { computeBilinearTaps } from '../geometry/resize.ts';
import { dotFloat64, sum } from '../statistics/descriptive.ts';
import { getMatrixRow } from '../utils/arrays.ts';

/** Bilinear upsampling of a saliency map to the grid, along one axis. */
interface AxisUpsampling {
  mapLength: number;
  gridLength: number;
  /** Each map pixel's interpolation weights over the grid. `masses` has their sums. */
  spreads: Float64Array[];
  masses: number[];
  /** The dot product of every two `spreads`; zero unless they are neighbours. */
  overlaps: number[][];
}

export type MapUpsampling = Record<'x' | 'y', AxisUpsampling>;

function createAxisUpsampling(mapLength: number, gridLength: number): AxisUpsampling {
  const spreads = range(mapLength).map(() => new Float64Array(gridLength));
  computeBilinearTaps(mapLength, gridLength).forEach(({ low, high, highWeight }, position) => {
    spreads[low][position] += 1 - highWeight;
    spreads[high][position] += highWeight;
  });
  return {
    mapLength,
    gridLength,
    spreads,
    masses: spreads.map(sum),
    overlaps: spreads.map((a, aIndex) =>
      spreads.map((b, bIndex) => (Math.abs(aIndex - bIndex) > 1 ? 0 : dotFloat64(a, b))),
    ),
  };
}

const MAX_CACHE_BYTES = 32 * 2 ** 20;

const axisCache = new LRUCache<string, AxisUpsampling, [mapLength: number, gridLength: number]>({
  maxSize: MAX_CACHE_BYTES,
  sizeCalculation: ({ mapLength, gridLength }) => 8 * mapLength * (mapLength + gridLength),
  memoMethod: (_key, _stale, { context }) => createAxisUpsampling(...context),
});

/** The result is cached and shared, so callers must not mutate it. */
export function getMapUpsampling(map: Size, grid: Size): MapUpsampling {
  const [x, y] = (['width', 'height'] as const).map((axis) =>
    axisCache.memo(`${map[axis]} ${grid[axis]}`, { context: [map[axis], grid[axis]] }),
  );
  return { x, y };
}

/** The entries are released when either axis is evicted from its cache. */
const kernelOverlapCache = new WeakMap<AxisSmoothing, WeakMap<AxisUpsampling, number[][]>>();

/** Returns [grid position][map position]: the dot products of the smoothing kernels with the upsampling kernels. */
function getKernelOverlaps(smoothing: AxisSmoothing, upsampling: AxisUpsampling): number[][] {
  return kernelOverlapCache
    .getOrInsertComputed(smoothing, () => new WeakMap())
    .getOrInsertComputed(upsampling, () =>
      smoothing.spreads.map((kernel) => upsampling.spreads.map((spread) => dotFloat64(kernel, spread))),
    );
}

/** Returns [participant, pixel]. A row's dot product with a saliency map is that map's covariance with the participant's gaze map. */
export function projectDwells(
  participantDwells: readonly ParticipantDwell[],
  smoothing: SmoothingKernels,
  upsampling: MapUpsampling,
): Float64Array {
  const xOverlaps = getKernelOverlaps(smoothing.x, upsampling.x);
  const yOverlaps = getKernelOverlaps(smoothing.y, upsampling.y);
  const { mapLength: width, gridLength: gridWidth, masses: xMasses } = upsampling.x;
  const { mapLength: height, gridLength: gridHeight, masses: yMasses } = upsampling.y;
  const projected = new Float64Array(participantDwells.length * width * height);
  participantDwells.forEach((dwell, index) => {
    const row = getMatrixRow(projected, index, width * height);
    const addOuterProduct = (yWeights: number[], xWeights: number[], weight: number): void => {
      for (let y = 0; y < height; y++)
        for (let x = 0; x < width; x++) row[y * width + x] += weight * yWeights[y] * xWeights[x];
    };
    dwell.cells.forEach((pixelIndex, pointIndex) =>
      addOuterProduct(
        yOverlaps[Math.floor(pixelIndex / gridWidth)],
        xOverlaps[pixelIndex % gridWidth],
        dwell.milliseconds[pointIndex],
      ),
    );
    addOuterProduct(yMasses, xMasses, -computeMapTotal(dwell, smoothing) / (gridWidth * gridHeight));
  });
  return projected;
}

/** Returns the sum over the grid of the products of two upsampled maps' deviations from their means. */
function computeMapCovariance(first: Float32Array, second: Float32Array, upsampling: MapUpsampling): number {
  const { mapLength: width, masses: xMasses, overlaps: xOverlaps } = upsampling.x;
  const { mapLength: height, masses: yMasses, overlaps: yOverlaps } = upsampling.y;
  let firstTotal = 0;
  let secondTotal = 0;
  let products = 0;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      // Shifting by one of its values makes a flat map exactly zero.
      const value = first[y * width + x] - first[0];
      firstTotal += value * yMasses[y] * xMasses[x];
      secondTotal += (second[y * width + x] - second[0]) * yMasses[y] * xMasses[x];
      if (value === 0) continue;
      for (let nearY = Math.max(0, y - 1); nearY <= Math.min(height - 1, y + 1); nearY++) {
        for (let nearX = Math.max(0, x - 1); nearX <= Math.min(width - 1, x + 1); nearX++) {
          products += value * (second[nearY * width + nearX] - second[0]) * yOverlaps[y][nearY] * xOverlaps[x][nearX];
        }
      }
    }
  }
  return products - (firstTotal * secondTotal) / (upsampling.x.gridLength * upsampling.y.gridLength);
}

/** Returns NaN for a flat map, whose correlation is undefined. */
function computeMapNorm(map: Float32Array, upsampling: MapUpsampling): number {
  return Math.sqrt(computeMapCovariance(map, map, upsampling)) || NaN;
}

export function correlateMaps(first: Float32Array, second: Float32Array, upsampling: MapUpsampling): number {
  return (
    computeMapCovariance(first, second, upsampling) /
    computeMapNorm(first, upsampling) /
    computeMapNorm(second, upsampling)
  );
}

/** The result's dot product with a participant's projected gaze is their agreement. */
export function standardizeMap(map: Float32Array, upsampling: MapUpsampling): Float64Array {
  const norm = computeMapNorm(map, upsampling);
  return new Float64Array(map).map((value) => value / norm);
}

/** Returns, for each participant, the covariance of their gaze map with the standardised saliency map. */
export function computeParticipantAgreement(
  map: Float32Array,
  projectedGaze: Float64Array,
  upsampling: MapUpsampling,
): Float64Array {
  if (projectedGaze.length % map.length !== 0)
    throw new Error(
      `projectedGaze has ${projectedGaze.length} values, which is no multiple of the map's ${map.length}.`,
    );
  const norm = computeMapNorm(map, upsampling);
  const agreement = new Float64Array(projectedGaze.length / map.length);
  for (let participantIndex = 0; participantIndex < agreement.length; participantIndex++) {
    for (let pixelIndex = 0; pixelIndex < map.length; pixelIndex++)
      agreement[participantIndex] += map[pixelIndex] * projectedGaze[participantIndex * map.length + pixelIndex];
    agreement[participantIndex] /= norm;
  }
  return agreement;
}

/** Returns a function from a saliency map's agreement to r, with participants weighted by `weights`. r is NaN if all weights are zero. */
export function createGazeCorrelator(
  covariance: Float64Array,
  weights: Float64Array,
): (agreement: Float64Array) => number {
  const norm = Math.sqrt(computeGroupCovariance(covariance, weights, weights));
  return (agreement) => dotFloat64(weights, agreement) / norm;
}
