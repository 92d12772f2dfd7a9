// The entries of models that were run elsewhere, and whose maps or predictions were imported.
import { uniq } from 'es-toolkit';
import type { StepSource, Step } from '../../pipeline/graph.ts';
import type { Project } from '../../project/project.ts';
import { loadImageById, type StoredImage } from '../../project/repositories/images.ts';
import {
  findImportedModels,
  loadOutputDigests,
  requireImportedModel,
  requireOutputDigests,
  type ImportedModel,
} from '../../project/repositories/imported-models.ts';
import { createImportedMapSource, loadImportedPredictions } from '../../steps/imported-sources.ts';
import type { RunExplanation } from '../../steps/saliency/explain.ts';
import type { EncodedMap } from '../../steps/saliency/imported-maps.ts';
import type { StepBuilder } from '../../steps/step-builder.ts';
import { hashBytes, hashValue } from '../../utils/digest.ts';
import { UserError } from '../../utils/errors.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { escapeEntryName, type ImportedEntry } from './entries.ts';
import type { LeaderboardOptions } from './options.ts';

export interface PlannedImport {
  entry: ImportedEntry;
  maps?: ImportedModel;
  /** `runs` has one source for each run, and `step` saves them all with the study. */
  predictions?: { runs: StepSource<RunExplanation[]>[]; step: Step<RunExplanation[]> };
}

interface ImportScope {
  set: string;
  images: StoredImage[];
  categories: string[];
}

function hashMapDigests(project: Project, model: ImportedModel, images: { id: string }[]): string {
  const digests = loadOutputDigests(project, model.id);
  return hashValue(images.map(({ id }) => digests.get(id)));
}

function planPredictions(
  project: Project,
  build: StepBuilder,
  model: ImportedModel,
  { set, images, categories }: ImportScope,
): NonNullable<PlannedImport['predictions']> {
  if (categories.length === 0)
    throw new UserError(
      `The predictions "${model.name}" cannot be scored, because not every image of "${set}" has one of two or more categories. Remove them from the option "predictions".`,
    );
  const runs = loadImportedPredictions(project, model, images, { categories }).map((run) => ({
    key: hashBytes(new Uint8Array(run.probabilities.buffer)),
    read: () => [run],
  }));
  return { runs, step: build.buildStep('imported-predictions', {}, { runs }) };
}

/** Returns one item for each name in the options `maps` and `predictions`. Names are compared in any letter case. */
export function planImportedEntries(
  study: LeaderboardOptions,
  project: Project,
  build: StepBuilder,
  scope: ImportScope,
): PlannedImport[] {
  return uniq([...study.maps, ...study.predictions].map(foldCase)).map((foldedName) => {
    const [maps, predictionsModel] = (['maps', 'predictions'] as const).map((kind) => {
      const name = study[kind].find((candidate) => foldCase(candidate) === foldedName);
      return name === undefined ? undefined : requireImportedModel(project, kind, name, scope.set);
    });
    const predictions = predictionsModel && planPredictions(project, build, predictionsModel, scope);
    const modelName = (maps ?? predictionsModel)?.name ?? foldedName;
    // This throws for all images that lack a map, before the study is divided into groups.
    if (maps) requireOutputDigests(project, maps, scope.images);
    const entry: ImportedEntry = {
      name: escapeEntryName(modelName),
      title: escapeEntryName(modelName),
      maps: maps && { model: maps.name, details: maps.details, digest: hashMapDigests(project, maps, scope.images) },
      predictions: predictions && { details: predictionsModel.details, runs: predictions.step.key },
    };
    return { entry, maps, predictions };
  });
}

/** The source's value is [model, image]. */
export function createModelMapsSource(
  project: Project,
  models: ImportedModel[],
  images: StoredImage[],
): StepSource<EncodedMap[][]> {
  const sources = models.map((model) => createImportedMapSource(project, model, images));
  return { key: hashValue(sources.map(({ key }) => key)), read: () => sources.map((source) => source.read()) };
}

/**
 * Returns a function that loads the map of the image at an index into `test`. Throws a UserError if the project no
 * longer has the maps that were scored.
 */
export function openImportedMaps(
  project: Project,
  { set, test }: { set: string; test: { id: string }[] },
  maps: NonNullable<ImportedEntry['maps']>,
): (imageIndex: number) => EncodedMap {
  const model = findImportedModels(project, maps.model).find((other) => other.kind === 'maps' && other.set === set);
  if (!model || hashMapDigests(project, model, test) !== maps.digest)
    throw new UserError(
      `The imported maps "${maps.model}" have been replaced or removed since the study ran, so the maps that it scored cannot be shown. Run the study again.`,
    );
  return (imageIndex) =>
    createImportedMapSource(project, model, [loadImageById(project, test[imageIndex].id)]).read()[0];
}
