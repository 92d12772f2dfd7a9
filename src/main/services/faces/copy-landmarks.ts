// Initialises an image's landmarks from those of another image, aligned by the pupils.
import { loadImageSource } from '../../project/repositories/image-files.ts';
import { loadStoredImages, getMetadataValue, type StoredImage } from '../../project/repositories/images.ts';
import { loadLandmarks, saveLandmarks } from '../../project/repositories/landmarks.ts';
import type { Project } from '../../project/project.ts';
import { assertPupils, alignToPupils, type Landmarks } from '../../stimuli/faces/landmarks.ts';
import { DEFAULT_IDENTITY_COLUMNS } from '../../stimuli/metadata.ts';
import { UserError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';

export async function computeCopiedLandmarks(
  project: Project,
  sourceImage: StoredImage,
  targetImage: StoredImage,
): Promise<Landmarks> {
  const landmarks = loadLandmarks(project, sourceImage.id);
  if (!landmarks) throw new UserError(`${sourceImage.path} has no landmarks to copy.`);
  assertPupils(sourceImage.path, landmarks.points);
  const { findPupils } = await import('../../stimuli/faces/find-pupils.ts');
  const pupils = await findPupils(
    loadImageSource(project, sourceImage),
    landmarks.points.slice(0, 2),
    loadImageSource(project, targetImage),
  );
  return { points: alignToPupils(landmarks.points, pupils), lines: landmarks.lines };
}

function getIdentity(image: StoredImage): string | undefined {
  return DEFAULT_IDENTITY_COLUMNS.map((column) => getMetadataValue(image, column).toLowerCase()).find(
    (value) => !isMissing(value),
  );
}

/** Returns a function that finds another image of the same identity with its own landmarks, preferably in the same set. */
export function createSourceImageFinder(images: StoredImage[]): (image: StoredImage) => StoredImage | undefined {
  const imagesByIdentity = Map.groupBy(
    images.filter((image) => image.landmarks === 'placed' && getIdentity(image)),
    getIdentity,
  );
  return (image) => {
    const candidates = imagesByIdentity.get(getIdentity(image))?.filter(({ id }) => id !== image.id) ?? [];
    return candidates.find(({ set }) => set === image.set) ?? candidates.at(0);
  };
}

/** Copies landmarks to those of `images` that have none. Without `sourceImage`, each source has the same identity. */
export async function copyLandmarks(
  project: Project,
  images: StoredImage[],
  sourceImage: StoredImage | undefined,
  job: JobContext,
): Promise<JobResult> {
  const findSourceImage = createSourceImageFinder(loadStoredImages(project));
  const pairs = images
    .filter(({ landmarks }) => !landmarks)
    .map((targetImage) => ({ to: targetImage, source: sourceImage ?? findSourceImage(targetImage) }));
  const pathsWithoutSource = pairs.flatMap(({ to: targetImage, source }) => (source ? [] : targetImage.path));
  const missingSourceMessage = `No other image of the same "person" or "identity" has landmarks for ${formatTruncatedList(pathsWithoutSource, 3)}.`;
  if (pathsWithoutSource.length > 0 && pathsWithoutSource.length === pairs.length)
    throw new UserError(`${missingSourceMessage} Name the image to copy from.`);
  const copies = new Map<string, Landmarks>();
  for (const { to: targetImage, source } of pairs) {
    job.signal.throwIfAborted();
    if (source) copies.set(targetImage.id, await computeCopiedLandmarks(project, source, targetImage));
    job.update({ activity: 'Finding the pupils', fraction: copies.size / pairs.length });
  }
  project.write(() => copies.forEach((landmarks, id) => saveLandmarks(project, id, { ...landmarks, isCopy: true })));
  return {
    summary: `Copied landmarks to ${formatCount(copies.size, 'image')}.`,
    warnings: pathsWithoutSource.length > 0 ? [missingSourceMessage] : [],
  };
}
