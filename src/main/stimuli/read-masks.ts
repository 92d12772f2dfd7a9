// Reads the regions of a set of images from mask images and from annotation files.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { uniq } from 'es-toolkit';
import type { Size } from '../geometry/placement.ts';
import { hashBytes } from '../utils/digest.ts';
import { describeError, createFileError } from '../utils/errors.ts';
import { LIMITS } from '../utils/limits.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { foldCase } from '../utils/normalize-name.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import { validateImages, validateImageFile, type ValidatedFile } from './validate-images.ts';
import type { Decoding } from './decoding.ts';
import {
  createImageMatcher,
  formatMaskDirectoryName,
  parseMaskDirectoryName,
  stripExtension,
  type ImageMatch,
} from './image-names.ts';
import { listImages } from './list-images.ts';
import { encodeMask, convertMaskToPng, transformMask } from './masks.ts';
import { getUprightTransform, invertTransform, transformSize } from './orientation.ts';
import type { AnnotatedImage } from './regions/annotations.ts';
import { binarizeMask } from './regions/binarize.ts';
import { rasterizeShapes } from './regions/rasterize.ts';
import { readAnnotations } from './regions/read-annotations.ts';

export interface DirectoryRegion extends Pick<ValidatedFile, 'file' | 'digest'> {
  /** The path of the image. */
  image: string;
  name: string;
  rater: string;
}

interface TargetImage extends Size {
  path: string;
  digest: string;
  decoding: Decoding | null;
}

/** A white-on-black mask as a file. */
interface EncodedMask {
  bytes: Uint8Array;
  /** Whether `bytes` are those of the source file. */
  isOriginal?: boolean;
  mergesLabels?: boolean;
}

interface LoadedMask extends Size {
  /** Whether it is known to have been drawn on the upright image. */
  isUpright: boolean;
  encode(): Promise<EncodedMask>;
}

interface MaskSource extends Omit<DirectoryRegion, 'image' | 'digest'> {
  image: TargetImage;
  /** Returns null if the file is one of the images. */
  load(isExclusive: boolean): Promise<LoadedMask | null>;
}

/** The masks that a reader found, and the names that match no image. */
interface SourceList {
  sources: MaskSource[];
  unmatchedNames: string[];
}

const MAX_ASPECT_ERROR = 0.01;
const RATER_SUFFIX = /[^/]*@([^/]+)\//;

function resolveMatch(file: string, match: ImageMatch<TargetImage> | undefined): TargetImage | null {
  if (!match || match.image) return match?.image ?? null;
  if (match.candidates.length === 0) return null;
  const candidates = formatTruncatedList(match.candidates.map(({ path }) => path));
  throw createFileError(file, `the mask could belong to ${candidates}. Put it in the same subdirectory as its image.`);
}

async function encodeMaskFile(file: string, decoding: Decoding | null): Promise<EncodedMask> {
  const bytes = await readFile(file);
  const binarized = await binarizeMask({ bytes, decoding }).catch((error: unknown) => {
    throw createFileError(file, describeError(error));
  });
  if (binarized) return { bytes: await encodeMask(binarized), mergesLabels: binarized.mergesLabels };
  return decoding ? { bytes: await convertMaskToPng({ bytes, decoding }) } : { bytes, isOriginal: true };
}

/**
 * Each subdirectory is a region, and each mask in it is named as its image is. Other masks take the directory's name.
 */
function listMaskFiles(directory: string, paths: string[], images: TargetImage[]): SourceList {
  const imageDigests = new Set(images.map(({ digest }) => digest));
  const masks = paths.map((path) => {
    const [first, ...rest] = stripExtension(path).split('/');
    return { path, region: rest.length > 0 ? first : basename(directory), imageName: rest.join('/') || first };
  });
  const matches = createImageMatcher(images)(masks.map(({ imageName }) => imageName));
  const list: SourceList = { sources: [], unmatchedNames: [] };
  for (const { path, region, imageName } of masks) {
    const file = join(directory, path);
    const image = resolveMatch(file, matches.get(imageName));
    const load = async (isExclusive: boolean): Promise<LoadedMask | null> => {
      const { digest, width, height, orientation, decoding } = await validateImageFile(file, { isExclusive });
      if (imageDigests.has(digest)) return null;
      return { width, height, isUpright: orientation > 1, encode: () => encodeMaskFile(file, decoding) };
    };
    if (image) list.sources.push({ file, image, ...parseMaskDirectoryName(region), load });
    else list.unmatchedNames.push(path);
  }
  return list;
}

