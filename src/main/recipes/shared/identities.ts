// Images of one identity (a person or an object) must not be on both sides of a split.
import { uniq } from 'es-toolkit';
import { interleaveByKeys } from '../../networks/training/splits.ts';
import { getMetadataValue, type StoredImage } from '../../project/repositories/images.ts';
import { DEFAULT_IDENTITY_COLUMNS } from '../../stimuli/metadata.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { hashValue } from '../../utils/digest.ts';
import { UserError } from '../../utils/errors.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import type { CommonOptions } from './options.ts';

export type IdentityGetter = (image: StoredImage) => string;

function listMetadataColumns(images: StoredImage[]): string[] {
  return uniq(images.flatMap(({ metadata }) => Object.keys(metadata)));
}

export function resolveMetadataColumn(images: StoredImage[], option: string, name: string): string {
  const columns = listMetadataColumns(images);
  if (columns.includes(name.toLowerCase())) return name.toLowerCase();
  throw new UserError(
    `The option "${option}" names the column "${name}", and the images’ metadata have ${columns.length > 0 ? formatTruncatedList(columns) : 'no columns'}.`,
  );
}

export const getLowerCaseMetadata = (image: StoredImage, column: string): string =>
  getMetadataValue(image, column).toLowerCase();

/** Returns null if identities are unknown or disabled. An image with an empty cell has a unique identity. */
export function findIdentityColumn(
  images: StoredImage[],
  { identity }: CommonOptions,
): { column: string; identityOf: IdentityGetter } | null {
  if (identity === false) return null;
  const columns = listMetadataColumns(images);
  const column =
    identity === true
      ? DEFAULT_IDENTITY_COLUMNS.find((name) => columns.includes(name))
      : resolveMetadataColumn(images, 'identity', identity);
  if (column === undefined) return null;
  const getIdentity: IdentityGetter = (image) =>
    isMissing(getLowerCaseMetadata(image, column)) ? image.digest : getLowerCaseMetadata(image, column);
  // A column with at most two values, or with no repeated value, is not taken to be an identity column.
  const identityCount = uniq(images.map(getIdentity)).length;
  return identity === true && (identityCount <= 2 || identityCount === images.length)
    ? null
    : { column, identityOf: getIdentity };
}

/** Sorts `items` by a hash of `seed` and their key, so that adding an item does not reorder the others. */
export function sortBySeededHash<Item>(items: Item[], seed: number, getKey: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, order: hashValue([seed, getKey(item)]) }))
    .sort((a, b) => compareCodePoints(a.order, b.order))
    .map(({ item }) => item);
}

/** Samples `sample` images, stratified by category, then by each `sampleBy` column, and then by identity. */
export function selectStratifiedSample(
  images: StoredImage[],
  { sample, sampleBy, seed }: CommonOptions,
  getIdentity?: IdentityGetter,
): StoredImage[] {
  const columns = sampleBy.map((name) => resolveMetadataColumn(images, 'sampleBy', name));
  if (sample === null) return images;
  const keys = [
    ({ category }: StoredImage) => category,
    ...columns.map((column) => (image: StoredImage) => getLowerCaseMetadata(image, column)),
    ...(getIdentity ? [getIdentity] : []),
  ];
  const sampled = new Set(
    interleaveByKeys(
      sortBySeededHash(images, seed, ({ digest }) => digest),
      keys,
    ).slice(0, sample),
  );
  return images.filter((image) => sampled.has(image));
}

/** Returns an index for each image, which is equal for images of the same identity. */
export function assignIdentityIndices(images: StoredImage[], getIdentity: IdentityGetter): number[] {
  const indexByIdentity = new Map(uniq(images.map(getIdentity)).map((identity, index) => [identity, index]));
  return images.map((image) => indexByIdentity.get(getIdentity(image)) ?? 0);
}
