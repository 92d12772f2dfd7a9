import { readFile } from 'node:fs/promises';
import { uniq } from 'es-toolkit';
import { saveBlob, deleteUnusedBlobs } from '../../project/repositories/blobs.ts';
import { findContinua } from '../../project/repositories/continua.ts';
import { linkPendingData } from '../../project/repositories/image-links.ts';
import {
  saveImages,
  loadStoredImages,
  assertNoReplacements,
  type StoredImage,
} from '../../project/repositories/images.ts';
import { saveLandmarks } from '../../project/repositories/landmarks.ts';
import type { Project } from '../../project/project.ts';
import { saveMasks } from '../../project/repositories/regions.ts';
import type { ValidatedFile } from '../../stimuli/validate-images.ts';
import { getOrientationMode } from '../../stimuli/orientation.ts';
import type { StimulusDirectory, StimulusSource } from '../../stimuli/read-directory.ts';
import { createFileError, UserError } from '../../utils/errors.ts';
import { normalizeUnicode, createNameCanonicalizer } from '../../utils/normalize-name.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import {
  findRotatedImagesTask,
  readLandmarksTask,
  readMasksTask,
  readStimuliTask,
} from '../../stimuli/worker-tasks.ts';

type FileToStore = Pick<ValidatedFile, 'file' | 'digest'>;

const BYTES_PER_WRITE = 16e6;
/** The fraction of the progress bar that validation takes. */
const VALIDATION_PROGRESS_FRACTION = 0.8;

/** Stores `files` as blobs in short transactions, so that the project stays responsive. No row references them yet. */
async function storeFiles(project: Project, files: FileToStore[], job: JobContext): Promise<void> {
  let batch: [FileToStore, Buffer][] = [];
  let batchBytes = 0;
  for (const [index, fileToStore] of files.entries()) {
    job.signal.throwIfAborted();
    const bytes = await readFile(fileToStore.file);
    batch.push([fileToStore, bytes]);
    batchBytes += bytes.length;
    if (batchBytes < BYTES_PER_WRITE && index < files.length - 1) continue;
    project.write(() => {
      for (const [{ file, digest }, content] of batch)
        if (saveBlob(project, content) !== digest)
          throw createFileError(file, 'the file changed while it was being imported.');
    });
    batch = [];
    batchBytes = 0;
    job.update({
      activity: 'Storing images',
      fraction: VALIDATION_PROGRESS_FRACTION + ((1 - VALIDATION_PROGRESS_FRACTION) * index) / files.length,
    });
  }
}

/** Stores `files` as blobs, runs `addRows` in a transaction, and removes the blobs that no row references. */
export async function storeFilesAndAddRows<Result>(
  project: Project,
  files: FileToStore[],
  job: JobContext,
  addRows: () => Result,
): Promise<Result> {
  try {
    await storeFiles(project, files, job);
    return project.write(addRows);
  } finally {
    project.write(() => deleteUnusedBlobs(project));
  }
}

function loadImagesOfSingleSet(project: Project, set: string | undefined): StoredImage[] {
  const images = loadStoredImages(project).filter((image) => (set ?? image.set) === image.set);
  const sets = uniq(images.map((image) => image.set));
  if (sets.length === 0)
    throw new UserError(`The project has no images${set ? ` in a set "${set}"` : ''}. Import them first.`);
  if (sets.length > 1)
    throw new UserError(`The project has several sets of images (${formatTruncatedList(sets)}). Name one with --set.`);
  return images;
}

/** Imports landmark templates for images that are in the project, and replaces their existing landmarks. */
export async function importLandmarks(
  project: Project,
  { directory, set }: { directory: string; set?: string },
  job: JobContext,
): Promise<JobResult> {
  const images = loadImagesOfSingleSet(project, set);
  const { landmarks, warnings } = await job.workers.runTask(readLandmarksTask, { directory, images }, job.update);
  const imageIdByPath = new Map(images.map(({ path, id }) => [path, id]));
  project.write(() =>
    landmarks.forEach((template) => saveLandmarks(project, imageIdByPath.get(template.image) ?? '', template)),
  );
  return { summary: `Imported the landmarks of ${formatCount(landmarks.length, 'image')}.`, warnings };
}

/** Imports masks for images that are in the project. A rater's existing mask of the same region is replaced. */
export async function importMasks(
  project: Project,
  { directory, set }: { directory: string; set?: string },
  job: JobContext,
): Promise<JobResult> {
  const images = loadImagesOfSingleSet(project, set);
  job.update({ activity: 'Checking masks' });
  const { regions, warnings } = await job.workers.runTask(
    readMasksTask,
    { directory, images, outputDirectory: job.workers.createScratchPath() },
    ({ fraction }) => job.update({ fraction: VALIDATION_PROGRESS_FRACTION * fraction }),
  );
  const imageIdByPath = new Map(images.map(({ path, id }) => [path, id]));
  await storeFilesAndAddRows(project, regions, job, () =>
    saveMasks(
      project,
      regions.map((mask) => ({ ...mask, image: imageIdByPath.get(mask.image) ?? '' })),
    ),
  );
  return { summary: `Imported ${formatCount(regions.length, 'region mask')}.`, warnings };
}

