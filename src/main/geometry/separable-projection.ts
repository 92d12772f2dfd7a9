import { range } from 'es-toolkit';
import { getMatrixRow } from '../utils/arrays.ts';
import { sumWeightedRows } from './filters.ts';
import type { SizedMap } from './fit.ts';

/**
 * Sums the rows with each profile's weights and transposes, so that two calls cover both axes. All-zero rows are
 * skipped.
 */
function projectRowsAndTranspose(rows: Float32Array, width: number, profiles: Float64Array[]): Float32Array {
  const nonZeroRows = range(rows.length / width).filter((row) => getMatrixRow(rows, row, width).some(Boolean));
  const offsets = Int32Array.from(nonZeroRows, (row) => row * width);
  const weights = new Float64Array(nonZeroRows.length);
  const result = new Float32Array(width * profiles.length);
  profiles.forEach((profile, profileIndex) => {
    for (let tap = 0; tap < nonZeroRows.length; tap++) weights[tap] = profile[nonZeroRows[tap]];
    sumWeightedRows(rows, offsets, weights, width, result, profileIndex, profiles.length);
  });
  return result;
}

/** Returns [y profile, x profile]: element (i, j) is the sum of `map` weighted by y profile i and x profile j. */
export function projectOntoProfiles(
  map: SizedMap,
  { x, y }: Record<'x' | 'y', { spreads: Float64Array[] }>,
): Float32Array {
  return projectRowsAndTranspose(
    projectRowsAndTranspose(map.values, map.width, y.spreads),
    y.spreads.length,
    x.spreads,
  );
}
