// Procedures for the EXIF orientation of images, and for the files of linked images.
import { z } from 'zod';
import { orientImages, readOrientation, reportOrientations } from '../services/import/orient-images.ts';
import { acceptEditedImages, relinkImages } from '../services/maintenance/repair-links.ts';
import { resolveImageSelector } from '../project/repositories/select-images.ts';
import { loadStoredImages, loadImageById, type StoredImage } from '../project/repositories/images.ts';
import { findLinkProblems } from '../project/repositories/linked-files.ts';
import type { Project } from '../project/project.ts';
import { ORIENTATION_MODES } from '../stimuli/orientation.ts';
import { absolutePathSchema, procedure } from './procedure.ts';
import { findRotatedImagesTask } from '../stimuli/worker-tasks.ts';

/** An image, a set or conditions such as "category=cat". The default is every image. */
const imageSelectionSchema = z.object({ images: z.string().optional() });

function selectImages(project: Project, selector: string | undefined): StoredImage[] {
  const images = loadStoredImages(project);
  if (selector === undefined) return images;
  // Unlike in `chooseImages`, a set includes its excluded images.
  const setImages = images.filter(({ set }) => set === selector);
  return setImages.length > 0 ? setImages : resolveImageSelector(images, selector);
}

export const imageFilesApi = {
  /** Returns the paths of the images that an import would add to `set` and that have an EXIF orientation. */
  findRotated: procedure
    .input(z.object({ directory: absolutePathSchema, regions: absolutePathSchema.optional(), set: z.string() }))
    .handler(({ input: { set, ...source }, signal, context: { session } }) => {
      const storedPaths = loadStoredImages(session.openProject, set).map(({ path }) => path);
      return session.queue.runWithWorkers('cpu', signal, (workers) =>
        workers.runTask(findRotatedImagesTask, { ...source, storedPaths }),
      );
    }),

  readOrientation: procedure
    .input(z.object({ image: z.string() }))
    .handler(({ input, context: { session } }) =>
      readOrientation(session.openProject, loadImageById(session.openProject, input.image)),
    ),

  reportOrientations: procedure.input(imageSelectionSchema).handler(({ input, context: { session } }) => {
    const project = session.openProject;
    return session.queue.add({ title: 'Read orientations', queueName: 'data' }, (job) =>
      reportOrientations(project, selectImages(project, input.images), job),
    );
  }),

  orient: procedure
    .input(imageSelectionSchema.extend({ mode: z.enum(ORIENTATION_MODES) }))
    .handler(({ input, context: { session } }) =>
      session.startChange({ title: 'Change orientation', queueName: 'data' }, (project, job) =>
        orientImages(project, selectImages(project, input.images), input.mode, job),
      ),
    ),

  findLinkProblems: procedure.handler(async ({ signal, context: { session } }) => {
    const { missing, changed } = await findLinkProblems(session.openProject, { signal });
    return { missing: missing.map(({ link }) => link), changed: changed.map(({ link }) => link) };
  }),

  relink: procedure
    .input(z.object({ directory: absolutePathSchema }))
    .handler(({ input, context: { session } }) =>
      session.startChange({ title: 'Relink images', queueName: 'data' }, (project, job) =>
        relinkImages(project, input.directory, job),
      ),
    ),

  acceptEdits: procedure.handler(({ context: { session } }) =>
    session.startChange({ title: 'Update linked images', queueName: 'data' }, acceptEditedImages),
  ),
};
