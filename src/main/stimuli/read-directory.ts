// Reads and validates everything that a stimulus import will store, so that errors are found before anything is
// written.
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { formatFileStamp } from '../utils/digest.ts';
import { createFileError } from '../utils/errors.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { normalizeUnicode } from '../utils/normalize-name.ts';
import { formatPaths, formatCount, formatTruncatedList } from '../../shared/format.ts';
import { validateImages, validateImageFile, type ValidatedFile, type ValidatedImage } from './validate-images.ts';
import readLandmarks, { type DirectoryLandmarks } from './faces/tem-files.ts';
import { parseLevelCells, parseLevelsFromNames } from './levels.ts';
import { listImages } from './list-images.ts';
import { readMetadata, type ImageLabels } from './metadata.ts';
import { getOrientationMode, type OrientationMode } from './orientation.ts';
import readMasks, { type DirectoryRegion } from './read-masks.ts';

export interface StimulusSource {
  directory: string;
  metadata?: string;
  regions?: string;
  /** The directory of landmark files. The default is the images' directory. */
  landmarks?: string;
  /** The images are a continuum, whose two ends are of these categories if they are given. */
  continuum?: { ends?: [string, string] };
  /** Whether the images are linked on disk instead of copied into the project. */
  link?: boolean;
  /** Whether new images were shown rotated by their EXIF orientation. Required if any of them has one. */
  orientation?: OrientationMode;
}

interface ReadRequest extends StimulusSource {
  /** By NFC path, the modes of the images that the set has already, which an import does not change. */
  storedModes: Record<string, OrientationMode>;
  /** The directory to which converted masks are written. */
  outputDirectory: string;
}

export interface DirectoryImage extends ValidatedFile {
  path: string;
  /** Null for an image that is to be linked. */
  thumbnail: Uint8Array | null;
  fingerprint: Uint8Array;
  /** The file stamp, if the file is to be linked. */
  stamp?: string;
  directoryCategory: string | null;
  /** Null when no table has a row for the image. */
  labels: ImageLabels | null;
}

export interface StimulusDirectory {
  images: DirectoryImage[];
  regions: DirectoryRegion[];
  landmarks: DirectoryLandmarks[];
  warnings: string[];
}

/** Takes the levels from the metadata table or, if it has none, from the file names. */
function assignContinuumLevels(images: DirectoryImage[], { directory, continuum }: StimulusSource): DirectoryImage[] {
  const cells = images.map(({ labels }) => labels?.metadata.level ?? '');
  const levels = cells.some(Boolean) ? parseLevelCells(cells) : parseLevelsFromNames(images.map(({ path }) => path));
  const pathsWithoutLevel = formatTruncatedList(
    images.flatMap(({ path }, index) => (Number.isFinite(levels?.[index]) ? [] : path)),
  );
  if (!levels || pathsWithoutLevel)
    throw createFileError(
      directory,
      `the level of ${pathsWithoutLevel} is not known. Let the names differ in just one number, or give a table with the columns "file" and "level".`,
    );
  const endLevels = [Math.min, Math.max].map((selectExtreme) => levels.reduce((a, b) => selectExtreme(a, b)));
  return images.map(({ labels, ...image }, index) => {
    const category = continuum?.ends?.[endLevels.indexOf(levels[index])] ?? labels?.category ?? null;
    const metadata = { ...labels?.metadata, level: String(levels[index]) };
    return { ...image, directoryCategory: null, labels: { category, split: null, metadata } };
  });
}

type DecodedImage = Omit<ValidatedImage, 'thumbnail'> & { path: string };

function describeOrientations(images: DecodedImage[], request: ReadRequest): string[] {
  const rotatedImages = images.filter(({ orientation }) => orientation > 1);
  const newImages = rotatedImages.filter(({ path }) => !Object.hasOwn(request.storedModes, normalizeUnicode(path)));
  const unchangedImages = rotatedImages.filter(
    (image) => request.orientation && getOrientationMode(image) !== request.orientation,
  );
  const action = request.orientation === 'ignore' ? 'ignored' : 'applied';
  return [
    newImages.length > 0 &&
      `The EXIF orientation of ${formatCount(newImages.length, 'image')} is ${action}: ${formatPaths(newImages)}.`,
    unchangedImages.length > 0 &&
      `These images were in the set already, and keep their orientation: ${formatPaths(unchangedImages)}. Change it under Stimuli, or with "likeness images orient".`,
  ].filter((note) => note !== false);
}

function describeDecoderWarnings(images: DecodedImage[]): string[] {
  const details = images.flatMap(({ path, warning }) => (warning === null ? [] : `${path} (${warning})`));
  return details.length > 0
    ? [
        `These images are irregular, and were decoded as other programs decode them: ${formatTruncatedList(details, 3)}.`,
      ]
    : [];
}

export default async function readStimulusDirectory(
  source: ReadRequest,
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<StimulusDirectory> {
  const { directory } = source;
  const listing = await listImages(directory, source.regions && resolve(source.regions));
  if (listing.unreadable.length > 0) {
    throw createFileError(
      directory,
      `these images must be converted to PNG or JPEG, or moved out: ${formatTruncatedList(listing.unreadable)}.`,
    );
  }
  if (listing.images.length === 0)
    throw createFileError(directory, 'there are no images in this directory or its subdirectories.');
  const table = source.metadata ? await readMetadata(source.metadata, listing.images) : undefined;

  const imageProgressFraction = source.regions ? 0.7 : 1;
  const storedModes = new Map(Object.entries(source.storedModes));
  const checkedImages = await validateImages(
    listing.images,
    async (path, isExclusive) => {
      const orientationMode = storedModes.get(normalizeUnicode(path)) ?? source.orientation;
      // The stamp is taken first, so that it is out of date if the file changes while it is read.
      const stamp = source.link ? formatFileStamp(await stat(join(directory, path))) : undefined;
      const image = await validateImageFile(join(directory, path), { orientationMode, isExclusive });
      return { ...image, path, stamp, thumbnail: source.link ? null : image.thumbnail };
    },
    ({ fraction }) => onProgress({ fraction: imageProgressFraction * fraction }),
  );
  const images = checkedImages.map((image): DirectoryImage => ({
    ...image,
    directoryCategory: image.path.includes('/') ? image.path.split('/')[0] : null,
    labels: table?.labels.get(image.path) ?? null,
  }));
  const masks = source.regions
    ? await readMasks(
        { directory: source.regions, images, outputDirectory: source.outputDirectory },
        null,
        ({ fraction }) => onProgress({ fraction: imageProgressFraction + (1 - imageProgressFraction) * fraction }),
      )
    : undefined;
  const landmarkRequest = { directory: source.landmarks ?? directory, images, isOptional: !source.landmarks };
  const { landmarks, warnings } = await readLandmarks(landmarkRequest, null, () => undefined);
  return {
    images: source.continuum ? assignContinuumLevels(images, source) : images,
    regions: masks?.regions ?? [],
    landmarks,
    warnings: [
      ...describeOrientations(checkedImages, source),
      ...describeDecoderWarnings(checkedImages),
      ...(table?.warnings ?? []),
      ...(masks?.warnings ?? []),
      ...warnings,
    ],
  };
}
