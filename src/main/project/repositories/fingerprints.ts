// The images' fingerprints, and the groups of near-duplicates that follow from them.
// An import stores a fingerprint. An image of an earlier format has none until a study is run.
import { chunk } from 'es-toolkit';
import { FINGERPRINT_SIZE, groupNearDuplicates } from '../../stimuli/near-duplicates.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { hashValue } from '../../utils/digest.ts';
import { UserError } from '../../utils/errors.ts';
import { loadBlob } from './blobs.ts';
import { writeWithoutInvalidation } from '../query-cache.ts';
import { loadImageSource } from './image-files.ts';
import { loadStoredImages, type StoredImage } from './images.ts';
import type { Project } from '../project.ts';

const IMAGES_PER_BATCH = 8;
const IMAGES_PER_WRITE = 256;
const LACKS_FINGERPRINT = `length(fingerprint) IS NOT ${FINGERPRINT_SIZE ** 2}`;

function loadIdsWithoutFingerprint(project: Project): Set<string> {
  return new Set(
    project.queryRows<{ id: string }>(`SELECT id FROM images WHERE ${LACKS_FINGERPRINT}`).map(({ id }) => id),
  );
}

/** Returns the fingerprints by image id, except those of linked images whose files are missing or edited. */
async function computeFingerprints(project: Project, images: StoredImage[]): Promise<Map<string, Uint8Array>> {
  const fingerprints = new Map<string, Uint8Array>();
  const addFingerprint = async (image: StoredImage): Promise<void> => {
    const { openImage, createThumbnail } = await import('../../stimuli/decode.ts');
    const { computeFingerprint } = await import('../../stimuli/fingerprint.ts');
    try {
      const thumbnail = image.thumbnail
        ? loadBlob(project, image.thumbnail)
        : await createThumbnail(openImage(loadImageSource(project, image)));
      fingerprints.set(image.id, await computeFingerprint(thumbnail));
    } catch (error) {
      // A finished study can be run again without its linked files. Its plan names the images that were not compared.
      if (image.link === null || !(error instanceof UserError)) throw error;
    }
  };
  for (const batch of chunk(images, IMAGES_PER_BATCH)) await Promise.all(batch.map(addFingerprint));
  return fingerprints;
}

/** `reportProgress` is called before each write with the fraction that is done, and may throw to cancel. */
export async function saveMissingFingerprints(
  project: Project,
  reportProgress: (fraction: number) => void,
): Promise<void> {
  const ids = loadIdsWithoutFingerprint(project);
  const images = loadStoredImages(project).filter(({ id }) => ids.has(id));
  const update = project.database.prepare(`UPDATE images SET fingerprint = ? WHERE id = ? AND ${LACKS_FINGERPRINT}`);
  for (const [index, batch] of chunk(images, IMAGES_PER_WRITE).entries()) {
    reportProgress((index * IMAGES_PER_WRITE) / images.length);
    const fingerprints = await computeFingerprints(project, batch);
    if (fingerprints.size > 0)
      writeWithoutInvalidation(project, () =>
        project.write(() => fingerprints.forEach((fingerprint, id) => update.run(fingerprint, id))),
      );
  }
}

async function computeDuplicateGroups(
  project: Project,
  images: StoredImage[],
  missingIds: Set<string>,
): Promise<Map<string, string>> {
  const select = project.database.prepare<[string], Buffer>('SELECT fingerprint FROM images WHERE id = ?').pluck();
  const storedFingerprints = images.map(({ id }) => select.get(id));
  const computedFingerprints = await computeFingerprints(
    project,
    images.filter(({ id }) => missingIds.has(id)),
  );
  const roots = await groupNearDuplicates(
    images.map(({ id }, index) => computedFingerprints.get(id) ?? (storedFingerprints[index] as Buffer)),
  );
  return new Map(images.map(({ digest }, index) => [digest, images[roots[index]].digest]));
}

/** The window plans a study again after every edit, and few edits change which images its sets hold. */
const searchCache = new WeakMap<Project, Map<string, { key: string; groups: Promise<Map<string, string>> }>>();

/**
 * Maps the digest of each of `images` to the smallest digest among it and its near-duplicates. An image that has neither
 * a fingerprint nor a thumbnail is absent from the result: only `saveMissingFingerprints` decodes full-size files.
 */
export function loadDuplicateGroups(project: Project, images: StoredImage[]): Promise<Map<string, string>> {
  const missingIds = loadIdsWithoutFingerprint(project);
  const comparable = images.filter(({ id, thumbnail }) => thumbnail !== null || !missingIds.has(id));
  const unique = [...new Map(comparable.map((image) => [image.digest, image])).values()].sort((first, second) =>
    compareCodePoints(first.digest, second.digest),
  );
  const scope = JSON.stringify([...new Set(images.map(({ set }) => set))]);
  const key = hashValue(unique.map(({ digest, decoding }) => [digest, decoding]));
  const searches = searchCache.getOrInsert(project, new Map());
  let search = searches.get(scope);
  if (search?.key !== key) {
    search = { key, groups: computeDuplicateGroups(project, unique, missingIds) };
    searches.set(scope, search);
    search.groups.catch(() => searches.delete(scope));
  }
  return search.groups;
}
