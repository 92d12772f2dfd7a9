import { z } from 'zod';
import { validateGenerationSettings, generateFaces } from '../services/faces/generate.ts';
import { resolveImageSelector } from '../project/repositories/select-images.ts';
import { findContinua } from '../project/repositories/continua.ts';
import { loadStoredImages, type StoredImage } from '../project/repositories/images.ts';
import type { Project } from '../project/project.ts';
import { faceSettingsSchema, FACE_GENERATION_KINDS } from '../stimuli/faces/settings.ts';

import { procedure, setNameSchema } from './procedure.ts';

const faceRequestSchema = faceSettingsSchema.extend({
  kind: z.enum(FACE_GENERATION_KINDS),
  /** Two selectors for a morph, and otherwise one. Each is an image, a set, or conditions on the metadata. */
  choices: z.array(z.string()).min(1).max(2),
});

export type FaceRequest = z.input<typeof faceRequestSchema>;

function selectImageGroups(project: Project, { kind, choices }: z.output<typeof faceRequestSchema>): StoredImage[][] {
  const images = loadStoredImages(project);
  const [firstGroup, lastGroup] = [choices[0], choices[choices.length - 1]].map((choice) =>
    resolveImageSelector(images, choice),
  );
  return { morph: [firstGroup, lastGroup], average: [firstGroup], prepare: firstGroup.map((image) => [image]) }[kind];
}

export const facesApi = {
  make: procedure.input(faceRequestSchema.extend({ set: setNameSchema })).handler(({ input, context: { session } }) => {
    const { set, choices: _, ...settings } = input;
    return session.startChange({ title: `Make "${set}"`, queueName: 'data' }, (project, job) =>
      generateFaces(project, selectImageGroups(project, input), settings, set, job),
    );
  }),

  /** Throws a validation error if the images cannot be generated. */
  check: procedure.input(faceRequestSchema).handler(({ input, context: { session } }) => {
    validateGenerationSettings(session.openProject, selectImageGroups(session.openProject, input), input);
    return true;
  }),

  chosen: procedure.input(z.object({ choice: z.string() })).handler(({ input, context }) => {
    const images = resolveImageSelector(loadStoredImages(context.session.openProject), input.choice);
    return { count: images.length, first: images.slice(0, 5).map(({ id }) => id) };
  }),

  continua: procedure.handler(({ context }) =>
    findContinua(loadStoredImages(context.session.openProject)).map(({ images, ...continuum }) => ({
      ...continuum,
      images: images.map(({ id }) => id),
    })),
  ),
};
