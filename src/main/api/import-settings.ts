import { z } from 'zod';
import {
  loadImportSettings,
  deleteImportSettings,
  renameImportSettings,
} from '../project/repositories/import-settings.ts';
import { procedure } from './procedure.ts';

export const settingsNameSchema = z.string().trim().min(1, 'Import settings need a name.').max(300);

export const importSettingsApi = {
  list: procedure.handler(({ context }) => loadImportSettings(context.session.openProject)),

  rename: procedure
    .input(z.object({ name: settingsNameSchema, newName: settingsNameSchema }))
    .handler(({ input, context }) => renameImportSettings(context.session.openProject, input.name, input.newName)),

  /** A null `name` removes all import settings. */
  remove: procedure
    .input(z.object({ name: settingsNameSchema.nullable() }))
    .handler(({ input, context }) => deleteImportSettings(context.session.openProject, input.name)),
};
