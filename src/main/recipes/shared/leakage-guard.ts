// Keeps a study from testing a network on images that its initial weights were, or may have been, trained on.
import { uniq } from 'es-toolkit';
import type { ClassChoices } from '../../networks/class-groups.ts';
import { formatWeightsName } from '../../networks/weights/sources.ts';
import {
  hasUnknownTraining,
  getImageHashPrefix,
  type TrainingHistory,
} from '../../networks/weights/training-images.ts';
import { loadStoredImages, formatImagePaths, type StoredImage } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { UserError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { DuplicateGroups } from './duplicates.ts';

export interface GuardOptions {
  methodRevision: number;
  groupDuplicates: boolean;
  /** The user's statement that weights without a list of training images were trained on none of the study's. */
  assumeUnseen: boolean;
  weights: { name: string; history?: TrainingHistory }[];
  categories: string[];
  classes?: ClassChoices;
}

interface Exposure {
  /** Returns whether the weights list `image`, or a near-duplicate of it, as a training image. */
  isListed: (image: StoredImage) => boolean;
  /** The names of the weights that list any of the project's images. */
  listingNames: string[];
  /** The names of the weights that may have been trained on any image that is not marked "test". */
  foreignNames: string[];
  assumeUnseen: boolean;
}

const NO_EXPOSURE: Exposure = { isListed: () => false, listingNames: [], foreignNames: [], assumeUnseen: false };

export class LeakageGuard {
  readonly duplicates: DuplicateGroups;
  private readonly exposure: Exposure;

  constructor(duplicates: DuplicateGroups, exposure = NO_EXPOSURE) {
    this.duplicates = duplicates;
    this.exposure = exposure;
  }

  /** `images` are those that the study may train or test on. */
  static async load(project: Project, images: StoredImage[], options: GuardOptions): Promise<LeakageGuard> {
    const { methodRevision, groupDuplicates, assumeUnseen, weights, categories, classes } = options;
    if (methodRevision === 1) return new LeakageGuard(new DuplicateGroups(null));
    const findNames = (predicate: (history: TrainingHistory) => boolean): string[] =>
      uniq(weights.flatMap(({ name, history }) => (history && predicate(history) ? formatWeightsName(name) : [])));
    const hashPrefixes = new Set(weights.flatMap(({ history }) => history?.trainingImages ?? []));
    const hasListedHash = ({ digest }: StoredImage): boolean => hashPrefixes.has(getImageHashPrefix(digest));
    // A training image may be in another set than its near-duplicate.
    const listedImages = hashPrefixes.size > 0 ? loadStoredImages(project).filter(hasListedHash) : [];
    const duplicates = await DuplicateGroups.load(project, [...images, ...listedImages], groupDuplicates);
    const duplicatesListedImage = duplicates.matchAny(listedImages);
    const presentHashPrefixes = new Set(listedImages.map(({ digest }) => getImageHashPrefix(digest)));
    return new LeakageGuard(duplicates, {
      isListed: (image) => hasListedHash(image) || duplicatesListedImage(image),
      listingNames: findNames(({ trainingImages = [] }) =>
        trainingImages.some((hashPrefix) => presentHashPrefixes.has(hashPrefix)),
      ),
      foreignNames: findNames((history) => hasUnknownTraining(history, categories, classes)),
      assumeUnseen,
    });
  }

  isListed(image: StoredImage): boolean {
    return this.exposure.isListed(image);
  }

  isTestable(image: StoredImage): boolean {
    const { foreignNames, assumeUnseen } = this.exposure;
    return !this.isListed(image) && (foreignNames.length === 0 || assumeUnseen || image.split === 'test');
  }

  /** Returns the study's notes on those of `candidates` that are not testable. */
  describe(candidates: StoredImage[]): string[] {
    const { listingNames, foreignNames, assumeUnseen } = this.exposure;
    const listed = candidates.filter((image) => this.isListed(image));
    const unmarked = candidates.filter((image) => !this.isListed(image) && !this.isTestable(image));
    return [
      listed.length > 0 &&
        `${formatCount(listed.length, 'image')} cannot be tested, because the weights ${formatTruncatedList(listingNames)} were trained on them or on near-duplicates: ${formatImagePaths(listed)}.`,
      unmarked.length > 0 &&
        `${formatCount(unmarked.length, 'image')} cannot be tested, because only images marked "test" can be: the weights ${formatTruncatedList(foreignNames)} have the study’s categories as their classes, and may have been trained on them. If they were trained on none of the study’s images, set "assumeUnseen" to true ("The weights saw none of these images" in the window).`,
      assumeUnseen &&
        foreignNames.length > 0 &&
        `The user stated that the weights ${formatTruncatedList(foreignNames)} were trained on none of the study’s images, apart from any that they list.`,
    ].filter((note) => note !== false);
  }

  /** Throws if fewer than `minCount` of `candidates` are testable, and the weights are the cause. */
  assertTestable(candidates: StoredImage[], minCount = 1): void {
    const testableCount = candidates.filter((image) => this.isTestable(image)).length;
    if (testableCount >= Math.min(minCount, candidates.length)) return;
    const advice =
      'Mark images that the weights were not trained on as "test" in the split column, or choose other weights.';
    throw new UserError(['Too few images are left to test on.', ...this.describe(candidates), advice].join(' '));
  }
}
