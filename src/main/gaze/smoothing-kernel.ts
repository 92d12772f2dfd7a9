// The Gaussian that smooths gaze along one axis of a grid. It is never truncated.
import { range, sumBy } from 'es-toolkit';
import { LRUCache } from 'lru-cache';

export interface SmoothingSettings {
  /** The Gaussian's standard deviation, in grid pixels. */
  sigma: number;
  /** Whether the kernel is reflected at the grid's border, as in SciPy's mode `reflect`. Otherwise the grid is zero-padded. */
  isReflected?: true;
}

/** Returns the weight at `position` of the kernel around `centre`. Both are indices of grid pixels. */
export type SmoothingKernel = (centre: number, position: number) => number;

/** Beyond this many sigmas, a term cannot change a sum of float64 weights. */
const MAX_SIGMA_COUNT = 9;

/** Returns the Gaussian at each distance in grid pixels. */
export function computeGaussianByDistance(sigma: number, distanceCount: number): Float64Array {
  const gaussian = new Float64Array(distanceCount);
  for (let distance = 0; distance < distanceCount; distance++)
    gaussian[distance] = Math.exp(-(distance ** 2) / (2 * sigma ** 2));
  return gaussian;
}

/** `position` may lie up to `margin` pixels outside an axis of `length` pixels. */
export function createSmoothingKernel(
  { sigma, isReflected }: SmoothingSettings,
  length: number,
  margin = 0,
): SmoothingKernel {
  if (!isReflected) {
    const gaussian = computeGaussianByDistance(sigma, length + margin);
    return (centre, position) => gaussian[Math.abs(position - centre)];
  }
  // Reflection at both ends repeats the centre and its mirror image with a period of twice the length.
  const period = 2 * length;
  const periodCount = Math.ceil((MAX_SIGMA_COUNT * sigma) / period);
  const shifts = range(-periodCount, periodCount + 1).map((index) => index * period);
  const periodic = Float64Array.from(range(period + margin), (distance) =>
    sumBy(shifts, (shift) => Math.exp(-((distance + shift) ** 2) / (2 * sigma ** 2))),
  );
  return (centre, position) => periodic[Math.abs(position - centre)] + periodic[Math.abs(position + centre + 1)];
}

const MAX_CACHE_BYTES = 64 * 2 ** 20;

const kernelTableCache = new LRUCache<string, Float64Array[], [settings: SmoothingSettings, length: number]>({
  maxSize: MAX_CACHE_BYTES,
  sizeCalculation: (table) => table.length * table[0].byteLength,
  memoMethod: (_key, _stale, { context: [settings, length] }) => {
    const kernel = createSmoothingKernel(settings, length);
    return range(length).map((centre) => new Float64Array(length).map((_, position) => kernel(centre, position)));
  },
});

/** Returns the kernel's weights as [centre][position]. The table is cached and shared, so callers must not mutate it. */
export function getKernelTable(settings: SmoothingSettings, length: number): Float64Array[] {
  return kernelTableCache.memo(`${settings.sigma} ${settings.isReflected} ${length}`, { context: [settings, length] });
}