/** Each label is a region. The rater is the one in the label, or else the one in the name of a directory. */
function listAnnotatedRegions(
  directory: string,
  annotationsByPath: Map<string, AnnotatedImage[]>,
  images: TargetImage[],
): SourceList {
  const entries = [...annotationsByPath].flatMap(([path, annotatedImages]) => {
    const parent = posix.dirname(path.replace(RATER_SUFFIX, ''));
    return annotatedImages.map((annotated) => ({
      path,
      annotated,
      imageName: posix.join(parent, annotated.imageName.replaceAll('\\', '/')),
    }));
  });
  const matchNames = createImageMatcher(images);
  const matchesByPath = matchNames(entries.map(({ imageName }) => imageName));
  const matchesByName = matchNames(entries.map(({ annotated }) => annotated.imageName));
  const list: SourceList = { sources: [], unmatchedNames: [] };
  for (const { path, annotated, imageName } of entries.filter((entry) => entry.annotated.shapes.length > 0)) {
    const file = join(directory, path);
    const image = matchesByPath.get(imageName)?.image ?? resolveMatch(file, matchesByName.get(annotated.imageName));
    if (!image) {
      list.unmatchedNames.push(annotated.imageName);
      continue;
    }
    const { width, height } = annotated.size ?? image;
    if (width * height > LIMITS.imagePixels)
      throw createFileError(file, `it gives ${annotated.imageName} more than ${LIMITS.imagePixels / 1e6} megapixels.`);
    const directoryRater = RATER_SUFFIX.exec(path)?.[1] ?? RATER_SUFFIX.exec(`${basename(directory)}/`)?.[1] ?? '';
    for (const labelled of Map.groupBy(annotated.shapes, ({ label }) => foldCase(label)).values()) {
      const { name, rater } = parseMaskDirectoryName(labelled[0].label.replace(/[\\/]/g, '-'));
      const encode = async (): Promise<EncodedMask> => {
        const shapes = labelled.map(({ shape }) => shape);
        const mask = await rasterizeShapes(shapes, { width, height }).catch((error: unknown) => {
          throw createFileError(file, `"${name}" in ${annotated.imageName} cannot be drawn: ${describeError(error)}.`);
        });
        return { bytes: await encodeMask(mask) };
      };
      const load = (): Promise<LoadedMask> =>
        Promise.resolve({ width, height, isUpright: annotated.isUpright, encode });
      list.sources.push({ file, image, name, rater: rater || directoryRater, load });
    }
  }
  return list;
}

/** Returns the mask in the orientation in which its image was shown. */
async function fitToImage(mask: LoadedMask, { file, image }: MaskSource): Promise<EncodedMask> {
  const fitsSize = ({ width, height }: Size): boolean =>
    Math.abs((mask.width / mask.height) * (height / width) - 1) <= MAX_ASPECT_ERROR;
  const orientation = image.decoding?.ignoredOrientation;
  const transform = getUprightTransform(orientation ?? 1);
  if (orientation && fitsSize(transformSize(image, transform)) && (mask.isUpright || !fitsSize(image))) {
    const { bytes, mergesLabels } = await mask.encode();
    return { bytes: await transformMask(bytes, invertTransform(transform)), mergesLabels };
  }
  if (fitsSize(image)) return mask.encode();
  throw createFileError(
    file,
    `the mask is ${mask.width} x ${mask.height}, but ${image.path} is ${image.width} x ${image.height}.`,
  );
}

