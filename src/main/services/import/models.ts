// Imports the maps or the predictions of a model that was run elsewhere.
import { basename, join } from 'node:path';
import { isEqual, uniq } from 'es-toolkit';
import { encodeResponses } from '../../behaviour/response-codes.ts';
import { readPredictionsTask } from '../../behaviour/worker-tasks.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import type { Project } from '../../project/project.ts';
import { deleteUnusedBlobs, saveBlob } from '../../project/repositories/blobs.ts';
import { formatImagePath, ImageLinker, type ImageChoice } from '../../project/repositories/image-links.ts';
import { formatImagePaths, loadStoredImages, type StoredImage } from '../../project/repositories/images.ts';
import {
  deleteModelRows,
  findImportedModels,
  insertImportedModel,
  loadOutputDigests,
  type ModelDetails,
  type ModelKind,
} from '../../project/repositories/imported-models.ts';
import type { MapSettings } from '../../saliency/imported/map-settings.ts';
import { readMapsTask } from '../../saliency/imported/worker-tasks.ts';
import { stripExtension } from '../../stimuli/image-names.ts';
import { listImages } from '../../stimuli/list-images.ts';
import { combineErrors, ConfirmationRequiredError, createFileError, UserError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { storeFilesAndAddRows } from './stimuli.ts';

interface ModelSource extends ImageChoice {
  name: string;
  /** Whether a different, earlier import of the same name, kind and set is replaced. */
  replace?: boolean;
}

/** A map's file, or an image's rows in a table. `label` names it in messages. */
interface NamedOutput {
  label: string;
  imageName: string;
}

/** The fraction of the progress bar that reading the maps takes. */
const READING_PROGRESS_FRACTION = 0.8;

const formatLabels = (outputs: NamedOutput[]): string => formatTruncatedList(outputs.map(({ label }) => label));

/** Returns a warning about `items`, which `describeItems` words, unless there are none. */
const listWarning = <Item>(items: Item[], describeItems: (items: Item[]) => string): string[] =>
  items.length > 0 ? [describeItems(items)] : [];

/** Rejects ambiguous names. The warnings list the outputs that have no image, and the images that have no output. */
function matchOutputs<Output extends NamedOutput>(
  project: Project,
  path: string,
  outputs: Output[],
  choice: ImageChoice,
): { matched: (Output & { image: StoredImage })[]; warnings: string[] } {
  const images = loadStoredImages(project, choice.set);
  if (images.length === 0)
    throw new UserError(
      `The project has no images${choice.set ? ` in a set "${choice.set}"` : ''}. Import them first.`,
    );
  const matches = new ImageLinker(project).matchNames(
    outputs.map(({ imageName }) => imageName),
    choice,
  );
  const matched: (Output & { image: StoredImage })[] = [];
  const unmatched: Output[] = [];
  const errorMessages: string[] = [];
  for (const output of outputs) {
    const match = matches.get(output.imageName);
    if (match?.image) matched.push({ ...output, image: match.image });
    else if (match?.candidates.length)
      errorMessages.push(
        `${path}: ${output.label} fits several images (${formatTruncatedList(match.candidates.map(formatImagePath))}). Name it with its image’s directory, or choose a set with --set.`,
      );
    else unmatched.push(output);
  }
  const outputsByImageId = Map.groupBy(matched, ({ image }) => image.id);
  for (const rivals of outputsByImageId.values().filter(({ length }) => length > 1))
    errorMessages.push(`${path}: ${formatLabels(rivals)} name the same image, ${rivals[0].image.path}. Keep one.`);
  if (errorMessages.length > 0) throw combineErrors(errorMessages);
  if (matched.length === 0)
    throw createFileError(
      path,
      `no name matches an image. It has ${formatLabels(outputs)}, and the project has ${formatImagePaths(images)}.`,
    );
  const sets = new Set(matched.map(({ image }) => image.set));
  const missingImages = images.filter(
    ({ id, set, excluded }) => sets.has(set) && excluded === null && !outputsByImageId.has(id),
  );
  return {
    matched,
    warnings: [
      ...listWarning(
        unmatched,
        ({ length }) =>
          `${path}: skipped ${formatCount(length, 'name that matches', 'names that match')} no image: ${formatLabels(unmatched)}.`,
      ),
      ...listWarning(
        missingImages,
        ({ length }) =>
          `${path}: ${formatCount(length, 'image is', 'images are')} missing: ${formatImagePaths(missingImages)}. A study can use this model only without them.`,
      ),
    ],
  };
}

/** Saves one import for each set of `outputs`, and returns the summary. It must run in a transaction. */
function saveModel<Output extends { image: StoredImage; digest: string }>(
  project: Project,
  { kind, name: requestedName, replace }: ModelSource & { kind: ModelKind },
  outputs: Output[],
  getDetails: (setOutputs: Output[]) => ModelDetails,
): string {
  const sameNameModels = findImportedModels(project, requestedName);
  const name = sameNameModels.at(0)?.name ?? requestedName;
  const lines = [...Map.groupBy(outputs, ({ image }) => image.set)].map(([set, setOutputs]) => {
    const digests = new Map(setOutputs.map(({ image, digest }) => [image.id, digest]));
    const description = `the ${kind} of "${name}" for ${formatCount(digests.size, 'image')} of the set "${set}"`;
    const earlierModel = sameNameModels.find((model) => model.kind === kind && model.set === set);
    if (earlierModel && isEqual(loadOutputDigests(project, earlierModel.id), digests))
      return `The project has ${description} already.`;
    if (earlierModel && !replace)
      throw new ConfirmationRequiredError(
        `The project has other ${kind} named "${name}" for the set "${set}", from ${earlierModel.details.source}.`,
        'Use --replace to replace them, or choose another name.',
      );
    if (earlierModel) deleteModelRows(project, earlierModel.id);
    insertImportedModel(project, { kind, name, set, details: getDetails(setOutputs) }, digests);
    return `Imported ${description}${earlierModel ? `, in place of those from ${earlierModel.details.source}` : ''}.`;
  });
  return lines.join('\n');
}

/** Imports the maps in `source.directory`. If one file fails, none is imported. */
export async function importMaps(
  project: Project,
  source: ModelSource & MapSettings & { directory: string },
  job: JobContext,
): Promise<JobResult> {
  const { directory, values, stretch } = source;
  job.update({ activity: 'Checking maps' });
  const { images, arrays } = await listImages(directory);
  const files = [...arrays, ...images].map((label) => ({ label, imageName: stripExtension(label) }));
  if (files.length === 0) throw createFileError(directory, 'the directory has no .npy files and no images.');
  const { matched, warnings } = matchOutputs(project, directory, files, source);
  const request = {
    maps: matched.map(({ label, image: { width, height } }) => ({
      file: join(directory, label),
      image: { width, height },
    })),
    values,
    stretch,
    outputDirectory: job.workers.createScratchPath(),
  };
  const encodedFiles = await job.workers.runTask(readMapsTask, request, ({ fraction }) =>
    job.update({ fraction: READING_PROGRESS_FRACTION * fraction }),
  );
  const maps = matched.map((output, index) => ({ ...output, ...encodedFiles[index] }));
  const summary = await storeFilesAndAddRows(project, maps, job, () =>
    saveModel(project, { ...source, kind: 'maps' }, maps, (setMaps) => ({
      source: basename(directory),
      values: values ?? 'saliency',
      shiftedCount: setMaps.filter(({ isShifted }) => isShifted).length,
      stretchedCount: setMaps.filter(({ isStretched }) => isStretched).length,
    })),
  );
  warnings.push(
    ...listWarning(
      maps.filter(({ isShifted }) => isShifted && !values),
      (shifted) =>
        `${formatCount(shifted.length, 'map has', 'maps have')} negative values, so the minimum of each was subtracted: ${formatLabels(shifted)}. If these are log densities or logits, import them again with "--values log-density --replace".`,
    ),
    ...listWarning(
      maps.filter(({ isConstant }) => isConstant),
      (constant) => `${formatCount(constant.length, 'map is', 'maps are')} constant: ${formatLabels(constant)}.`,
    ),
  );
  return { summary, warnings };
}

/** Imports the table `source.file` in one transaction. */
export async function importPredictions(
  project: Project,
  source: ModelSource & { file: string },
  job: JobContext,
): Promise<JobResult> {
  const { file } = source;
  job.update({ activity: 'Reading predictions' });
  const table = await job.workers.runTask(readPredictionsTask, { file });
  job.signal.throwIfAborted();
  const namedOutputs = table.images.map(({ name, bytes }) => ({ label: name, imageName: name, bytes }));
  const { matched, warnings } = matchOutputs(project, file, namedOutputs, source);
  const { conditions, runs, classes } = table;
  const summary = project.write(() => {
    const outputs = matched.map(({ image, bytes }) => ({ image, digest: saveBlob(project, bytes) }));
    const lines = saveModel(project, { ...source, kind: 'predictions' }, outputs, () => ({
      source: basename(file),
      values: table.hasProbabilities ? 'probabilities' : 'responses',
      classes,
      conditions,
      runs,
    }));
    deleteUnusedBlobs(project);
    return lines;
  });
  const categories = uniq(loadStoredImages(project).flatMap(({ category }) => category ?? []));
  const { unknown: unknownClasses } = encodeResponses(
    classes.map((response) => ({ response, label: 0 })),
    categories,
  );
  const counts = [
    formatCount(classes.length, 'class', 'classes'),
    formatCount(conditions.length, 'condition'),
    formatCount(runs.length, 'run'),
  ];
  return {
    summary: `${summary}\nThe table has ${counts.join(', ')}.`,
    warnings: [
      ...table.warnings,
      ...warnings,
      ...listWarning(
        unknownClasses,
        () => `${file}: these classes name no category of the project: ${formatTruncatedList(unknownClasses)}.`,
      ),
    ],
  };
}
