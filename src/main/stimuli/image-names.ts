// Resolves the image names in gaze files, tables and mask directories, each of which has its own naming convention.
import { extname } from 'node:path';
import { uniq } from 'es-toolkit';
import { foldCase } from '../utils/normalize-name.ts';
import { IMAGE_EXTENSIONS } from './list-images.ts';

export type ImageMatch<Image> = { image: Image } | { image: null; candidates: Image[] };

/** Exported trial lists name an image by its id, which trackers do not alter and which is unique across sets. */
export const ID_PREFIX = 'id:';

/** Splits a Windows or POSIX path into its components, case-folded and Unicode-normalised. */
function splitPath(name: string): string[] {
  const parts = foldCase(name).split(/[\\/]/);
  return parts.filter((part) => part !== '' && part !== '.' && part !== '..');
}

export function isImageName(name: string): boolean {
  return IMAGE_EXTENSIONS.includes(extname(name).toLowerCase());
}

export function stripExtension(name: string): string {
  return name.replace(/\.[^./\\]+$/, '');
}

/**
 * Names the files derived from `images`. Images whose names would collide keep their extension and get their set as a
 * prefix.
 */
export function assignFileNames<Image extends { set: string; path: string }>(images: Image[]): Map<Image, string> {
  const groups = [...Map.groupBy(images, ({ path }) => stripExtension(path).toLowerCase()).values()];
  return new Map(
    groups.flatMap((group) =>
      group.map((image) => [image, group.length === 1 ? stripExtension(image.path) : `${image.set}/${image.path}`]),
    ),
  );
}

/** A mask directory is named after its region, as in `face`, or its region and rater, as in `face@Ann`. */
export function formatMaskDirectoryName({ name, rater }: { name: string; rater: string }): string {
  return rater === '' ? name : `${name}@${rater}`;
}

export function parseMaskDirectoryName(directoryName: string): { name: string; rater: string } {
  const [, name = directoryName, rater = ''] = /^(.+)@(.+)$/.exec(directoryName) ?? [];
  return { name, rater };
}

function listPathSuffixes(parts: string[]): string[] {
  return parts.map((_, start) => parts.slice(start).join('/'));
}

/**
 * Returns a function that matches the names in one file to `images` by the longest common path suffix, with or without
 * the extension. An ambiguous name matches no image and lists its `candidates`, and cat/1.jpg never matches dog/1.jpg.
 */
export function createImageMatcher<Image extends { path: string }>(
  images: readonly Image[],
): (names: Iterable<string>) => Map<string, ImageMatch<Image>> {
  const imagesBySuffix = new Map<string, Image[]>();
  const directoryNames = new Set<string>();
  for (const image of images) {
    const parts = splitPath(image.path);
    for (const directoryName of parts.slice(0, -1)) directoryNames.add(directoryName);
    for (const suffix of new Set(
      listPathSuffixes(parts).flatMap((fullSuffix) => [fullSuffix, stripExtension(fullSuffix)]),
    ))
      imagesBySuffix.getOrInsert(suffix, []).push(image);
  }

  const matchName = (name: string, isFileNameAmbiguous: boolean): ImageMatch<Image> => {
    const parts = splitPath(name);
    const suffixes = listPathSuffixes(parts);
    const start = suffixes.findIndex((suffix) => imagesBySuffix.has(suffix));
    if (start < 0) return { image: null, candidates: [] };
    const candidates = imagesBySuffix.get(suffixes[start]) ?? [];
    const fullPathMatches = candidates.filter(({ path }) => splitPath(path).length === parts.length - start);
    const exactMatches = fullPathMatches.filter(({ path }) => path === name);
    const [image, ...others] = [exactMatches, fullPathMatches, candidates].find((list) => list.length > 0) ?? [];
    if (others.length > 0) return { image: null, candidates: [image, ...others] };
    const isInOtherDirectory = fullPathMatches.length === 0 && start > 0 && directoryNames.has(parts[start - 1]);
    const matchesFileNameOnly = start > 0 && start === parts.length - 1;
    return isInOtherDirectory || (matchesFileNameOnly && isFileNameAmbiguous)
      ? { image: null, candidates: [] }
      : { image };
  };

  return (names) => {
    const distinctNames = uniq([...names]);
    const pathsByFileName = Map.groupBy(new Set(distinctNames.map((name) => splitPath(name).join('/'))), (path) =>
      path.split('/').at(-1),
    );
    const hasAmbiguousFileName = (name: string): boolean =>
      (pathsByFileName.get(splitPath(name).at(-1))?.length ?? 0) > 1;
    return new Map(distinctNames.map((name) => [name, matchName(name, hasAmbiguousFileName(name))]));
  };
}
