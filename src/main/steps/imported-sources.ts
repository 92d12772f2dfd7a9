// Gives planners and inspectors the maps and predictions of imported models.
import { memoize, uniq } from 'es-toolkit';
import { decodePredictions, computeCategoryProbabilities } from '../behaviour/predictions.ts';
import { encodeResponses } from '../behaviour/response-codes.ts';
import { normalizeConditionName, ORIGINAL_CONDITION } from '../manipulations/conditions.ts';
import type { StepSource } from '../pipeline/graph.ts';
import type { Project } from '../project/project.ts';
import { getCached } from '../project/query-cache.ts';
import { loadBlob } from '../project/repositories/blobs.ts';
import type { StoredImage } from '../project/repositories/images.ts';
import { requireOutputDigests, type ImportedModel } from '../project/repositories/imported-models.ts';
import { hashValue } from '../utils/digest.ts';
import { UserError } from '../utils/errors.ts';
import { foldCase } from '../utils/normalize-name.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import type { RunExplanation } from './saliency/explain.ts';
import type { EncodedMap } from './saliency/imported-maps.ts';

/** The other names that a table may give to the condition without a transform. */
const ORIGINAL_CONDITION_ALIASES = ['', 'original', 'std'];

/** The source's value is compressed, and `decodeImportedMap` decodes each item. Throws a UserError if an image has no map. */
export function createImportedMapSource(
  project: Project,
  model: ImportedModel,
  images: StoredImage[],
): StepSource<EncodedMap[]> {
  const maps = requireOutputDigests(project, model, images).map((digest, index) => ({
    digest,
    image: { width: images[index].width, height: images[index].height },
  }));
  return {
    key: hashValue(maps),
    read: () => maps.map(({ digest, image }) => ({ bytes: loadBlob(project, digest), image })),
  };
}

const getConditionKey = memoize((condition: string): string =>
  ORIGINAL_CONDITION_ALIASES.includes(foldCase(condition)) ? ORIGINAL_CONDITION : normalizeConditionName(condition),
);

/** Returns the canonical names of the conditions in which a model has predictions. */
export function listImportedConditions({ details: { conditions = [] } }: ImportedModel): string[] {
  return uniq(conditions.map(getConditionKey));
}

export function hasImportedCondition(model: ImportedModel, condition: string): boolean {
  return listImportedConditions(model).includes(getConditionKey(condition));
}

/**
 * Returns one result for each of the model's runs, with `probabilities` of shape [image, category] and no maps. Throws a
 * UserError if a prediction is missing or names no category.
 */
export function loadImportedPredictions(
  project: Project,
  model: ImportedModel,
  images: StoredImage[],
  { categories, condition = ORIGINAL_CONDITION }: { categories: string[]; condition?: string },
): RunExplanation[] {
  const { runs = [] } = model.details;
  const subject = `The imported predictions "${model.name}"`;
  if (!hasImportedCondition(model, condition))
    throw new UserError(
      `${subject} have no condition "${condition}". They have: ${formatTruncatedList(listImportedConditions(model), 20)}.`,
    );
  const digests = requireOutputDigests(project, model, images);
  return getCached(project, ['imported predictions', hashValue([model.id, digests, categories, condition])], () => {
    const getLabel = memoize((response: string) => encodeResponses([{ response, label: 0 }], categories).answers[0]);
    const results = runs.map(() => ({
      maps: new Float32Array(),
      probabilities: new Float32Array(images.length * categories.length),
    }));
    for (const [imageIndex, { path }] of images.entries()) {
      const predictionsByRun = Map.groupBy(
        decodePredictions(loadBlob(project, digests[imageIndex])).filter(
          (prediction) => getConditionKey(prediction.condition) === getConditionKey(condition),
        ),
        ({ run }) => run,
      );
      for (const [runIndex, run] of runs.entries()) {
        const predictions = predictionsByRun.get(run) ?? [];
        const location = `${path} in the condition "${condition}"${run ? `, run ${run}` : ''}`;
        if (predictions.length !== 1)
          throw new UserError(`${subject} have ${predictions.length} predictions for ${location}, and must have one.`);
        const probabilities = computeCategoryProbabilities(predictions[0], categories.length, getLabel);
        if (!probabilities)
          throw new UserError(
            `${subject} give ${formatTruncatedList(predictions[0].probabilities.map(([name]) => `"${name}"`))} for ${location}, and no probability to any category: ${formatTruncatedList(categories, 20)}.`,
          );
        results[runIndex].probabilities.set(probabilities, imageIndex * categories.length);
      }
    }
    return results;
  });
}
