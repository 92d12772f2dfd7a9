// Assigns a study's images to the training and test sets, and notes which images are excluded.
import { uniq } from 'es-toolkit';
import type { Condition } from '../../manipulations/index.ts';
import { formatImagePaths, type StoredImage } from '../../project/repositories/images.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { UserError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { selectStratifiedSample, findIdentityColumn, assignIdentityIndices } from '../shared/identities.ts';
import { chooseSet } from '../shared/image-set.ts';
import type { LeakageGuard } from '../shared/leakage-guard.ts';
import { selectTestSet } from '../shared/train-test-split.ts';
import type { GuidedFocusOptions } from './options.ts';

export interface GuidedFocusDesign {
  set: string;
  categories: string[];
  /** Empty if every image is a test image, in which case the study analyses only the human data. */
  conditions: Condition[];
  /** The set's images that have a category and are not excluded, whether or not they are used. */
  usable: StoredImage[];
  fineTuning: StoredImage[];
  /** A number for each fine-tuning image, shared by its identity and its duplicates. Absent if there are neither. */
  identities?: number[];
  hasIdentityColumn: boolean;
  duplicateGroups: StoredImage[][];
  test: StoredImage[];
  notes: string[];
}

type HasGaze = (image: StoredImage) => boolean;

export async function buildStudyDesign(
  study: GuidedFocusOptions,
  allImages: StoredImage[],
  hasGaze: HasGaze,
  hasResponses: (set: string) => boolean,
  loadGuard: (images: StoredImage[], categories: string[]) => Promise<LeakageGuard>,
): Promise<GuidedFocusDesign> {
  const notes: string[] = [];
  const addNote = (images: StoredImage[], noun: string, description: string): void => {
    if (images.length > 0)
      notes.push(`${formatCount(images.length, noun)} ${description}: ${formatImagePaths(images)}.`);
  };
  const { trainingSet } = study;
  const evaluationImages = allImages.filter((image) => image.set !== trainingSet);
  if (
    trainingSet !== null &&
    (evaluationImages.length === 0 || study.set === chooseSet(allImages, trainingSet, hasGaze))
  )
    throw new UserError('"trainingSet" is for training on one set and testing on another. With one set, leave it out.');
  const set = chooseSet(evaluationImages, study.set, hasGaze);
  const selectedImages = allImages.filter(
    (image) => (image.set === set || image.set === trainingSet) && image.split !== 'none',
  );
  addNote(
    selectedImages.filter(({ excluded }) => excluded !== null),
    'image',
    'excluded',
  );
  const includedImages = selectedImages.filter(({ excluded }) => excluded === null);
  const images = includedImages.filter(({ category }) => category !== null);
  addNote(
    includedImages.filter(({ category }) => category === null),
    'image',
    'left out for having no category',
  );
  const categories = uniq(images.flatMap(({ category }) => category ?? [])).sort(compareCodePoints);
  if (categories.length < 2) {
    throw new UserError(
      'A network needs two or more categories to learn. Put the images in one subdirectory for each, or give a "category" column in a metadata table.',
    );
  }

  const { column, identityOf: getIdentity } = findIdentityColumn(images, study) ?? {};
  const guard = await loadGuard(images, categories);
  const { duplicates } = guard;
  const usable = images.filter((image) => image.set === set);
  const testSet = trainingSet !== null ? new Set(usable) : selectTestSet(images, study, guard, getIdentity);
  let test = images.filter((image) => testSet.has(image));
  let fineTuning = images.filter((image) => !testSet.has(image));
  const commonFields = { set, categories, usable, notes, hasIdentityColumn: column !== undefined };
  const duplicateGroups = duplicates.findGroups(images);
  if (fineTuning.length === 0 && hasResponses(set)) {
    notes.push('Every image is a test image, so no network is trained.');
    return { ...commonFields, duplicateGroups, conditions: [], fineTuning, test };
  }
  const candidates = usable.filter(({ split }) => trainingSet !== null || split !== 'fine-tuning');
  guard.assertTestable(candidates);
  notes.push(...guard.describe(candidates), ...duplicates.describe(images));
  test = test.filter((image) => guard.isTestable(image));
  const testKeys = new Set(test.flatMap((image) => [image.digest, getIdentity?.(image) ?? image.digest]));
  const isInTestSet = (image: StoredImage): boolean =>
    testKeys.has(image.digest) || testKeys.has(getIdentity?.(image) ?? '');
  if (trainingSet !== null || getIdentity) {
    const hasExplicitSplit = (image: StoredImage): boolean => trainingSet === null && image.split !== null;
    const leakedImages = fineTuning.filter(isInTestSet);
    addNote(
      leakedImages.filter((image) => !hasExplicitSplit(image)),
      'training image',
      'left out for showing an image or an identity of the test set',
    );
    addNote(
      leakedImages.filter(hasExplicitSplit),
      'fine-tuning image',
      'of an identity that is also tested, by the split column',
    );
    fineTuning = fineTuning.filter(
      (image) => image.split !== 'test' && (!isInTestSet(image) || hasExplicitSplit(image)),
    );
  }
  const duplicatesTestImage = duplicates.matchAny(test);
  addNote(
    fineTuning.filter(duplicatesTestImage),
    'training image',
    'left out for being a near-duplicate of a test image',
  );
  fineTuning = fineTuning.filter((image) => !duplicatesTestImage(image));
  if (column) notes.push(`Images with the same "${column}" stay on one side of every split.`);
  let { conditions } = study;
  if (conditions.some((condition) => condition !== 'STD')) {
    if (fineTuning.some(hasGaze)) {
      addNote(
        fineTuning.filter((image) => !hasGaze(image)),
        'fine-tuning image',
        'left out of every condition for having no gaze',
      );
      fineTuning = fineTuning.filter(hasGaze);
    } else {
      notes.push('No fine-tuning image has gaze, so only STD is trained.');
      conditions = ['STD'];
    }
  }
  fineTuning = selectStratifiedSample(fineTuning, study, getIdentity);
  addNote(
    test.filter((image) => !hasGaze(image)),
    'test image',
    'scored for accuracy alone, for having no gaze',
  );
  const trainingDigests = new Set(fineTuning.map(({ digest }) => digest));
  addNote(
    test.filter(({ digest }) => trainingDigests.has(digest)),
    'test image',
    'also among the fine-tuning images, by the split column',
  );

  const imagesByCategory = Map.groupBy(fineTuning, ({ category }) => category);
  const undersizedCategories = categories.filter((category) => (imagesByCategory.get(category)?.length ?? 0) < 2);
  if (undersizedCategories.length > 0) {
    const noun = conditions.length === 1 && conditions[0] === 'STD' ? 'images' : 'images with gaze';
    throw new UserError(
      `Each category needs two or more fine-tuning ${noun}, to train and to validate. These have fewer: ${formatTruncatedList(undersizedCategories)}.${duplicates.formatAdvice(images)}`,
    );
  }
  if (test.length === 0)
    throw new UserError(
      `No image is left for testing. Mark some as "test" in the split column, or raise "testShare".${duplicates.formatAdvice(images)}`,
    );
  const getSplitKey = duplicates.createSplitKey(fineTuning, getIdentity);
  const identities = getSplitKey && assignIdentityIndices(fineTuning, getSplitKey);
  return { ...commonFields, duplicateGroups, conditions, fineTuning, identities, test };
}
