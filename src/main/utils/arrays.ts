/** Returns the number of elements of an array with `shape`. */
export function getElementCount(shape: readonly number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function countOccurrences<Item>(items: Iterable<Item>): Map<Item, number> {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

export function concatFloat32(parts: readonly Float32Array[]): Float32Array {
  const result = new Float32Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    result.set(part, offset);
    offset += part.length;
  }
  return result;
}

/** Returns a view of row `rowIndex` of a row-major matrix. */
export function getMatrixRow<Matrix extends Float32Array | Float64Array | Uint8Array>(
  matrix: Matrix,
  rowIndex: number,
  columnCount: number,
): Matrix {
  return matrix.subarray(rowIndex * columnCount, (rowIndex + 1) * columnCount) as Matrix;
}

/** Compares text identically on every machine, which a locale's collation does not. */
export function compareCodePoints(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Returns the first index at which `predicate` is true, or `length` if there is none. `predicate` must be monotonic. */
export function findLowerBound(length: number, predicate: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (predicate(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
