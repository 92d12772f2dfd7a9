// Converts lengths on an image's gaze grid to the units in which they are shown.

/** The size of one grid pixel. */
export interface GridScale {
  imagePixels: number;
  /** Null if the visual angle is not known. */
  degrees: number | null;
}

/** Returns the range of `values` to three significant digits, or the one value if its ends are equal. */
export function formatRange(values: readonly number[], unit = ''): string {
  const [min, max] = [Math.min, Math.max].map((pick) => Number(values.reduce((a, b) => pick(a, b)).toPrecision(3)));
  return min === max ? `${min}${unit}` : `${min}${unit} to ${max}${unit}`;
}

/** Formats a length in grid pixels in degrees if they are known, and otherwise in image pixels. */
export function formatGridLength(length: number, { degrees, imagePixels }: GridScale): string {
  return degrees === null ? formatRange([length * imagePixels], ' image px') : formatRange([length * degrees], '°');
}
