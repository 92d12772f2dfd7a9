import type { Size } from '../../geometry/placement.ts';
import type { ValidatedImage } from '../../stimuli/validate-images.ts';
import type { ImageLabels } from '../../stimuli/metadata.ts';
import type { DirectoryImage, StimulusDirectory } from '../../stimuli/read-directory.ts';
import { hashValue } from '../../utils/digest.ts';
import { createFileError, combineErrors, UserError } from '../../utils/errors.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import { saveBlob, deleteBlobIfUnused } from './blobs.ts';
import { createImageLink, parseDecoding, type ImageFile } from './image-files.ts';
import { saveLandmarks } from './landmarks.ts';
import type { Project } from '../project.ts';
import { saveMasks } from './regions.ts';
import { insertTombstone } from './removals.ts';

export interface StoredImage extends Size, ImageLabels, ImageFile {
  id: string;
  set: string;
  /** The path within the set, which users know as the image's id. */
  path: string;
  thumbnail: string | null;
  regions: string[];
  /** Landmarks that are `copied` come from another image, and have not been adjusted to this one. */
  landmarks: 'placed' | 'copied' | null;
  /** Whether the image was generated in the project from other images. */
  isMade: boolean;
  /** The reason for excluding the image from studies, or null. */
  excluded: string | null;
}

/** Returns the image's metadata value in `column`, or an empty string if it has no such column. */
export const getMetadataValue = ({ metadata }: ImageLabels, column: string): string =>
  Object.hasOwn(metadata, column) ? metadata[column] : '';

/** Lists the paths of the first few `images`, for a message. */
export const formatImagePaths = (images: { path: string }[]): string =>
  formatTruncatedList(
    images.map(({ path }) => path),
    3,
  );

const SELECT_IMAGES = `
  SELECT id, set_name AS "set", path, digest, link, decoding, thumbnail, width, height, category, split, metadata,
    (SELECT json_group_array(DISTINCT name) FROM regions WHERE image_id = images.id) AS regions,
    (SELECT iif(is_copy, 'copied', 'placed') FROM landmarks WHERE image_id = images.id) AS landmarks,
    EXISTS (SELECT 1 FROM origins WHERE image_id = images.id) AS isMade,
    (SELECT reason FROM exclusions WHERE kind = 'image' AND subject = images.id) AS excluded
  FROM images`;

type ImageRow = Omit<StoredImage, 'metadata' | 'regions' | 'isMade' | 'decoding'> & {
  decoding: string | null;
  metadata: string;
  regions: string;
  isMade: number;
};

function parseImageRow(row: ImageRow): StoredImage {
  return {
    ...row,
    isMade: row.isMade === 1,
    decoding: parseDecoding(row.decoding),
    metadata: JSON.parse(row.metadata) as ImageLabels['metadata'],
    regions: JSON.parse(row.regions) as string[],
  };
}

export function loadStoredImages(project: Project, set: string | null = null): StoredImage[] {
  const where = set === null ? '? IS NULL' : 'set_name = ?';
  return project.queryRows<ImageRow>(`${SELECT_IMAGES} WHERE ${where} ORDER BY set_name, path`, set).map(parseImageRow);
}

export function loadImageById(project: Project, id: string): StoredImage {
  const row = project.queryRows<ImageRow>(`${SELECT_IMAGES} WHERE id = ?`, id).at(0);
  if (!row) throw new UserError('That image is no longer in the project.');
  return parseImageRow(row);
}

/** Updates only the labels that are given. An empty metadata value deletes that column from the image. */
export function saveImageLabels(
  project: Project,
  ids: string[],
  { metadata = {}, ...labels }: Partial<ImageLabels>,
): void {
  const canonicalCategory = project.queryValue(
    'SELECT category FROM images WHERE category = ? COLLATE NOCASE',
    labels.category ?? null,
  );
  const save = project.database.prepare(
    'UPDATE images SET category = @category, split = @split, metadata = @metadata WHERE id = @id',
  );
  project.write(() => {
    for (const image of ids.map((id) => loadImageById(project, id))) {
      const metadataEntries = Object.entries({ ...image.metadata, ...metadata }).filter(([, value]) => value !== '');
      const category = canonicalCategory ?? (labels.category === undefined ? image.category : labels.category);
      for (const label of ['category', 'split'] as const)
        if (labels[label] === null && image[label] !== null) insertTombstone(project, 'label', image.id, label);
      for (const [column, value] of Object.entries(metadata))
        if (value === '' && getMetadataValue(image, column) !== '')
          insertTombstone(project, 'metadata', image.id, column);
      save.run({ ...image, ...labels, category, metadata: JSON.stringify(Object.fromEntries(metadataEntries)) });
    }
  });
}

