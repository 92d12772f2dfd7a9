import type { SourceKind } from '../../project/repositories/data-sources.ts';
import {
  listAmbiguousNames,
  type ImageChoice,
  type ImageLinker,
  type ImageMatches,
} from '../../project/repositories/image-links.ts';
import { createFileError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';

/**
 * Returns the image names in `file` that match no image. Throws if a name matches several images, or if `requiresMatch`
 * is true and no name matches.
 */
export function listUnknownImageNames(file: string, matches: ImageMatches, requiresMatch: boolean): string[] {
  const ambiguous = listAmbiguousNames(matches);
  if (ambiguous.length > 0) {
    const [[name, matchingImages]] = ambiguous;
    const candidates = matchingImages.map(({ set, path }) => `${path} in "${set}"`);
    const othersText =
      ambiguous.length > 1
        ? `, and ${formatCount(ambiguous.length - 1, 'more name fits', 'more names fit')} several images`
        : '';
    throw createFileError(
      file,
      `"${name}" could be ${formatTruncatedList(candidates, 3)}${othersText}. Name the set with --set, or the image or its directory with --prefer. In the window, import this file by itself.`,
    );
  }
  const unknownNames = [...matches].flatMap(([name, { image }]) => (image ? [] : name));
  if (requiresMatch && unknownNames.length > 0 && unknownNames.length === matches.size)
    throw createFileError(
      file,
      `no image that it names is in the project: ${formatTruncatedList(unknownNames)}. Import the images first.`,
    );
  return unknownNames;
}

/** Links the unmatched names of an already imported file if `choice` names a set or images. Returns a message. */
export function linkImportedFile(
  linker: ImageLinker,
  kind: SourceKind,
  { file, digest }: Record<'file' | 'digest', string>,
  choice: ImageChoice,
): string {
  const hasChoice = Boolean(choice.set) || Boolean(choice.preferredImages?.length);
  const matches = hasChoice ? [...linker.linkSource(kind, digest, choice).values()] : [];
  const linkedCount = matches.filter(({ image }) => image).length;
  return linkedCount > 0
    ? `${file} is in the project already. Its data are now also on ${formatCount(linkedCount, 'image')} that they were waiting for.`
    : `${file} is in the project already, so it adds nothing.`;
}
