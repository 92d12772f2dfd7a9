import { range } from 'es-toolkit';
import { sum } from '../../statistics/descriptive.ts';
import { countOccurrences } from '../../utils/arrays.ts';
import type { Random } from '../../utils/random.ts';

/** Returns a mask that selects a random subset of each class. `getPickCount` receives the class's size. */
export function pickFromEachClass(
  labels: readonly number[],
  getPickCount: (classSize: number) => number,
  random: Random,
): boolean[] {
  const picked = labels.map(() => false);
  for (const members of Map.groupBy(range(labels.length), (imageIndex) => labels[imageIndex]).values()) {
    for (const imageIndex of random.shuffle(members).slice(0, getPickCount(members.length))) picked[imageIndex] = true;
  }
  return picked;
}

/**
 * Returns the validation mask. Each class keeps at least one training image, and has a validation image if it has two.
 */
export function createValidationSplit(labels: readonly number[], fraction: number, random: Random): boolean[] {
  return pickFromEachClass(
    labels,
    (classSize) => Math.min(classSize - 1, Math.max(1, Math.round(fraction * classSize))),
    random,
  );
}

/**
 * Selects complete groups, in order, if that brings the classes' counts closer to `targetCounts`. Every class keeps
 * an unselected image, and at least one group is selected if any can be.
 */
export function pickGroups<Label>(
  labels: readonly Label[],
  groups: number[][],
  targetCounts: ReadonlyMap<Label, number>,
): boolean[] {
  const picked = labels.map(() => false);
  const classSizes = countOccurrences(labels);
  const pickedCounts = new Map<Label, number>();
  const countLabels = (members: number[]): [Label, number][] => [
    ...countOccurrences(members.map((imageIndex) => labels[imageIndex])),
  ];
  const canPick = (members: number[]): boolean =>
    countLabels(members).every(
      ([label, count]) => (pickedCounts.get(label) ?? 0) + count < (classSizes.get(label) ?? 0),
    );
  const computeImprovement = (members: number[]): number =>
    sum(
      countLabels(members).map(([label, count]) => {
        const missing = (targetCounts.get(label) ?? 0) - (pickedCounts.get(label) ?? 0);
        return Math.abs(missing) - Math.abs(missing - count);
      }),
    );
  const pickGroup = (members: number[]): void => {
    for (const [label, count] of countLabels(members)) pickedCounts.set(label, (pickedCounts.get(label) ?? 0) + count);
    for (const imageIndex of members) picked[imageIndex] = true;
  };
  for (const members of groups) if (canPick(members) && computeImprovement(members) > 0) pickGroup(members);
  if (pickedCounts.size === 0 && [...targetCounts.values()].some((count) => count > 0))
    pickGroup(groups.find(canPick) ?? []);
  return picked;
}

/** Approximates `createValidationSplit`, with no identity in both the training and the validation set. */
export function createValidationSplitByIdentity(
  labels: readonly number[],
  identities: readonly number[],
  fraction: number,
  random: Random,
): boolean[] {
  const groups = random.shuffle([
    ...Map.groupBy(range(labels.length), (imageIndex) => identities[imageIndex]).values(),
  ]);
  return pickGroups(
    labels,
    groups,
    new Map([...countOccurrences(labels)].map(([label, classSize]) => [label, fraction * classSize])),
  );
}

/** Orders `items` so that every prefix is stratified by the first key, within that by the second, and so on. */
export function interleaveByKeys<Item>(items: Item[], keys: ((item: Item) => unknown)[]): Item[] {
  if (keys.length === 0 || items.length < 2) return items;
  const [key, ...remainingKeys] = keys;
  return [...Map.groupBy(items, key).values()]
    .flatMap((group) => interleaveByKeys(group, remainingKeys).map((item, rank) => ({ item, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}
