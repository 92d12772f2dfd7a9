// The maps and predictions of models that were run elsewhere. A name has at most one import of each kind for each set.
import { randomUUID } from 'node:crypto';
import { UserError } from '../../utils/errors.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import type { Project } from '../project.ts';
import { getCached } from '../query-cache.ts';
import { deleteBlobIfUnused, deleteUnusedBlobs } from './blobs.ts';
import { formatImagePaths, type StoredImage } from './images.ts';
import { insertTombstone } from './removals.ts';

export const MODEL_KINDS = ['maps', 'predictions'] as const;
export type ModelKind = (typeof MODEL_KINDS)[number];

/** @saved imported_models.details */
export interface ModelDetails {
  /** The name of the directory or the table, without its path. */
  source: string;
  /** What the maps' files or the table's rows held. */
  values: 'saliency' | 'log-density' | 'responses' | 'probabilities';
  /** The number of maps whose negative minimum was subtracted, and the number that have another aspect ratio than their image. */
  shiftedCount?: number;
  stretchedCount?: number;
  /** The distinct values in a table of predictions. An absent column has one empty value. */
  classes?: string[];
  conditions?: string[];
  runs?: string[];
}

export interface ImportedModel {
  id: string;
  kind: ModelKind;
  name: string;
  set: string;
  details: ModelDetails;
  importedAt: string;
  imageCount: number;
}

export function loadImportedModels(project: Project): ImportedModel[] {
  return getCached(project, ['imported models'], () =>
    project
      .queryRows<Omit<ImportedModel, 'details'> & { details: string }>(
        `SELECT id, kind, name, set_name AS "set", details, imported_at AS importedAt,
           (SELECT count(*) FROM model_outputs WHERE model_id = id) AS imageCount
         FROM imported_models ORDER BY name, kind, set_name`,
      )
      .map((row) => ({ ...row, details: JSON.parse(row.details) as ModelDetails })),
  );
}

/** Returns the imports of `name`, in any letter case. */
export function findImportedModels(project: Project, name: string): ImportedModel[] {
  return loadImportedModels(project).filter((model) => foldCase(model.name) === foldCase(name));
}

/** Throws a UserError unless `name` has an import of `kind` for `set`. */
export function requireImportedModel(project: Project, kind: ModelKind, name: string, set: string): ImportedModel {
  const model = findImportedModels(project, name).find((candidate) => candidate.kind === kind && candidate.set === set);
  if (model) return model;
  const names = loadImportedModels(project).flatMap((other) =>
    other.kind === kind && other.set === set ? other.name : [],
  );
  throw new UserError(
    `There are no imported ${kind} named "${name}" for the set "${set}". It has: ${formatTruncatedList(names, 20) || 'none'}.`,
  );
}

/** Returns the digest of each output's blob, by image id. */
export function loadOutputDigests(project: Project, modelId: string): Map<string, string> {
  return getCached(project, ['model outputs', modelId], () => {
    const rows = project.queryRows<Record<'image_id' | 'digest', string>>(
      'SELECT image_id, digest FROM model_outputs WHERE model_id = ?',
      modelId,
    );
    return new Map(rows.map((row) => [row.image_id, row.digest]));
  });
}

/** Returns the digest of each image's output, or throws a UserError that names the images that have none. */
export function requireOutputDigests(project: Project, model: ImportedModel, images: StoredImage[]): string[] {
  const digests = loadOutputDigests(project, model.id);
  const missingImages = images.filter(({ id }) => !digests.has(id));
  if (missingImages.length > 0)
    throw new UserError(
      `The imported ${model.kind} "${model.name}" lack ${formatCount(missingImages.length, 'image')} of this study: ${formatImagePaths(missingImages)}. Import the model again with them, or exclude them.`,
    );
  return images.flatMap(({ id }) => digests.get(id) ?? []);
}

/** `digests` gives each output's blob by image id. The blobs must exist. */
export function insertImportedModel(
  project: Project,
  { kind, name, set, details }: Pick<ImportedModel, 'kind' | 'name' | 'set' | 'details'>,
  digests: Map<string, string>,
): void {
  const id = randomUUID();
  project.database
    .prepare('INSERT INTO imported_models VALUES (?, ?, ?, ?, ?, ?)')
    .run(id, kind, name, set, JSON.stringify(details), new Date().toISOString());
  const insertOutput = project.database.prepare('INSERT INTO model_outputs VALUES (?, ?, ?)');
  for (const [imageId, digest] of digests) insertOutput.run(id, imageId, digest);
}

/** Leaves the blobs, which a replacement may share. */
export function deleteModelRows(project: Project, id: string): void {
  if (project.database.prepare('DELETE FROM imported_models WHERE id = ?').run(id).changes > 0)
    insertTombstone(project, 'imported model', id);
}

export const DELETE_EMPTY_MODELS_SQL =
  'DELETE FROM imported_models WHERE id NOT IN (SELECT model_id FROM model_outputs)';

/** Deletes the outputs for `images`, whose pixels have changed since a model was run on them. Returns a warning for each model. */
export function deleteStaleOutputs(project: Project, images: StoredImage[]): string[] {
  const deleteOutput = project.database.prepare('DELETE FROM model_outputs WHERE model_id = ? AND image_id = ?');
  const warnings = loadImportedModels(project).flatMap(({ id, kind, name }) => {
    const digests = loadOutputDigests(project, id);
    const staleImages = images.filter((image) => digests.has(image.id));
    for (const image of staleImages) {
      deleteOutput.run(id, image.id);
      deleteBlobIfUnused(project, digests.get(image.id) ?? '');
    }
    return staleImages.length > 0
      ? `The imported ${kind} "${name}" may not fit the changed images, and were removed for ${formatImagePaths(staleImages)}. Import them again.`
      : [];
  });
  project.database.exec(DELETE_EMPTY_MODELS_SQL);
  return warnings;
}

export function deleteImportedModels(project: Project, ids: string[]): void {
  for (const id of ids) deleteModelRows(project, id);
  deleteUnusedBlobs(project);
}
