// Psychomorph and WebMorph templates: the point count, one row per point, the polyline count, and three rows per
// polyline.
import { join } from 'node:path';
import type { Size } from '../../geometry/placement.ts';
import type { Point } from '../../geometry/points.ts';
import { describeError, createFileError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { readText } from '../../io/text.ts';
import { findDecimalSeparator, parseNumber } from '../../io/tables/numbers.ts';
import { validateInBatches } from '../validate-images.ts';
import { createImageMatcher, stripExtension } from '../image-names.ts';
import { listImages } from '../list-images.ts';
import { findLandmarkError, findPupilError, type Landmarks } from './landmarks.ts';

export function parseTem(file: string, text: string): Landmarks {
  const nonEmptyRows = text
    .split(/\r\n?|\n/)
    .map((row, index) => ({ line: index + 1, cells: row.split(/[\s;"]+/).filter(Boolean) }))
    .filter(({ cells }) => cells.length > 0);
  // A title may precede the point count.
  const rows = nonEmptyRows.slice(
    Math.max(
      0,
      nonEmptyRows.findIndex(({ cells }) => !/\p{L}/u.test(cells.join())),
    ),
  );
  const decimalSeparator = findDecimalSeparator(rows.flatMap(({ cells }) => cells));
  const numbers = rows.map(({ cells }) => cells.map((cell) => parseNumber(cell, () => decimalSeparator)));
  const [pointCount] = numbers.at(0) ?? [];
  if (numbers.at(0)?.length !== 1 || !Number.isInteger(pointCount) || pointCount < 2 || pointCount > LIMITS.landmarks)
    throw createFileError(file, `a template starts with its number of points, from 2 to ${LIMITS.landmarks}.`, 1);
  if (rows.length <= pointCount)
    throw createFileError(file, `it declares ${pointCount} points, and ends after ${rows.length - 1}.`);
  const points = numbers.slice(1, pointCount + 1).map((pair, index): Point => {
    if (pair.length === 2 && pair.every(Number.isFinite)) return [pair[0], pair[1]];
    throw createFileError(file, `point ${index} of ${pointCount} is not two numbers, x and y.`, rows[index + 1].line);
  });
  const rest = numbers.slice(pointCount + 1).flat();
  const lines: number[][] = [];
  for (let offset = 1; lines.length < rest[0] && offset < rest.length; offset += 2 + rest[offset + 1]) {
    const line = rest.slice(offset + 2, offset + 2 + rest[offset + 1]);
    if (line.length !== rest[offset + 1] || !line.every((index) => index in points))
      throw createFileError(file, `its line ${lines.length + 1} of ${rest[0]} does not join points that it has.`);
    lines.push(line);
  }
  return { points, lines };
}

export function formatTem({ points, lines }: Landmarks): string {
  const rows = [
    points.length,
    ...points.map((point) => point.map((value) => value.toFixed(3)).join('\t')),
    lines.length,
    ...lines.flatMap((line) => [0, line.length, line.join(' ')]),
  ];
  return `${rows.join('\n')}\n`;
}

export interface DirectoryLandmarks extends Landmarks {
  /** The path of the image. */
  image: string;
}

/**
 * Each template has the name of its image. If `isOptional`, an invalid template gives a warning instead of an error.
 */
export default async function readLandmarks(
  { directory, images, isOptional }: { directory: string; images: (Size & { path: string })[]; isOptional?: boolean },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<{ landmarks: DirectoryLandmarks[]; warnings: string[] }> {
  const { templates } = await listImages(directory);
  const matches = createImageMatcher(images)(templates.map(stripExtension));
  const filesByImagePath = new Map<string, string>();
  const unmatchedPaths: string[] = [];
  const readTemplate = async (path: string): Promise<DirectoryLandmarks[]> => {
    const file = join(directory, path);
    const match = matches.get(stripExtension(path));
    if (!match?.image) {
      const candidates = match?.candidates.map((candidate) => candidate.path) ?? [];
      if (candidates.length > 0)
        throw createFileError(
          file,
          `the template could belong to ${formatTruncatedList(candidates)}. Put it in the same subdirectory as its image.`,
        );
      unmatchedPaths.push(path);
      return [];
    }
    const otherFile = filesByImagePath.get(match.image.path);
    if (otherFile) throw createFileError(file, `${otherFile} is also a template for ${match.image.path}.`);
    filesByImagePath.set(match.image.path, file);
    const landmarks = parseTem(file, await readText(file, LIMITS.settingsBytes));
    const validationError = findLandmarkError(landmarks.points, match.image);
    if (validationError) throw createFileError(file, validationError);
    return [{ ...landmarks, image: match.image.path }];
  };
  const warnings: string[] = [];
  const handleTemplateError = (error: unknown): DirectoryLandmarks[] => {
    if (!isOptional) throw error;
    warnings.push(`A template was left out. ${describeError(error)}`);
    return [];
  };
  const landmarks = (
    await validateInBatches(templates, (path) => readTemplate(path).catch(handleTemplateError), onProgress)
  ).flat();
  if (landmarks.length === 0 && !isOptional)
    throw createFileError(
      directory,
      unmatchedPaths.length > 0
        ? `no template is named as an image is: ${formatTruncatedList(unmatchedPaths, 3)}.`
        : 'there are no .tem files here.',
    );
  const unalignable = landmarks.flatMap(({ image, points }) => (findPupilError(points) ? image : []));
  if (unalignable.length > 0)
    warnings.unshift(
      `The first two landmarks of ${formatTruncatedList(unalignable)} are not the pupils, so these faces cannot be aligned, masked or given boxes.`,
    );
  const unmatchedWarning = `${directory}: no image was found for ${formatCount(unmatchedPaths.length, 'template')}: ${formatTruncatedList(unmatchedPaths)}.`;
  return { landmarks, warnings: [...warnings.slice(0, 10), ...(unmatchedPaths.length > 0 ? [unmatchedWarning] : [])] };
}
