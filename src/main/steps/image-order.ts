// Scores carry their image's index, so that scores at another image's position are an error and never a result.

/** A step's result for one image. */
export interface IndexedByImage {
  /** Absent from results that were saved or cached before indices were stored. Their step keys are unchanged. */
  imageIndex?: number;
}

/** Throws unless each index that is present equals its position plus `firstIndex`. */
export function assertImageIndices(indices: ArrayLike<number | undefined>, firstIndex = 0): void {
  for (let position = 0; position < indices.length; position++) {
    const expectedIndex = firstIndex + position;
    if ((indices[position] ?? expectedIndex) === expectedIndex) continue;
    throw new Error(
      `Scores are out of order: expected image index ${expectedIndex}, got ${String(indices[position])}. They were not used. Run the study again, and please report this fault.`,
    );
  }
}

/** Returns `results` after asserting that they are those of consecutive images, from `firstIndex`. */
export function checkImageOrder<Result extends IndexedByImage>(results: Result[], firstIndex = 0): Result[] {
  const indices = results.map(({ imageIndex }) => imageIndex);
  assertImageIndices(indices, firstIndex);
  return results;
}
