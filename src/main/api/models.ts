// Models that were run elsewhere, whose maps or predictions are imported.
import { z } from 'zod';
import { deleteImportedModels, loadImportedModels } from '../project/repositories/imported-models.ts';
import { MAP_VALUE_KINDS } from '../saliency/imported/map-settings.ts';
import { importMaps, importPredictions } from '../services/import/models.ts';
import { isBaseline } from '../steps/analysis/observers.ts';
import { normalizeUnicode } from '../utils/normalize-name.ts';
import { absolutePathSchema, imageChoiceSchema, procedure } from './procedure.ts';

/** The name is also that of a directory in exports, and " - " separates the two models in the name of a comparison. */
const modelNameSchema = z
  .string()
  .trim()
  .regex(/^[^/\\\p{Cc}]{1,80}$/u, 'A model’s name has 1 to 80 characters, and no slashes.')
  .refine((name) => !name.includes(' - '), 'A model’s name cannot contain " - ", which separates compared models.')
  .refine((name) => !isBaseline(name), 'A model cannot have the name of a baseline.')
  .transform(normalizeUnicode);

const modelSourceSchema = imageChoiceSchema.extend({ name: modelNameSchema, replace: z.boolean().optional() });

export const modelsApi = {
  importMaps: procedure
    .input(
      modelSourceSchema.extend({
        directory: absolutePathSchema,
        values: z.enum(MAP_VALUE_KINDS).optional(),
        stretch: z.boolean().optional(),
      }),
    )
    .handler(({ input, context: { session } }) =>
      session.startChange({ title: 'Import maps', queueName: 'data' }, (project, job) =>
        importMaps(project, input, job),
      ),
    ),

  importPredictions: procedure
    .input(modelSourceSchema.extend({ file: absolutePathSchema }))
    .handler(({ input, context: { session } }) =>
      session.startChange({ title: 'Import predictions', queueName: 'data' }, (project, job) =>
        importPredictions(project, input, job),
      ),
    ),

  list: procedure.handler(({ context }) => loadImportedModels(context.session.openProject)),

  remove: procedure
    .input(z.object({ ids: z.array(z.string()) }))
    .handler(({ input, context }) => context.session.remove((project) => deleteImportedModels(project, input.ids))),
};