function loadImagesByPath(project: Project, set: string): Map<string, StoredImage> {
  return new Map(loadStoredImages(project, set).map((image) => [image.path, image]));
}

/** Throws if any of `images` differs from the stored image at its path, because gaze was recorded on the stored one. */
export function assertNoReplacements(project: Project, set: string, images: DirectoryImage[]): void {
  const stored = loadImagesByPath(project, set);
  const conflictingImages = images.filter(({ path, digest }) => (stored.get(path)?.digest ?? digest) !== digest);
  const cause = `the set "${set}" already has a different image of this name. Rename the file, or import it into another set.`;
  if (conflictingImages.length > 0)
    throw combineErrors(conflictingImages.map(({ file }) => createFileError(file, cause).message));
}

function serializeDecoding({ decoding }: Pick<ImageFile, 'decoding'>): string | null {
  return decoding && JSON.stringify(decoding);
}

/** Gives `image` another file or another decoding. An image without a thumbnail gets none. */
export function updateImageContent(project: Project, image: StoredImage, content: ValidatedImage): void {
  const thumbnail = image.thumbnail && saveBlob(project, content.thumbnail);
  project.database
    .prepare(
      'UPDATE images SET digest = ?, width = ?, height = ?, decoding = ?, thumbnail = ?, fingerprint = ? WHERE id = ?',
    )
    .run(
      content.digest,
      content.width,
      content.height,
      serializeDecoding(content),
      thumbnail,
      content.fingerprint,
      image.id,
    );
  if (image.thumbnail) deleteBlobIfUnused(project, image.thumbnail);
}

/**
 * An image without a thumbnail is linked, unless the project stores it already. The files of the other images must
 * already be stored as blobs. Returns the number of new images.
 */
export function saveImages(project: Project, set: string, { images, regions, landmarks }: StimulusDirectory): number {
  const stored = loadImagesByPath(project, set);
  const saveImage = project.database.prepare(`
    INSERT INTO images VALUES (@id, @set, @path, @digest, @width, @height, @category, @split, @metadata, @thumbnail, @link, @fingerprint, @decoding, @stamp)
    ON CONFLICT DO UPDATE SET category = @category, split = @split, metadata = @metadata, thumbnail = @thumbnail, link = @link,
      decoding = @decoding, link_stamp = @stamp, fingerprint = @fingerprint`);

  const ids = new Map(
    images.map(({ path, digest }) => [path, stored.get(path)?.id ?? hashValue([set, path, digest]).slice(0, 32)]),
  );
  for (const image of images) {
    // A later label table updates the columns that it has, and leaves the others unchanged.
    const earlier = stored.get(image.path);
    const decoding = serializeDecoding(image);
    const isThumbnailCurrent = earlier?.thumbnail && (serializeDecoding(earlier) === decoding || !image.thumbnail);
    const thumbnail = isThumbnailCurrent ? earlier.thumbnail : image.thumbnail && saveBlob(project, image.thumbnail);
    saveImage.run({
      ...image,
      id: ids.get(image.path),
      set,
      category: image.labels?.category ?? earlier?.category ?? image.directoryCategory,
      split: image.labels?.split ?? earlier?.split ?? null,
      metadata: JSON.stringify({ ...earlier?.metadata, ...image.labels?.metadata }),
      thumbnail,
      decoding,
      stamp: image.stamp ?? null,
      link: thumbnail === null ? createImageLink(project, image.file) : null,
    });
  }
  saveMasks(
    project,
    regions.map((mask) => ({ ...mask, image: ids.get(mask.image) ?? '' })),
  );
  // Importing a directory again must not overwrite landmarks that were adjusted in the editor.
  for (const imageLandmarks of landmarks)
    if (stored.get(imageLandmarks.image)?.landmarks !== 'placed')
      saveLandmarks(project, ids.get(imageLandmarks.image) ?? '', imageLandmarks);
  return images.filter(({ path }) => !stored.has(path)).length;
}
