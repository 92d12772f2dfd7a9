import { createFileError, type LineNumber } from '../utils/errors.ts';
import { createNameCanonicalizer } from '../utils/normalize-name.ts';
import { formatCount, formatTruncatedList } from '../../shared/format.ts';
import { assertUniqueColumns } from '../io/tables/header.ts';
import { isMissing } from '../io/tables/numbers.ts';
import { getColumnKey, readTable } from '../io/tables/read-table.ts';
import { createImageMatcher } from './image-names.ts';

/** `none` keeps an image out of studies. */
export type ImageSplit = 'fine-tuning' | 'test' | 'none';

export interface ImageLabels {
  category: string | null;
  split: ImageSplit | null;
  /** Every other column, by its lower-case name. */
  metadata: Record<string, string>;
}

/** Columns that say who or what is shown. */
export const DEFAULT_IDENTITY_COLUMNS = ['identity', 'person'];

const COLUMNS = {
  file: { names: ['file', 'image', 'filename', 'path', 'image_name', 'image_file', 'stimulus'], required: true },
  category: { names: ['category', 'class'] },
  split: { names: ['split'] },
};

const SPLITS = new Map<string, ImageSplit>([
  ...['finetuning', 'finetune', 'train', 'training'].map((name) => [name, 'fine-tuning'] as const),
  ...['test', 'testing'].map((name) => [name, 'test'] as const),
  ['none', 'none'],
]);

/**
 * Reads a table with one row per image. Returns the labels by image path, and warnings about unmatched rows and images.
 */
export async function readMetadata(
  file: string,
  paths: string[],
): Promise<{ labels: Map<string, ImageLabels>; warnings: string[] }> {
  const table = await readTable(file, COLUMNS);
  assertUniqueColumns(table);
  const { rows, header, position, notes } = table;
  const matches = createImageMatcher(paths.map((path) => ({ path })))(rows.map(({ cells }) => cells[position.file]));
  const otherColumns = header.flatMap((name, column) =>
    name && !Object.values(position).includes(column) ? [column] : [],
  );
  const labels = new Map<string, ImageLabels>();
  // "Cat" and "cat" are one category.
  const getCanonicalName = createNameCanonicalizer();
  const unmatchedNames: string[] = [];

  const parseCategory = (cell = ''): string | null => getCanonicalName(cell) || null;
  const parseSplit = (cell = '', line: LineNumber): ImageSplit | null => {
    const split = SPLITS.get(getColumnKey(cell)) ?? null;
    if (!split && !isMissing(cell))
      throw createFileError(file, `the split "${cell}" is not one of fine-tuning, train, test or none.`, line);
    return split;
  };

  for (const { cells, line } of rows) {
    const name = cells[position.file];
    const match = matches.get(name);
    if (!match?.image) {
      const candidates = match?.candidates.map(({ path }) => path) ?? [];
      if (candidates.length > 0)
        throw createFileError(
          file,
          `"${name}" could be ${formatTruncatedList(candidates)}. Give its directory too.`,
          line,
        );
      unmatchedNames.push(`"${name}" (line ${line})`);
      continue;
    }
    const row: ImageLabels = {
      category: parseCategory(cells[position.category]),
      split: parseSplit(cells[position.split], line),
      metadata: Object.fromEntries(otherColumns.map((column) => [header[column].toLowerCase(), cells[column]])),
    };
    const previousRow = labels.get(match.image.path);
    if (previousRow && JSON.stringify(previousRow) !== JSON.stringify(row)) {
      throw createFileError(file, `"${name}" has an earlier row with other values.`, line);
    }
    labels.set(match.image.path, row);
  }

  if (labels.size === 0)
    throw createFileError(file, `no row names an image in the directory: ${formatTruncatedList(unmatchedNames, 3)}.`);
  const unlistedPaths = paths.filter((path) => !labels.has(path));
  const warnings = notes.map((note) => `${file}: ${note}`);
  if (unmatchedNames.length > 0)
    warnings.push(
      `${file}: no image was found for ${formatCount(unmatchedNames.length, 'row')}: ${formatTruncatedList(unmatchedNames)}.`,
    );
  if (unlistedPaths.length > 0)
    warnings.push(
      `${file} has no row for ${formatCount(unlistedPaths.length, 'image')}: ${formatTruncatedList(unlistedPaths)}.`,
    );
  return { labels, warnings };
}
