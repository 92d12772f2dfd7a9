import { basename } from 'node:path';
import { z } from 'zod';
import { computeCopiedLandmarks, copyLandmarks, createSourceImageFinder } from '../services/faces/copy-landmarks.ts';
import { importLandmarks } from '../services/import/stimuli.ts';
import { resolveImageSelector } from '../project/repositories/select-images.ts';
import { loadStoredImages, loadImageById } from '../project/repositories/images.ts';
import { loadLandmarks, saveLandmarks } from '../project/repositories/landmarks.ts';
import { computeAlignedPupils, BASIC_TEMPLATE, findLandmarkError, alignToPupils } from '../stimuli/faces/landmarks.ts';
import { UserError } from '../utils/errors.ts';
import { LIMITS } from '../utils/limits.ts';
import { absolutePathSchema, procedure, setNameSchema } from './procedure.ts';

const imageIdSchema = z.string();
const pointSchema = z.tuple([z.number(), z.number()]);
const landmarksSchema = z.object({
  points: z.array(pointSchema).min(2).max(LIMITS.landmarks),
  lines: z.array(z.array(z.int().min(0)).max(LIMITS.landmarks)).max(LIMITS.landmarks),
});

export const landmarksApi = {
  /** Returns an image's landmarks. `sourceImageId` is an image of the same identity whose landmarks can be copied. */
  of: procedure.input(z.object({ image: imageIdSchema })).handler(({ input, context: { session } }) => ({
    landmarks: loadLandmarks(session.openProject, input.image),
    sourceImageId:
      createSourceImageFinder(loadStoredImages(session.openProject))(loadImageById(session.openProject, input.image))
        ?.id ?? null,
  })),

  /** Null `landmarks` deletes them. With `pupils`, the points are first translated, rotated and scaled to fit those. */
  save: procedure
    .input(
      z.object({
        image: imageIdSchema,
        landmarks: landmarksSchema.nullable(),
        pupils: z.array(pointSchema).length(2).optional(),
      }),
    )
    .handler(({ input: { image: id, landmarks: inputLandmarks, pupils }, context: { session } }) => {
      const project = session.openProject;
      const alignedLandmarks = inputLandmarks && {
        ...inputLandmarks,
        points: pupils ? alignToPupils(inputLandmarks.points, pupils) : inputLandmarks.points,
      };
      const validationError =
        alignedLandmarks && findLandmarkError(alignedLandmarks.points, loadImageById(project, id));
      if (validationError) throw new UserError(`These landmarks cannot be saved: ${validationError}`);
      project.write(() => saveLandmarks(project, id, alignedLandmarks));
      return alignedLandmarks;
    }),

  /** Initialises an image's landmarks from the image `from`, or from the basic template if `from` is null. */
  start: procedure
    .input(z.object({ image: imageIdSchema, from: imageIdSchema.nullable() }))
    .handler(async ({ input, context: { session } }) => {
      const project = session.openProject;
      const targetImage = loadImageById(project, input.image);
      const initialLandmarks = input.from
        ? await computeCopiedLandmarks(project, loadImageById(project, input.from), targetImage)
        : { ...BASIC_TEMPLATE, points: alignToPupils(BASIC_TEMPLATE.points, computeAlignedPupils(targetImage)) };
      project.write(() => saveLandmarks(project, targetImage.id, { ...initialLandmarks, isCopy: true }));
      return initialLandmarks;
    }),

  /** Copies landmarks to each image that `to` selects and that has none. */
  copy: procedure
    .input(z.object({ to: z.string().optional(), from: z.string().optional() }))
    .handler(({ input: { to: targetSelector, from: sourceSelector }, context: { session } }) =>
      session.startChange({ title: 'Copy landmarks', queueName: 'data' }, (project, job) => {
        const images = loadStoredImages(project);
        const sourceImages = sourceSelector === undefined ? [] : resolveImageSelector(images, sourceSelector);
        if (sourceImages.length > 1)
          throw new UserError(
            `"${sourceSelector ?? ''}" is ${sourceImages.length} images, and landmarks come from one.`,
          );
        return copyLandmarks(
          project,
          targetSelector === undefined ? images : resolveImageSelector(images, targetSelector),
          sourceImages.at(0),
          job,
        );
      }),
    ),

  import: procedure
    .input(z.object({ directory: absolutePathSchema, set: setNameSchema.optional() }))
    .handler(({ input, context: { session } }) =>
      session.startChange({ title: `Import ${basename(input.directory)}`, queueName: 'data' }, (project, job) =>
        importLandmarks(project, input, job),
      ),
    ),
};