/** Gives paths and categories the Unicode form that they have in `storedImages`. macOS decomposes accents in file names. */
function canonicalizeNames(storedImages: StoredImage[], directory: StimulusDirectory): StimulusDirectory {
  const storedPathByNormalizedPath = new Map(storedImages.map(({ path }) => [normalizeUnicode(path), path]));
  const getCanonicalPath = (path: string): string => storedPathByNormalizedPath.get(normalizeUnicode(path)) ?? path;
  const getCanonicalName = createNameCanonicalizer(
    storedImages.flatMap(({ category }) => category ?? []),
    normalizeUnicode,
  );
  const getCanonicalCategory = (name: string | null): string | null => name && getCanonicalName(normalizeUnicode(name));
  return {
    ...directory,
    images: directory.images.map(({ path, directoryCategory, labels, ...image }) => ({
      ...image,
      path: getCanonicalPath(path),
      directoryCategory: getCanonicalCategory(directoryCategory),
      labels: labels && { ...labels, category: getCanonicalCategory(labels.category) },
    })),
    regions: directory.regions.map((mask) => ({ ...mask, image: getCanonicalPath(mask.image) })),
    landmarks: directory.landmarks.map((template) => ({ ...template, image: getCanonicalPath(template.image) })),
  };
}

/** Throws if a new image has an EXIF orientation, which does not record whether the experiment software applied it. */
async function assertNoRotatedImages(
  source: StimulusSource,
  storedImages: StoredImage[],
  job: JobContext,
): Promise<void> {
  const query = {
    directory: source.directory,
    regions: source.regions,
    storedPaths: storedImages.map(({ path }) => path),
  };
  const paths = await job.workers.runTask(findRotatedImagesTask, query);
  if (paths.length > 0)
    throw createFileError(
      source.directory,
      `${formatCount(paths.length, 'image has', 'images have')} an EXIF orientation: ${formatTruncatedList(paths)}. Say how participants saw them: "--orientation apply" if rotated, as in a browser or a photo viewer, or "--orientation ignore" if not rotated, as in PsychoPy.`,
    );
}

/** Imports the directory's images into `set`. If one file fails, none is imported. */
export async function importStimuli(
  project: Project,
  source: StimulusSource,
  set: string,
  job: JobContext,
): Promise<JobResult> {
  job.update({ activity: 'Checking images' });
  const existingImages = loadStoredImages(project, set);
  if (!source.orientation) await assertNoRotatedImages(source, existingImages, job);
  const request = {
    ...source,
    storedModes: Object.fromEntries(
      existingImages.map((image) => [normalizeUnicode(image.path), getOrientationMode(image)]),
    ),
    outputDirectory: job.workers.createScratchPath(),
  };
  const contents = await job.workers.runTask(readStimuliTask, request, ({ fraction }) =>
    job.update({ fraction: VALIDATION_PROGRESS_FRACTION * fraction }),
  );
  const directory = canonicalizeNames(existingImages, contents);
  const { images, regions, landmarks } = directory;
  assertNoReplacements(project, set, images);
  const addedCount = await storeFilesAndAddRows(project, [...(source.link ? [] : images), ...regions], job, () => {
    const count = saveImages(project, set, directory);
    const invalidContinuum =
      source.continuum &&
      findContinua(loadStoredImages(project)).find((continuum) => continuum.set === set && continuum.validationError);
    if (invalidContinuum)
      throw createFileError(source.directory, `this is no continuum: ${invalidContinuum.validationError ?? ''}.`);
    const existingIds = new Set(existingImages.map(({ id }) => id));
    const newImages = loadStoredImages(project, set).filter(({ id }) => !existingIds.has(id));
    directory.warnings.push(...linkPendingData(project, newImages));
    return count;
  });
  const categoryCount = uniq(
    images.flatMap(({ labels, directoryCategory }) => labels?.category ?? directoryCategory ?? []),
  ).length;
  const { levels = [] } =
    findContinua(loadStoredImages(project)).find((continuum) => continuum.set === set && !continuum.validationError) ??
    {};
  const summaryParts = [
    `${source.link ? 'Linked' : 'Imported'} ${formatCount(addedCount, 'image')} into the set "${set}"`,
    ...(addedCount < images.length ? [`${images.length - addedCount} there already`] : []),
    ...(levels.length > 0 ? [`levels ${levels[0]} to ${levels[levels.length - 1]}`] : []),
    `${categoryCount} ${categoryCount === 1 ? 'category' : 'categories'}`,
    ...(landmarks.length > 0 ? [`landmarks for ${landmarks.length}`] : []),
    ...(regions.length > 0 ? [formatCount(regions.length, 'region mask')] : []),
  ];
  return { summary: `${summaryParts.join('; ')}.`, warnings: directory.warnings };
}
