// Fingerprints of large arrays, so that results can be compared without storing every element.

/** Returns at most `maxCount` evenly spaced elements of `values`. */
export function sampleEvenly(values: ArrayLike<number>, maxCount: number): number[] {
  const count = Math.min(maxCount, values.length);
  return Array.from({ length: count }, (_, index) => values[Math.floor((index * values.length) / count)]);
}

/** Returns the Euclidean norm of `values` and their dot products with four fixed sign vectors. */
export function computeSketch(values: Float32Array): number[] {
  const sums = new Float64Array(16);
  let squares = 0;
  for (let index = 0; index < values.length; index++) {
    const mixed = Math.imul(index, 2654435761);
    sums[Math.imul(mixed ^ (mixed >>> 15), 2246822519) >>> 28] += values[index];
    squares += values[index] ** 2;
  }
  const computeDotProduct = (bit: number): number =>
    sums.reduce((total, sum, signs) => total + ((signs >> bit) & 1 ? sum : -sum), 0);
  return [Math.sqrt(squares), ...[0, 1, 2, 3].map(computeDotProduct)];
}
