// Groups images that are copies of one another: resized, re-encoded, brightened or mirrored.
// The distance between two fingerprints is 1 - r, with one of them mirrored if that gives less.
import { setImmediate } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { dot, mean, median } from '../statistics/descriptive.ts';
import { DisjointSets } from '../utils/disjoint-sets.ts';
import { createSeededRandom, type Random } from '../utils/random.ts';

export const FINGERPRINT_SIZE = 32;

const MAX_DUPLICATE_DISTANCE = 0.05;
/** The threshold, as a fraction of the median distance to the nearest distinct image. */
const THRESHOLD_FRACTION = 1 / 8;
const THRESHOLD_SAMPLE_SIZE = 32;

const BLOCK_SIZE = 4;
/** Up to this many images, comparing every pair is as fast as the trees. */
const MAX_EXHAUSTIVE_COUNT = 1024;
const TREE_COUNT = 20;
const MAX_LEAF_SIZE = 48;
const MAX_BLOCKING_MS = 20;

interface Point {
  /** The index in the list of fingerprints. */
  index: number;
  levels: Uint8Array;
  /** `(level - centre) * scale` has a mean of 0 and a norm of 1. */
  centre: number;
  scale: number;
  /** A mirror-invariant projection. Two descriptors are never farther apart than their normalised fingerprints. */
  descriptor: Float32Array;
}

/** Returns null for a uniform image, which has no correlation with any other. */
function createPoint(levels: Uint8Array, index: number): Point | null {
  const centre = mean(levels);
  const scale = levels.reduce((total, level) => total + (level - centre) ** 2, 0) ** -0.5;
  if (scale === Infinity) return null;
  const columnCount = FINGERPRINT_SIZE / BLOCK_SIZE;
  const blocks = new Float32Array(columnCount ** 2);
  levels.forEach((level, pixel) => {
    const row = Math.floor(pixel / FINGERPRINT_SIZE / BLOCK_SIZE);
    const column = Math.floor((pixel % FINGERPRINT_SIZE) / BLOCK_SIZE);
    blocks[row * columnCount + column] += ((level - centre) * scale) / BLOCK_SIZE;
  });
  const descriptor = blocks.map((value, block) => {
    const column = block % columnCount;
    const opposite = blocks[block + columnCount - 1 - 2 * column];
    return Math.SQRT1_2 * (column < columnCount / 2 ? value + opposite : Math.abs(value - opposite));
  });
  return { index, levels, centre, scale, descriptor };
}

/** Returns the distance, or any value above `limit` once the distance is known to exceed that. */
function computeDistance(first: Point, second: Point, limit: number): number {
  let lowerBound = 0;
  for (let block = 0; block < first.descriptor.length && lowerBound <= limit; block++)
    lowerBound += (first.descriptor[block] - second.descriptor[block]) ** 2 / 2;
  if (lowerBound > limit) return lowerBound;
  let direct = 0;
  let mirrored = 0;
  for (let pixel = 0; pixel < first.levels.length && Math.min(direct, mirrored) <= limit; pixel++) {
    const value = (first.levels[pixel] - first.centre) * first.scale;
    const oppositePixel = pixel + FINGERPRINT_SIZE - 1 - 2 * (pixel % FINGERPRINT_SIZE);
    direct += (value - (second.levels[pixel] - second.centre) * second.scale) ** 2 / 2;
    mirrored += (value - (second.levels[oppositePixel] - second.centre) * second.scale) ** 2 / 2;
  }
  return Math.min(direct, mirrored);
}

/** Possible duplicates of `point` are skipped, so that a set full of copies does not lower its own threshold. */
function findNearestDistinctDistance(point: Point, points: Point[]): number {
  return points.reduce((nearest, other) => {
    const distance = computeDistance(point, other, nearest);
    return distance > MAX_DUPLICATE_DISTANCE ? Math.min(nearest, distance) : nearest;
  }, MAX_DUPLICATE_DISTANCE / THRESHOLD_FRACTION);
}

/** Halves `points` along the line through two of them. */
function splitPoints(points: Point[], random: Random): Point[][] {
  // The shuffle also breaks ties differently in each tree, which connects identical points that exceed one leaf.
  const shuffled = random.shuffle(points);
  const direction = shuffled[0].descriptor.map((value, block) => value - shuffled[1].descriptor[block]);
  const sorted = shuffled
    .map((point) => ({ point, position: dot(point.descriptor, direction) }))
    .sort((first, second) => first.position - second.position)
    .map(({ point }) => point);
  return [sorted.slice(0, sorted.length >> 1), sorted.slice(sorted.length >> 1)];
}

/**
 * Returns, for each fingerprint, the smallest index that a chain of near-duplicates connects it to. Only the images in
 * one leaf of a random projection tree are compared, so the number of comparisons is linear in the number of images.
 * It yields to the event loop throughout, which does not affect the result.
 */
export async function groupNearDuplicates(fingerprints: Uint8Array[]): Promise<number[]> {
  let lastYieldTime = performance.now();
  const runInSlices = async <Item>(items: Item[], processItem: (item: Item, index: number) => void): Promise<void> => {
    for (const [index, item] of items.entries()) {
      processItem(item, index);
      if (performance.now() - lastYieldTime < MAX_BLOCKING_MS) continue;
      await setImmediate();
      lastYieldTime = performance.now();
    }
  };

  const points: Point[] = [];
  await runInSlices(fingerprints, (levels, index) => {
    const point = createPoint(levels, index);
    if (point) points.push(point);
  });

  // A poor copy of a photograph can differ from it more than two aligned faces differ from each other.
  const sampleStride = Math.ceil(points.length / THRESHOLD_SAMPLE_SIZE);
  const nearestDistances: number[] = [];
  await runInSlices(
    points.filter((_, index) => index % sampleStride === 0),
    (point) => nearestDistances.push(findNearestDistinctDistance(point, points)),
  );
  const threshold = THRESHOLD_FRACTION * median(nearestDistances);

  const groups = new DisjointSets(fingerprints.length);
  const random = createSeededRandom('near-duplicates');
  const isExhaustive = points.length <= MAX_EXHAUSTIVE_COUNT;
  const nodes = range(isExhaustive ? 1 : TREE_COUNT).map(() => points);
  for (let node = nodes.pop(); node; node = nodes.pop()) {
    const members = node;
    if (!isExhaustive && members.length > MAX_LEAF_SIZE) nodes.push(...splitPoints(members, random));
    else
      await runInSlices(members, (point, memberIndex) => {
        for (const other of members.slice(0, memberIndex)) {
          if (groups.findRoot(point.index) === groups.findRoot(other.index)) continue;
          if (computeDistance(point, other, threshold) <= threshold) groups.mergeSets(point.index, other.index);
        }
      });
  }
  return fingerprints.map((_, index) => groups.findRoot(index));
}
