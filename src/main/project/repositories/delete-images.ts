import { UserError } from '../../utils/errors.ts';
import { deleteUnusedBlobs } from './blobs.ts';
import { DATA_SOURCES } from './data-sources.ts';
import { loadStoredImages, type StoredImage } from './images.ts';
import { DELETE_EMPTY_MODELS_SQL } from './imported-models.ts';
import type { Project } from '../project.ts';
import { insertTombstone } from './removals.ts';

/** Deletes images with their labels, masks, landmarks and imported outputs. Their gaze and responses stay, with suspended links. */
function deleteImages(project: Project, images: StoredImage[]): void {
  const isSelected = 'images.id IN (SELECT value FROM json_each(?))';
  const imageIds = JSON.stringify(images.map(({ id }) => id));
  for (const { links } of Object.values(DATA_SOURCES))
    project.database
      .prepare(
        `INSERT OR REPLACE INTO suspended_links SELECT DISTINCT source_id, image_name, set_name, path, digest
         FROM (${links}) JOIN images ON images.id = image_id WHERE ${isSelected}`,
      )
      .run(imageIds);
  project.database.prepare(`DELETE FROM images WHERE ${isSelected}`).run(imageIds);
  for (const { id } of images) insertTombstone(project, 'image', id);
  project.database.exec(DELETE_EMPTY_MODELS_SQL);
  deleteUnusedBlobs(project);
}

export function deleteImageSet(project: Project, set: string): void {
  deleteImages(project, loadStoredImages(project, set));
}

export function deleteImage(project: Project, image: StoredImage): void {
  // All sessions of a task show the images of its first session.
  const task = project.queryValue('SELECT task FROM sittings WHERE instr(plan, ?)', image.id) as string | undefined;
  if (task !== undefined)
    throw new UserError(
      `${image.path} cannot be removed, because the task "${task}" shows it and has participants. Exclude the image instead.`,
    );
  deleteImages(project, [image]);
}
