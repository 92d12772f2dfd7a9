import { join } from 'node:path';
import sharp from 'sharp';
import type { ProgressCallback } from '../utils/progress.ts';
import { normalizeUnicode } from '../utils/normalize-name.ts';
import { validateInBatches } from './validate-images.ts';
import { listImages } from './list-images.ts';

export interface RotatedImageQuery {
  directory: string;
  /** A subdirectory with masks. */
  regions?: string;
  /** The paths of images whose orientation mode is already stored. */
  storedPaths: string[];
}

/**
 * Returns the paths of a directory's new images whose EXIF orientation rotates or mirrors them. It reads only headers.
 */
export default async function findRotatedImages(
  { directory, regions, storedPaths }: RotatedImageQuery,
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<string[]> {
  const storedPathSet = new Set(storedPaths.map(normalizeUnicode));
  const paths = (await listImages(directory, regions)).images.filter(
    (path) => !storedPathSet.has(normalizeUnicode(path)),
  );
  const readOrientation = async (path: string): Promise<number> => {
    // A file whose header cannot be read is a bitmap, which has no orientation, or is reported by the import.
    const metadata = await sharp(join(directory, path), { failOn: 'error' })
      .metadata()
      .catch(() => null);
    return metadata?.orientation ?? 1;
  };
  const orientations = await validateInBatches(paths, readOrientation, onProgress);
  return paths.filter((_, index) => orientations[index] > 1);
}
