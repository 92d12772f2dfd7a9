import { range } from 'es-toolkit';
import type { InputLayout } from './canvas.ts';
import type { Size } from './placement.ts';

/** Returns the fraction of each of `cellCount` equal cells of an axis that lies within [start, start + length). */
export function computeAxisCoverage(start: number, length: number, axisLength: number, cellCount: number): number[] {
  const scale = cellCount / axisLength;
  return range(cellCount).map((cellIndex) =>
    Math.max(0, Math.min(cellIndex + 1, (start + length) * scale) - Math.max(cellIndex, start * scale)),
  );
}

/** Returns the fraction of each cell that the image covers, as [height, width] of a `grid` that spans the canvas. */
export function computeCoverage({ canvas, image }: InputLayout, grid: Size): Float32Array {
  const columns = computeAxisCoverage(image.left, image.width, canvas.width, grid.width);
  const rows = computeAxisCoverage(image.top, image.height, canvas.height, grid.height);
  return Float32Array.from(rows.flatMap((row) => columns.map((column) => row * column)));
}
