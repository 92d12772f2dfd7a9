// Validates and previews test conditions, and exports images in them.
import { z } from 'zod';
import { exportImages } from '../services/faces/export-images.ts';
import { PAPER_BOXES } from '../manipulations/boxes.ts';
import {
  parseCondition,
  EFFECTS,
  expandConditions,
  formatConditionTitle,
  type EffectInfo,
} from '../manipulations/conditions.ts';
import { listBoxNames, isInverted } from '../manipulations/resolve-transforms.ts';
import { createBoxLookup } from '../project/repositories/boxes.ts';
import { resolveImageSelector } from '../project/repositories/select-images.ts';
import { loadStoredImages, loadImageById } from '../project/repositories/images.ts';
import { boxesOption } from '../recipes/human-benchmark/options.ts';
import { exportDestinationSchema, procedure } from './procedure.ts';

export const conditionsApi = {
  /** Returns the transforms and boxes from which a condition can be built. */
  links: procedure.handler(() => ({
    effects: Object.entries<EffectInfo>(EFFECTS).map(([name, effect]) => ({ name, ...effect })),
    boxes: Object.keys(PAPER_BOXES).map((name) => ({ name, title: formatConditionTitle(`grey+${name}`) })),
  })),

  /** Returns the canonical name and title of each condition, with a series such as blur-2/4/8 expanded. */
  describe: procedure
    .input(z.object({ conditions: z.array(z.string()) }))
    .handler(({ input }) =>
      expandConditions(input.conditions).map((name) => ({ name, title: formatConditionTitle(name) })),
    ),

  /** Returns a condition's boxes on the upright image. A rectangle is null if the landmarks do not determine it. */
  boxes: procedure
    .input(z.object({ image: z.string(), condition: z.string() }))
    .handler(({ input, context: { session } }) => {
      const image = loadImageById(session.openProject, input.image);
      const rectangleByName = createBoxLookup(session.openProject, {}, image.set)(image);
      const [condition] = expandConditions([input.condition]);
      return {
        isInverted: isInverted(parseCondition(condition)),
        boxes: listBoxNames(condition).map((name) => ({ name, rectangle: rectangleByName.get(name) ?? null })),
      };
    }),

  exportImages: procedure
    .input(
      z.object({
        ...exportDestinationSchema.shape,
        images: z.string(),
        conditions: z.array(z.string()).min(1),
        boxes: boxesOption.default({}),
        seed: z.int('The seed must be an integer.').default(1),
      }),
    )
    .handler(({ input, context: { session } }) => {
      const project = session.openProject;
      const images = resolveImageSelector(loadStoredImages(project), input.images);
      const conditions = expandConditions(input.conditions);
      return session.queue.add({ title: 'Export images', queueName: 'data' }, (job) =>
        exportImages(project, { ...input, selection: input.images, images, conditions }, job),
      );
    }),
};
