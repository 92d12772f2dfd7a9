// Groups a study's near-duplicate images, which must stay on one side of every split.
import { uniq } from 'es-toolkit';
import { loadDuplicateGroups } from '../../project/repositories/fingerprints.ts';
import { formatImagePaths, type StoredImage } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { DisjointSets } from '../../utils/disjoint-sets.ts';
import { formatCount } from '../../../shared/format.ts';
import type { IdentityGetter } from './identities.ts';

export class DuplicateGroups {
  /** Null if duplicates are not grouped. */
  private readonly groupByDigest: ReadonlyMap<string, string> | null;

  constructor(groupByDigest: ReadonlyMap<string, string> | null) {
    this.groupByDigest = groupByDigest;
  }

  static async load(project: Project, images: StoredImage[], isEnabled: boolean): Promise<DuplicateGroups> {
    return new DuplicateGroups(isEnabled ? await loadDuplicateGroups(project, images) : null);
  }

  /** Returns a predicate for the images that are among `originals`, or are duplicates of one. */
  matchAny(originals: StoredImage[]): (image: StoredImage) => boolean {
    const groups = new Set(this.groupByDigest ? originals.map((image) => this.getGroup(image)) : []);
    return (image) => groups.has(this.getGroup(image));
  }

  /** Returns the groups of two or more of `images`. */
  findGroups(images: StoredImage[]): StoredImage[][] {
    if (!this.groupByDigest) return [];
    return [...Map.groupBy(images, (image) => this.getGroup(image)).values()].filter(({ length }) => length > 1);
  }

  /**
   * Returns a key that is equal for images that a chain of duplicates and identities connects, or undefined if
   * `images` have neither. An identity that no duplicate connects to another keeps its key.
   */
  createSplitKey(images: StoredImage[], getIdentity?: IdentityGetter): IdentityGetter | undefined {
    const groups = this.findGroups(images);
    if (groups.length === 0) return getIdentity;
    const getKey: IdentityGetter = getIdentity ?? (({ digest }) => digest);
    const keys = uniq(images.map(getKey)).sort(compareCodePoints);
    const indexByKey = new Map(keys.map((key, index) => [key, index]));
    const getIndex = (image: StoredImage): number => indexByKey.get(getKey(image)) ?? 0;
    const sets = new DisjointSets(keys.length);
    for (const [first, ...others] of groups)
      for (const other of others) sets.mergeSets(getIndex(first), getIndex(other));
    return (image) => keys[sets.findRoot(getIndex(image))];
  }

  /** Returns the study's notes on the duplicates among `images`. */
  describe(images: StoredImage[]): string[] {
    const groups = this.findGroups(images).sort((first, second) => second.length - first.length);
    const examples = groups.slice(0, 3).map((group) => `[${formatImagePaths(group)}]`);
    const skipped = images.filter(({ digest }) => this.groupByDigest?.has(digest) === false);
    return [
      groups.length > 0 &&
        `${formatCount(groups.flat().length, 'image')} are near-duplicates, in ${formatCount(groups.length, 'group')}. Each group stays on one side of every split: ${examples.join(', ')}${groups.length > 3 ? ' and others' : ''}.`,
      skipped.length > 0 &&
        `${formatCount(skipped.length, 'linked image has', 'linked images have')} not been searched for near-duplicates: ${formatImagePaths(skipped)}. A run of the study searches those whose files are available.`,
    ].filter((note) => note !== false);
  }

  /** Returns a sentence for an error about a split of `images`, with a leading space, or nothing if none are grouped. */
  formatAdvice(images: StoredImage[]): string {
    const [largest = []] = this.findGroups(images).sort((first, second) => second.length - first.length);
    return largest.length === 0
      ? ''
      : ` Near-duplicates stay on one side of every split, and the largest group has ${largest.length} images (${formatImagePaths(largest)}). If they are distinct stimuli, set "groupDuplicates" to false.`;
  }

  private getGroup({ digest }: StoredImage): string {
    return this.groupByDigest?.get(digest) ?? digest;
  }
}
