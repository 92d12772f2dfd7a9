// Selects the test continuum and the training images of a human benchmark, and reports what was excluded.
import { uniq } from 'es-toolkit';
import { findContinua, type Continuum } from '../../project/repositories/continua.ts';
import { formatImagePaths, type StoredImage } from '../../project/repositories/images.ts';
import { loadProvenance } from '../../project/repositories/provenance.ts';
import type { Project } from '../../project/project.ts';
import { compareCodePoints, countOccurrences } from '../../utils/arrays.ts';
import { UserError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import {
  getLowerCaseMetadata,
  selectStratifiedSample,
  findIdentityColumn,
  assignIdentityIndices,
  type IdentityGetter,
} from '../shared/identities.ts';
import type { LeakageGuard } from '../shared/leakage-guard.ts';
import { selectTestSet } from '../shared/train-test-split.ts';
import type { HumanBenchmarkOptions } from './options.ts';

export interface HumanBenchmarkTraining {
  set: string;
  /** The categories, in the order of the networks' outputs. */
  categories: string[];
  /** The index of the category at the continuum's high levels, or null if it is unknown. */
  upper: number | null;
  fineTuning: StoredImage[];
  /** The metadata column that holds each image's identity. */
  column?: string;
  /** A group number for each image of `fineTuning`. Images of one identity and near-duplicates have the same number. */
  identities?: number[];
  test: StoredImage[];
  notes: string[];
}

export function selectContinuum(images: StoredImage[], requested: string | null): Continuum | null {
  const continua = findContinua(images);
  const validContinua = continua.filter(({ validationError }) => !validationError);
  const candidates =
    requested === null
      ? validContinua.length > 0
        ? validContinua
        : continua
      : continua.filter(({ name }) => name === requested);
  const names = formatTruncatedList(continua.map(({ name }) => name));
  if (requested !== null && candidates.length === 0)
    throw new UserError(`There is no continuum "${requested}". The project has: ${names || 'none'}.`);
  if (candidates.length > 1)
    throw new UserError(`The project has several continua (${names}). Choose one with the option "continuum".`);
  const selected = candidates.at(0);
  if (selected?.validationError)
    throw new UserError(`"${selected.name}" is not a valid continuum: ${selected.validationError}.`);
  return selected ?? null;
}

const listCategories = (images: StoredImage[]): string[] =>
  uniq(images.flatMap(({ category }) => category ?? [])).sort(compareCodePoints);

/** Returns the two `requested` categories as `images` spell them, or null unless both occur. */
function matchCategories(requested: string[] | null | undefined, images: StoredImage[]): string[] | null {
  const available = listCategories(images);
  const matches = requested?.flatMap(
    (name) => available.find((category) => category.toLowerCase() === name.toLowerCase()) ?? [],
  );
  return matches?.length === 2 ? matches : null;
}

/** Returns the training set's images and its categories from low to high levels, or the reason why there is no training set. */
function selectTrainingImages(
  projectImages: StoredImage[],
  { trainingSet, categories }: HumanBenchmarkOptions,
  continuum: Continuum | null,
): { images: StoredImage[]; ordered: string[] | null } | string {
  const inContinua = new Set(
    findContinua(projectImages).flatMap(({ images, validationError }) => (validationError ? [] : images)),
  );
  const usable = projectImages.filter(
    (image) => !inContinua.has(image) && image.excluded === null && image.split !== 'none',
  );
  const sets = [...Map.groupBy(usable, ({ set }) => set)].filter(([set]) => set === (trainingSet ?? set));
  if (trainingSet !== null && sets.length === 0)
    throw new UserError(
      `There is no set "${trainingSet}" to train on. The project has: ${formatTruncatedList(uniq(usable.map(({ set }) => set))) || 'none'}.`,
    );
  const matchingSets = sets.filter(([, images]) => matchCategories(categories ?? continuum?.ends, images));
  const candidateSets =
    matchingSets.length > 0 || categories
      ? matchingSets
      : sets.filter(([, images]) => listCategories(images).length === 2);
  if (candidateSets.length > 1)
    throw new UserError(
      `Several sets could be trained on (${formatTruncatedList(candidateSets.map(([set]) => set))}). Choose one with the option "trainingSet".`,
    );
  if (candidateSets.length === 1) {
    const [[, images]] = candidateSets;
    const orderedCategories = matchCategories(categories ?? continuum?.ends, images);
    return {
      images: images.filter(({ category }) => category && (orderedCategories?.includes(category) ?? true)),
      ordered: orderedCategories,
    };
  }
  const availableCategories = listCategories(sets.flatMap(([, images]) => images));
  const hint = `The images have ${formatTruncatedList(availableCategories, 8) || 'none'}.`;
  if (categories) throw new UserError(`No set has images of both ${categories.join(' and ')}. ${hint}`);
  if (availableCategories.length > 2 && continuum)
    throw new UserError(`Choose two categories with the option "categories", that of the low levels first. ${hint}`);
  return availableCategories.length > 2
    ? `No network is trained: choose two categories with the option "categories". ${hint}`
    : 'No network is trained, because no set has images of two categories.';
}

/** Returns a predicate for the continuum's source images and their identities, or null if the sources are unknown. */
function createSourcePredicate(
  project: Project,
  { images }: Continuum,
  projectImages: StoredImage[],
  column: string | undefined,
): ((image: StoredImage) => boolean) | null {
  const sourceDigests = images.flatMap(({ id }) => loadProvenance(project, id)?.sources ?? []);
  const digests = new Set([...sourceDigests, ...images.map(({ digest }) => digest)]);
  const parseIdentities = (image: StoredImage): string[] =>
    column
      ? getLowerCaseMetadata(image, column)
          .split(/\s*[;+|]\s*/)
          .filter((name) => !isMissing(name))
      : [];
  const names = new Set(projectImages.filter(({ digest }) => digests.has(digest)).flatMap(parseIdentities));
  if (column && sourceDigests.length + names.size === 0) return null;
  return (image) =>
    [image.digest, ...(loadProvenance(project, image.id)?.sources ?? [])].some((digest) => digests.has(digest)) ||
    parseIdentities(image).some((name) => names.has(name));
}

/** Without this limit, a continuum between averages of many faces would hold out most of the training set. */
const MAX_HELD_OUT_FRACTION = 0.25;

function holdOutSources(
  trainImages: StoredImage[],
  isSource: (image: StoredImage) => boolean,
  { holdOut }: HumanBenchmarkOptions,
  getIdentity?: IdentityGetter,
): { heldOut: Set<StoredImage>; notes: string[] } {
  const sources = trainImages.filter(isSource);
  if (sources.length === 0) return { heldOut: new Set(), notes: [] };
  const sourceDescription = getIdentity
    ? `${formatCount(uniq(sources.map(getIdentity)).length, 'identity', 'identities')} (${formatImagePaths(sources)})`
    : `${formatCount(sources.length, 'image')} (${formatImagePaths(sources)})`;
  const reasonToKeep = [
    !holdOut && '"holdOut" is off',
    sources.some(({ split }) => split === 'fine-tuning') && 'the split column puts them there',
    sources.length > MAX_HELD_OUT_FRACTION * trainImages.length && 'they are over a quarter of it',
  ].find(Boolean);
  const note = reasonToKeep
    ? `The continuum was made from training identities, so the networks have seen these faces: ${sourceDescription}. They stay in the training set because ${reasonToKeep}.`
    : `The continuum was made from ${sourceDescription} of the training set, now held out from training.`;
  return { heldOut: new Set(reasonToKeep ? [] : sources), notes: [note] };
}

/** Throws if the initial weights may have been trained on the continuum. Returns a note if that applies to its `sources`. */
function checkContinuum({ name, images }: Continuum, sources: StoredImage[], guard: LeakageGuard): string[] {
  // An external checkpoint cannot have been trained on an image that this project generated.
  const exposed = images.filter((image) => (image.isMade ? guard.isListed(image) : !guard.isTestable(image)));
  if (exposed.length > 0)
    throw new UserError(
      [`The networks cannot be tested on the continuum "${name}".`, ...guard.describe(exposed)].join(' '),
    );
  const exposedSources = sources.filter((image) => !guard.isTestable(image));
  return exposedSources.length > 0
    ? [
        `The continuum was made from images that the initial weights were or may have been trained on: ${formatImagePaths(exposedSources)}.`,
      ]
    : [];
}

/** Returns the train/test split, or the reason why no network is trained. */
export async function buildTrainingDesign(
  project: Project,
  projectImages: StoredImage[],
  study: HumanBenchmarkOptions,
  continuum: Continuum | null,
  loadGuard: (images: StoredImage[], categories: string[]) => Promise<LeakageGuard>,
): Promise<HumanBenchmarkTraining | string> {
  const selected = selectTrainingImages(projectImages, study, continuum);
  if (typeof selected === 'string') return selected;
  const { images, ordered: orderedCategories } = selected;
  const categories = listCategories(images);
  const { column, identityOf: getIdentity } = findIdentityColumn(images, study) ?? {};
  // The sources of a generated continuum are recorded. Those of an imported one may be its near-duplicates.
  const importedLevels = continuum?.images.filter(({ isMade }) => !isMade) ?? [];
  const guard = await loadGuard([...images, ...importedLevels], categories);
  const { duplicates } = guard;
  const candidates =
    study.testShare > 0
      ? images.filter(({ split }) => split !== 'fine-tuning')
      : images.filter(({ split }) => split === 'test');
  guard.assertTestable(candidates);
  const testSplit = selectTestSet(images, study, guard, getIdentity);
  const isSource = continuum && createSourcePredicate(project, continuum, projectImages, column);
  const duplicatesLevel = duplicates.matchAny(importedLevels);
  const isInContinuum = (image: StoredImage): boolean => Boolean(isSource?.(image)) || duplicatesLevel(image);
  const continuumNotes = continuum ? checkContinuum(continuum, images.filter(isInContinuum), guard) : [];
  const trainSplit = images.filter((image) => !testSplit.has(image));
  const { heldOut, notes } = holdOutSources(trainSplit, isInContinuum, study, getIdentity);
  const nonTrainingImages = images.filter((image) => testSplit.has(image) || heldOut.has(image));
  const test = nonTrainingImages.filter((image) => guard.isTestable(image));
  // No test identity may occur in training, even if the split column assigns single images otherwise.
  const testKeys = new Set(nonTrainingImages.flatMap((image) => [image.digest, getIdentity?.(image) ?? image.digest]));
  const duplicatesTestImage = duplicates.matchAny(nonTrainingImages);
  const trainCandidates = trainSplit.filter(
    (image) => !testKeys.has(image.digest) && !testKeys.has(getIdentity?.(image) ?? '') && !duplicatesTestImage(image),
  );
  const counts = countOccurrences(trainCandidates.map(({ category }) => category));
  const minCategoryCount = Math.min(...categories.map((category) => counts.get(category) ?? 0));
  if (minCategoryCount < 2)
    throw new UserError(
      `Each of ${categories.join(' and ')} needs two or more images outside the test set, to train and to validate.${duplicates.formatAdvice(images)}`,
    );
  const fineTuning = selectStratifiedSample(
    trainCandidates,
    { ...study, sample: Math.min(study.sample ?? Infinity, 2 * minCategoryCount) },
    getIdentity,
  );
  const overlapCount = trainSplit.length - heldOut.size - trainCandidates.length;
  const getSplitKey = duplicates.createSplitKey(fineTuning, getIdentity);
  const splitNotes = [
    continuum &&
      !isSource &&
      `Whether the continuum shows training identities is not known. Give its images a column "${column ?? ''}".`,
    column
      ? `Images with the same "${column}" are never divided between the training, validation and test sets.`
      : 'The images have no column "person" or "identity", so one identity may be in both the training and the test set.',
    overlapCount > 0 &&
      `${formatCount(overlapCount, 'training image')} left out for showing an image or an identity of the test set.`,
    study.sample === null &&
      fineTuning.length < trainCandidates.length &&
      `${formatCount(trainCandidates.length - fineTuning.length, 'training image')} left out, so that both categories have the same number of images.`,
  ];
  return {
    set: images[0].set,
    categories,
    fineTuning,
    test,
    column,
    upper: orderedCategories && categories.indexOf(orderedCategories[1]),
    identities: getSplitKey && assignIdentityIndices(fineTuning, getSplitKey),
    notes: [
      ...guard.describe(candidates),
      ...duplicates.describe(images),
      ...continuumNotes,
      ...notes,
      ...splitNotes.filter((note) => typeof note === 'string'),
    ],
  };
}
