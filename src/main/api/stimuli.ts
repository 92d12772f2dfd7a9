import { basename } from 'node:path';
import { z } from 'zod';
import { getCentralSquare } from '../geometry/placement.ts';
import { importStimuli } from '../services/import/stimuli.ts';
import { findImage } from '../project/repositories/select-images.ts';
import { formatImagePath } from '../project/repositories/image-links.ts';
import { loadStoredImages, saveImageLabels } from '../project/repositories/images.ts';
import { deleteImage, deleteImageSet } from '../project/repositories/delete-images.ts';
import { loadParticipantCounts } from '../project/repositories/presentations.ts';
import { parseBooleanCell } from '../stimuli/flags.ts';
import { ORIENTATION_MODES } from '../stimuli/orientation.ts';
import { imageFilesApi } from './image-files.ts';
import { absolutePathSchema, procedure, setNameSchema } from './procedure.ts';

const categorySchema = z.string().trim().min(1).max(200);

export const stimuliApi = {
  files: imageFilesApi,

  list: procedure.handler(({ context: { session } }) => {
    const participantCounts = loadParticipantCounts(session.openProject);
    return loadStoredImages(session.openProject).map((image) => ({
      ...image,
      square: getCentralSquare(image),
      participantCount: participantCounts.get(image.id) ?? 0,
      flags: { animate: parseBooleanCell(image.metadata.animate), face: parseBooleanCell(image.metadata.face) },
    }));
  }),

  import: procedure
    .input(
      z.object({
        directory: absolutePathSchema,
        set: setNameSchema.default('stimuli'),
        metadata: absolutePathSchema.optional(),
        regions: absolutePathSchema.optional(),
        link: z.boolean().optional(),
        orientation: z.enum(ORIENTATION_MODES).optional(),
        landmarks: absolutePathSchema.optional(),
        continuum: z
          .object({ ends: z.tuple([categorySchema, categorySchema], 'A continuum has two ends.').optional() })
          .optional(),
      }),
    )
    .handler(({ input: { set, ...source }, context: { session } }) =>
      session.startChange({ title: `Import ${basename(source.directory)}`, queueName: 'data' }, (project, job) =>
        importStimuli(project, source, set, job),
      ),
    ),

  /** Omitted fields are unchanged. An empty `metadata` value removes that entry. */
  label: procedure
    .input(
      z.object({
        images: z.array(z.string()),
        category: categorySchema.nullable().optional(),
        split: z.enum(['fine-tuning', 'test', 'none']).nullable().optional(),
        metadata: z.record(z.string().min(1), z.string().trim().max(500)).optional(),
      }),
    )
    .handler(({ input: { images, ...labels }, context }) =>
      saveImageLabels(context.session.openProject, images, labels),
    ),

  /** `image` is an id, a path or a file name. Returns the removed image as `set/path`. */
  removeImage: procedure.input(z.object({ image: z.string() })).handler(({ input, context: { session } }) => {
    const image = findImage(loadStoredImages(session.openProject), input.image);
    session.remove((project) => deleteImage(project, image));
    return formatImagePath(image);
  }),

  removeSet: procedure
    .input(z.object({ set: z.string() }))
    .handler(({ input, context }) => context.session.remove((project) => deleteImageSet(project, input.set))),
};
