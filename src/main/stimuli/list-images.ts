import { readdir, stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { compareCodePoints } from '../utils/arrays.ts';
import { createFileError } from '../utils/errors.ts';
import { LIMITS } from '../utils/limits.ts';

export const IMAGE_EXTENSIONS = ['.jpg', '.jpeg', '.jfif', '.png', '.bmp', '.tif', '.tiff', '.webp', '.gif', '.avif'];
const UNREADABLE_IMAGE_EXTENSIONS = ['.heic', '.heif', '.psd', '.ppm', '.pgm', '.pcx', '.tga', '.jp2', '.jxl', '.svg'];

export interface DirectoryListing {
  /** Paths relative to the directory, with forward slashes. */
  images: string[];
  /** Images in unsupported formats. */
  unreadable: string[];
  /** Facial landmark files (.tem). */
  templates: string[];
  /** JSON files, which may hold regions. */
  annotations: string[];
  /** NumPy's .npy files. */
  arrays: string[];
}

/** Lists `directory` recursively. Hidden files, `__MACOSX` directories and `excludedDirectory` are skipped. */
export async function listImages(directory: string, excludedDirectory?: string): Promise<DirectoryListing> {
  const listing: DirectoryListing = { images: [], unreadable: [], templates: [], annotations: [], arrays: [] };
  const visitDirectory = async (parts: string[]): Promise<void> => {
    if (parts.length > LIMITS.directoryDepth)
      throw createFileError(directory, `directories are nested more than ${LIMITS.directoryDepth} deep.`);
    for (const entry of await readdir(join(directory, ...parts), { withFileTypes: true })) {
      const path = join(directory, ...parts, entry.name);
      if (entry.name.startsWith('.') || entry.name === '__MACOSX' || path === excludedDirectory) continue;
      const extension = extname(entry.name).toLowerCase();
      const entryParts = [...parts, entry.name];
      if ((entry.isSymbolicLink() ? await stat(path) : entry).isDirectory()) await visitDirectory(entryParts);
      else if (IMAGE_EXTENSIONS.includes(extension)) listing.images.push(entryParts.join('/'));
      else if (UNREADABLE_IMAGE_EXTENSIONS.includes(extension)) listing.unreadable.push(entryParts.join('/'));
      else if (extension === '.tem') listing.templates.push(entryParts.join('/'));
      else if (extension === '.json') listing.annotations.push(entryParts.join('/'));
      else if (extension === '.npy') listing.arrays.push(entryParts.join('/'));
      if (listing.images.length > LIMITS.imagesPerDirectory) {
        throw createFileError(
          directory,
          `it holds more than ${LIMITS.imagesPerDirectory.toLocaleString('en')} images, which is the limit.`,
        );
      }
    }
  };
  await visitDirectory([]);
  listing.images.sort(compareCodePoints);
  listing.arrays.sort(compareCodePoints);
  return listing;
}
