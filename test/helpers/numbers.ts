/** Returns the largest absolute difference, divided by the largest absolute expected value. */
export function computeRelativeError(actual: ArrayLike<number>, expected: ArrayLike<number>) {
  if (actual.length !== expected.length || actual.length === 0)
    throw new Error(`Expected ${expected.length} values (at least 1); got ${actual.length}.`);
  const getMaxMagnitude = (values: number[]) => values.reduce((max, value) => Math.max(max, Math.abs(value)), 0);
  return (
    getMaxMagnitude(Array.from(actual, (value, index) => value - expected[index])) /
    getMaxMagnitude(Array.from(expected))
  );
}

export function findPeak(map: Float32Array, width = 227) {
  const pixelIndex = map.indexOf(1);
  return { x: pixelIndex % width, y: Math.floor(pixelIndex / width) };
}

/** A fixed seed makes property tests generate the same cases on every run. */
export const PROPERTY_TEST_OPTIONS = { seed: 2027, numRuns: 60 };
