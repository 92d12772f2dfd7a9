// The overlay inspector's data. Its images and maps are served by images.ts.
import { z } from 'zod';
import { loadImageNotes, saveImageNote } from '../project/repositories/image-notes.ts';
import { imageGridSchema, startInspectorFigureExport } from '../services/previews/inspector-figure.ts';
import { mapKeySchema } from '../services/previews/preview-request.ts';
import { loadStudyInspection } from '../services/studies/inspector.ts';
import { absolutePathSchema, procedure } from './procedure.ts';

const study = z.string();
const index = z.int().min(0);

export const inspectorApi = {
  getInfo: procedure.input(z.object({ study })).handler(({ input, context }) => {
    const inspection = loadStudyInspection(context.session.openProject, input.study);
    const { images, views, scores, sortedBy, fit, runs, gaze, explanation } = inspection;
    return {
      images: images.map((image, imageIndex) => {
        const { width, height } = inspection.getRegionSize(imageIndex);
        return { ...image, aspect: width / height };
      }),
      views,
      sortedBy,
      fit,
      runs,
      gaze,
      explanation,
      scores: scores.map(({ group, title, isLowerBetter = false }) => ({ group, title, isLowerBetter })),
    };
  }),

  /** `score` is an index into the outline's `scores`. */
  values: procedure
    .input(z.object({ study, score: index }))
    .handler(
      ({ input, context }) =>
        loadStudyInspection(context.session.openProject, input.study).scores.at(input.score)?.values() ?? [],
    ),

  captions: procedure
    .input(
      z.object({
        study,
        image: z.string(),
        addresses: z.array(mapKeySchema.nullable()),
        run: z.int().min(1).optional(),
        window: index.optional(),
      }),
    )
    .handler(({ input: { run, window, ...input }, context }) => {
      const inspection = loadStudyInspection(context.session.openProject, input.study);
      return input.addresses.map((address) =>
        inspection.getCaption(address, { image: inspection.getImageIndex(input.image), run, window }),
      );
    }),

  notes: procedure.handler(({ context }) => loadImageNotes(context.session.openProject)),

  saveNote: procedure
    .input(z.object({ image: z.string(), starred: z.boolean(), note: z.string().max(2000) }))
    .handler(({ input, context }) => saveImageNote(context.session.openProject, input)),

  exportFigure: procedure
    .input(z.object({ study, path: absolutePathSchema, sheets: z.array(imageGridSchema).min(1) }))
    .handler(({ input, context }) => startInspectorFigureExport(context.session, input)),
};