function assertOneMaskPerRegion(sources: MaskSource[]): void {
  const filesByKey = new Map<string, string>();
  for (const source of sources) {
    const key = `${foldCase(formatMaskDirectoryName(source))}/${source.image.path}`;
    const otherFile = filesByKey.get(key);
    if (otherFile)
      throw createFileError(
        source.file,
        `${otherFile} is also a "${formatMaskDirectoryName(source)}" mask for ${source.image.path}.`,
      );
    filesByKey.set(key, source.file);
  }
}

/**
 * `sourcePath` is a directory or one annotation file. Converted and rasterized masks are written to `outputDirectory`.
 */
export default async function readMasks(
  {
    directory: sourcePath,
    images,
    outputDirectory,
  }: { directory: string; images: TargetImage[]; outputDirectory: string },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<{ regions: DirectoryRegion[]; warnings: string[] }> {
  const isDirectory = (await stat(sourcePath)).isDirectory();
  const directory = isDirectory ? sourcePath : dirname(sourcePath);
  const listing = isDirectory ? await listImages(sourcePath) : { images: [], annotations: [basename(sourcePath)] };
  const annotationsByPath = new Map<string, AnnotatedImage[]>();
  for (const path of listing.annotations) {
    const annotatedImages = await readAnnotations(join(directory, path));
    if (annotatedImages) annotationsByPath.set(path, annotatedImages);
  }
  // An annotation program keeps the annotated images beside its files.
  const annotatedPaths = new Set(
    [...annotationsByPath].flatMap(([path, annotatedImages]) =>
      annotatedImages.map(({ imageName }) => posix.join(posix.dirname(path), imageName.replaceAll('\\', '/'))),
    ),
  );
  const maskPaths = listing.images.filter((path) => !annotatedPaths.has(path));
  const lists = [
    listMaskFiles(directory, maskPaths, images),
    listAnnotatedRegions(directory, annotationsByPath, images),
  ];

  await mkdir(outputDirectory, { recursive: true });
  const results = await validateImages(
    lists.flatMap(({ sources }) => sources),
    async (source, isExclusive) => {
      const mask = await source.load(isExclusive);
      if (!mask) return { source, region: null, mergesLabels: false };
      const { bytes, isOriginal, mergesLabels } = await fitToImage(mask, source);
      const file = isOriginal ? source.file : join(outputDirectory, `${randomUUID()}.png`);
      if (!isOriginal) await writeFile(file, bytes);
      const { image, name, rater } = source;
      const region = { file, digest: hashBytes(bytes), image: image.path, name, rater };
      return { source, region, mergesLabels };
    },
    onProgress,
  );
  assertOneMaskPerRegion(results.flatMap(({ source, region }) => (region ? source : [])));

  const findings: [description: string, names: string[]][] = [
    ['no image was found for these masks', lists.flatMap(({ unmatchedNames }) => unmatchedNames)],
    [
      'these files are the images themselves, not masks',
      results.flatMap(({ source, region }) => (region ? [] : basename(source.file))),
    ],
    [
      'these files are not LabelMe or COCO annotations',
      listing.annotations.filter((path) => !annotationsByPath.has(path)),
    ],
    [
      'these shapes have no area, and are not regions',
      uniq([...annotationsByPath.values()].flat().flatMap(({ skipped }) => skipped)),
    ],
    [
      'these masks have several colours, and every pixel that is not black is in the region',
      results.flatMap(({ source, mergesLabels }) => (mergesLabels ? basename(source.file) : [])),
    ],
  ];
  const notes = findings.flatMap(([description, names]) =>
    names.length > 0 ? `${description}: ${formatTruncatedList(names)}` : [],
  );
  const regions = results.flatMap(({ region }) => region ?? []);
  if (regions.length === 0)
    throw createFileError(sourcePath, `${['there are no masks for the images here', ...notes].join('; ')}.`);
  return { regions, warnings: notes.map((note) => `${sourcePath}: ${note}.`) };
}
