// Resolves the image selectors of the command line.
import { uniq } from 'es-toolkit';
import { createImageMatcher } from '../../stimuli/image-names.ts';
import { UserError } from '../../utils/errors.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import type { StoredImage } from './images.ts';

function getColumnValue({ metadata, set, category, split }: StoredImage, column: string): string | undefined {
  return new Map(Object.entries({ ...metadata, set, category: category ?? '', split: split ?? '' })).get(column);
}

function filterByCondition(images: StoredImage[], condition: string): StoredImage[] {
  const [, column = '', requestedValue = ''] = /^\s*([^=]*?)\s*=\s*(.*?)\s*$/s.exec(condition.toLowerCase()) ?? [];
  const values = images.map((image) => getColumnValue(image, column)?.toLowerCase());
  const matchingImages = images.filter((_, index) => values[index] === requestedValue);
  if (matchingImages.length > 0) return matchingImages;
  const availableValues = uniq(values.flatMap((value) => value || []));
  throw new UserError(
    `No image has ${condition.trim()}. ${availableValues.length > 0 ? `There is ${formatTruncatedList(availableValues, 8)}.` : 'None has such a column.'}`,
  );
}

/** Returns the one image that `name` denotes: its id, its `set/path`, or an end of its path that no other image shares. */
export function findImage(images: StoredImage[], name: string): StoredImage {
  const exact = images.find(({ id, set, path }) => id === name || `${set}/${path}` === name);
  if (exact) return exact;
  const ending = `/${foldCase(name).replaceAll('\\', '/')}`;
  const candidates = images.filter(({ set, path }) => foldCase(`/${set}/${path}`).endsWith(ending));
  if (candidates.length === 1) return candidates[0];
  const paths = formatTruncatedList(candidates.map(({ set, path }) => `${set}/${path}`));
  throw new UserError(
    paths ? `"${name}" could be ${paths}. Name it as one of those.` : `The project has no image "${name}".`,
  );
}

/** `selector` is an image, a set, or conditions such as "category=smiling,person=001". An excluded image is selected only by its name. */
export function resolveImageSelector(images: StoredImage[], selector: string): StoredImage[] {
  const included = images.filter(({ excluded }) => excluded === null);
  const named = images.filter(({ id, set, path }) => id === selector || `${set}/${path}` === selector);
  if (named.length > 0) return named;
  if (included.some(({ set }) => set === selector)) return included.filter(({ set }) => set === selector);
  const matches = [images.filter(({ isMade: isGenerated }) => !isGenerated), images].map((candidates) =>
    createImageMatcher(candidates)([selector]).get(selector),
  );
  const match = matches.find((candidateMatch) => candidateMatch?.image) ?? matches[1];
  if (match?.image) return [match.image];
  if (selector.includes('=')) {
    // A generated image inherits its sources' metadata, and must not be included in an average of them.
    const matchingImages = selector.split(',').reduce(filterByCondition, included);
    return matchingImages.some(({ isMade: isGenerated }) => !isGenerated)
      ? matchingImages.filter(({ isMade: isGenerated }) => !isGenerated)
      : matchingImages;
  }
  const candidatePaths = match?.candidates.map(({ set, path }) => `${set}/${path}`) ?? [];
  throw new UserError(
    candidatePaths.length > 0
      ? `"${selector}" could be ${formatTruncatedList(candidatePaths)}. Name it as one of those.`
      : `The project has no image or set "${selector}". Its sets are: ${formatTruncatedList(uniq(images.map(({ set }) => set))) || 'none'}.`,
  );
}
