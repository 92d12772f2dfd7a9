import type { SizedMap } from './fit.ts';
import type { Size } from './placement.ts';

/** The kernel's width and standard deviation, in pixels. */
export interface GaussianOptions {
  window: number;
  sigma: number;
}

/**
 * Writes the weighted sum of some rows of `source`, given by their offsets, to a row of `target`.
 * This is the inner loop of every filter. Processing eight columns at a time keeps the sums in registers.
 */
export function sumWeightedRows(
  source: Float32Array,
  offsets: Int32Array,
  weights: Float64Array,
  width: number,
  target: Float32Array,
  targetOffset: number,
  targetStride = 1,
): void {
  const tapCount = offsets.length;
  let x = 0;
  for (; x + 8 <= width; x += 8) {
    // Destructuring would make an array here.
    // prettier-ignore
    let a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
    for (let tap = 0; tap < tapCount; tap++) {
      const weight = weights[tap];
      // The mask tells the compiler that the additions below cannot overflow.
      const sourceIndex = (offsets[tap] + x) & 0xfffffff;
      a += weight * source[sourceIndex];
      b += weight * source[sourceIndex + 1];
      c += weight * source[sourceIndex + 2];
      d += weight * source[sourceIndex + 3];
      e += weight * source[sourceIndex + 4];
      f += weight * source[sourceIndex + 5];
      g += weight * source[sourceIndex + 6];
      h += weight * source[sourceIndex + 7];
    }
    const targetIndex = targetOffset + x * targetStride;
    target[targetIndex] = a;
    target[targetIndex + targetStride] = b;
    target[targetIndex + 2 * targetStride] = c;
    target[targetIndex + 3 * targetStride] = d;
    target[targetIndex + 4 * targetStride] = e;
    target[targetIndex + 5 * targetStride] = f;
    target[targetIndex + 6 * targetStride] = g;
    target[targetIndex + 7 * targetStride] = h;
  }
  for (; x < width; x++) {
    let sum = 0;
    for (let tap = 0; tap < tapCount; tap++) sum += weights[tap] * source[offsets[tap] + x];
    target[targetOffset + x * targetStride] = sum;
  }
}

function createGaussianKernel({ window: windowSize, sigma }: GaussianOptions): Float64Array {
  const squares = Float64Array.from({ length: windowSize }, (_, tap) => (tap - (windowSize - 1) / 2) ** 2);
  // The exponents are relative to the nearest tap, so that a tiny sigma cannot underflow all the weights.
  const nearest = Math.min(...squares);
  const kernel = squares.map((square) => Math.exp(-(square - nearest) / (2 * sigma ** 2)));
  const total = kernel.reduce((sum, weight) => sum + weight);
  return kernel.map((weight) => weight / total);
}

/**
 * Returns the indices under the window at each position. As in MATLAB, edges are replicated and an even window extends
 * one further forward.
 */
function getWindowIndices(size: number, tapCount: number): Int32Array[] {
  const offsets = Int32Array.from({ length: tapCount }, (_, tap) => tap - Math.floor((tapCount - 1) / 2));
  return Array.from({ length: size }, (_, position) =>
    offsets.map((offset) => Math.min(size - 1, Math.max(0, position + offset))),
  );
}

/** Returns a function that blurs a plane of [height, width]. */
export function createGaussianBlur(
  { width, height }: Size,
  gaussian: GaussianOptions,
): (plane: Float32Array) => Float32Array {
  const kernel = createGaussianKernel(gaussian);
  // A pass blurs the columns and transposes, so that two passes cover both axes.
  const createPass = (rowCount: number, rowLength: number): ((source: Float32Array) => Float32Array) => {
    const rowOffsets = getWindowIndices(rowCount, kernel.length).map((rows) => rows.map((row) => row * rowLength));
    return (source) => {
      const target = new Float32Array(source.length);
      rowOffsets.forEach((offsets, row) => sumWeightedRows(source, offsets, kernel, rowLength, target, row, rowCount));
      return target;
    };
  };
  const blurVertically = createPass(height, width);
  const blurHorizontally = width === height ? blurVertically : createPass(width, height);
  return (plane) => blurHorizontally(blurVertically(plane));
}

/** Returns the mean of a map after blurring, from the total weight of each row and column, without blurring it. */
export function computeMeanAfterBlur({ values, width, height }: SizedMap, gaussian: GaussianOptions): number {
  const kernel = createGaussianKernel(gaussian);
  const [xWeights, yWeights] = [width, height].map((length) => {
    const totalWeights = new Float64Array(length);
    for (const positions of getWindowIndices(length, kernel.length))
      positions.forEach((position, tap) => (totalWeights[position] += kernel[tap]));
    return totalWeights;
  });
  let total = 0;
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) total += yWeights[y] * xWeights[x] * values[y * width + x];
  return total / (width * height);
}
