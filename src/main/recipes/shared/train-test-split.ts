// Selects the images of a set that are held out for testing.
import { pickGroups } from '../../networks/training/splits.ts';
import type { StoredImage } from '../../project/repositories/images.ts';
import { countOccurrences } from '../../utils/arrays.ts';
import { sortBySeededHash, type IdentityGetter } from './identities.ts';
import type { LeakageGuard } from './leakage-guard.ts';

interface SplitOptions {
  seed: number;
  testShare: number;
}

export interface StudyImage {
  id: string;
  path: string;
  /** An index into the categories. */
  label: number;
}

/**
 * Selects `testShare` of each category, counting the images that a split column has assigned. Images are ordered by
 * a hash of their content, so a new image reassigns few others, and identical files are assigned to the same set.
 */
function selectTestImages(images: StoredImage[], { seed, testShare }: SplitOptions): Set<StoredImage> {
  const test = new Set(images.filter(({ split }) => split === 'test'));
  const isTestByDigest = new Map(
    images.flatMap(({ digest, split }) => (split ? [[digest, split === 'test'] as const] : [])),
  );
  for (const members of Map.groupBy(images, ({ category }) => category).values()) {
    let remainingCount =
      Math.floor(testShare * members.length + 1e-9) - members.filter((image) => test.has(image)).length;
    const unassigned = members.filter(({ split }) => !split);
    for (const image of sortBySeededHash(unassigned, seed, ({ digest }) => digest)) {
      const isTest = isTestByDigest.getOrInsert(image.digest, remainingCount > 0);
      if (!isTest) continue;
      test.add(image);
      remainingCount--;
    }
  }
  return test;
}

/** Selects whole identities, as close to `testShare` of each category as possible. An image's split column applies to its identity. */
function selectTestIdentities(
  images: StoredImage[],
  { seed, testShare }: SplitOptions,
  getIdentity: IdentityGetter,
): Set<StoredImage> {
  const splitByIdentity = new Map(
    images.flatMap((image) => (image.split ? [[getIdentity(image), image.split] as const] : [])),
  );
  const getSplit = (image: StoredImage): string | undefined => image.split ?? splitByIdentity.get(getIdentity(image));
  const getCategories = (subset: StoredImage[]): (string | null)[] => subset.map(({ category }) => category);
  const assignedToTest = images.filter((image) => getSplit(image) === 'test');
  const unassigned = images.filter((image) => !getSplit(image));
  const assignedCounts = countOccurrences(getCategories(assignedToTest));
  const remainingCounts = new Map(
    [...countOccurrences(getCategories(images))].map(([category, imageCount]) => [
      category,
      testShare * imageCount - (assignedCounts.get(category) ?? 0),
    ]),
  );
  const groups = sortBySeededHash(
    [...Map.groupBy(unassigned.keys(), (index) => getIdentity(unassigned[index]))],
    seed,
    ([identity]) => identity,
  );
  const isSelected = pickGroups(
    getCategories(unassigned),
    groups.map(([, members]) => members),
    remainingCounts,
  );
  return new Set([...assignedToTest, ...unassigned.filter((_, index) => isSelected[index])]);
}

/** Returns the test set of `images`. An image that is marked "test" is in it even if `guard` forbids testing it. */
export function selectTestSet(
  images: StoredImage[],
  options: SplitOptions,
  guard: LeakageGuard,
  getIdentity?: IdentityGetter,
): Set<StoredImage> {
  const marked = images.map((image): StoredImage =>
    image.split || guard.isTestable(image) ? image : { ...image, split: 'fine-tuning' },
  );
  // `selectTestImages` keeps identical files together itself.
  const distinctFiles = [...new Map(images.map((image) => [image.digest, image])).values()];
  const needsGroups = getIdentity !== undefined || guard.duplicates.findGroups(distinctFiles).length > 0;
  const getSplitKey = needsGroups && guard.duplicates.createSplitKey(images, getIdentity);
  const testSet = getSplitKey ? selectTestIdentities(marked, options, getSplitKey) : selectTestImages(marked, options);
  return new Set(images.filter((_, index) => testSet.has(marked[index])));
}
