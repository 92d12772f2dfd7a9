// Repairs linked images whose files were moved or edited.
import { stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { findLinkedFile, createImageLink } from '../../project/repositories/image-files.ts';
import { loadImageById, updateImageContent, type StoredImage } from '../../project/repositories/images.ts';
import { deleteStaleOutputs } from '../../project/repositories/imported-models.ts';
import { findLinkProblems, type LinkedImage } from '../../project/repositories/linked-files.ts';
import type { Project } from '../../project/project.ts';
import type { ValidatedImage } from '../../stimuli/validate-images.ts';
import { listImages } from '../../stimuli/list-images.ts';
import { getOrientationMode } from '../../stimuli/orientation.ts';
import { hashFile, formatFileStamp } from '../../utils/digest.ts';
import { createFileError, combineErrors } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatPaths, formatCount } from '../../../shared/format.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';

async function loadProblems(project: Project, { signal, update }: JobContext): ReturnType<typeof findLinkProblems> {
  update({ activity: 'Checking linked images' });
  return findLinkProblems(project, { shouldHashAll: true, signal });
}

/** Links each missing or changed image to a file below `directory` with its original content, whatever that file's name. */
export async function relinkImages(project: Project, directory: string, job: JobContext): Promise<JobResult> {
  const { missing, changed } = await loadProblems(project, job);
  const images = [...missing, ...changed];
  if (images.length === 0) return { summary: 'Every linked image is in place and unchanged.', warnings: [] };
  const pendingByDigest = Map.groupBy(images, ({ digest }) => digest);
  const fileNames = new Set(images.map(({ path }) => foldCase(basename(path))));
  const getRank = (path: string): number => (fileNames.has(foldCase(basename(path))) ? 0 : 1);
  const paths = (await listImages(directory)).images.sort((a, b) => getRank(a) - getRank(b));
  const updates: Pick<LinkedImage, 'id' | 'link' | 'stamp'>[] = [];
  for (const [index, path] of paths.entries()) {
    if (pendingByDigest.size === 0) break;
    job.signal.throwIfAborted();
    job.update({ activity: 'Searching for the images', fraction: index / paths.length });
    const file = join(directory, path);
    const stats = await stat(file);
    if (!stats.isFile() || stats.size > LIMITS.imageBytes) continue;
    const digest = await hashFile(file);
    for (const { id } of pendingByDigest.get(digest) ?? [])
      updates.push({ id, link: createImageLink(project, file), stamp: formatFileStamp(stats) });
    pendingByDigest.delete(digest);
  }
  const unmatchedPaths = formatPaths([...pendingByDigest.values()].flat());
  if (updates.length === 0)
    throw createFileError(directory, `no file here has the original content of ${unmatchedPaths}.`);
  const updateLink = project.database.prepare('UPDATE images SET link = @link, link_stamp = @stamp WHERE id = @id');
  project.write(() => updates.forEach((update) => updateLink.run(update)));
  return {
    summary: `Relinked ${formatCount(updates.length, 'image')} to ${directory}.`,
    warnings: unmatchedPaths ? [`No file there has the original content of ${unmatchedPaths}.`] : [],
  };
}

/** Returns why `image` cannot be updated to `content`, or null if it can. */
function findEditConflict(project: Project, image: StoredImage, content: ValidatedImage): string | null {
  const hasHumanData = project.queryValue(
    `SELECT 1 FROM viewings WHERE image_id = @id UNION ALL SELECT 1 FROM response_links WHERE image_id = @id
     UNION ALL SELECT 1 FROM sittings WHERE instr(plan, @id)`,
    { id: image.id },
  );
  if (hasHumanData) return 'participants saw the original';
  const isResized = content.width !== image.width || content.height !== image.height;
  return isResized && (image.regions.length > 0 || image.landmarks)
    ? 'its masks or landmarks are for its original size'
    : null;
}

/** Makes each edited file the content of its image. Studies of those images go out of date. */
export async function acceptEditedImages(project: Project, job: JobContext): Promise<JobResult> {
  const { changed } = await loadProblems(project, job);
  if (changed.length === 0) return { summary: 'No linked image has been edited.', warnings: [] };
  const { validateImageFile } = await import('../../stimuli/validate-images.ts');
  const accepted: { image: StoredImage; content: ValidatedImage; stamp: string }[] = [];
  const conflicts: string[] = [];
  for (const [index, { id, link }] of changed.entries()) {
    job.signal.throwIfAborted();
    job.update({ activity: 'Checking edited images', fraction: index / changed.length });
    const image = loadImageById(project, id);
    const file = findLinkedFile(project, link);
    if (!file) throw createFileError(link, 'this linked image is no longer there.');
    const content = await validateImageFile(file.path, { orientationMode: getOrientationMode(image) });
    const conflict = findEditConflict(project, image, content);
    if (conflict)
      conflicts.push(
        `${image.path} was not updated, because ${conflict}. Restore or relink the original, or remove the image.`,
      );
    else accepted.push({ image, content, stamp: formatFileStamp(file.stats) });
  }
  if (accepted.length === 0) throw combineErrors(conflicts);
  const updateStamp = project.database.prepare('UPDATE images SET link_stamp = ? WHERE id = ?');
  const modelWarnings = project.write(() => {
    for (const { image, content, stamp } of accepted) {
      updateImageContent(project, image, content);
      updateStamp.run(stamp, image.id);
    }
    return deleteStaleOutputs(
      project,
      accepted.map(({ image }) => image),
    );
  });
  const rotatedImages = accepted.flatMap(({ image, content }) => (content.orientation > 1 ? image : []));
  return {
    summary: `Updated ${formatCount(accepted.length, 'linked image')}: ${formatPaths(accepted.map(({ image }) => image))}.`,
    warnings: [
      ...(conflicts.length > 0 ? [combineErrors(conflicts).message] : []),
      ...modelWarnings,
      ...(rotatedImages.length > 0
        ? [`The EXIF orientation of ${formatPaths(rotatedImages)} is applied, unless it was ignored before.`]
        : []),
    ],
  };
}
