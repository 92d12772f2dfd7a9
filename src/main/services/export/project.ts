import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chunk, partition } from 'es-toolkit';
import { stringify } from 'yaml';
import { getCachePath } from '../../pipeline/cache.ts';
import { executeSteps } from '../../pipeline/execute.ts';
import { writeExport, type ExportDestination, type ExportPlan } from './export-directory.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { isAboveAspectRatioLimit, MAX_ASPECT_RATIO } from '../../networks/input-layout.ts';
import { findResultLayouts } from './unrecorded-exports.ts';
import { formatImagePaths, loadStoredImages, type StoredImage } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { isSimulatedProject } from '../../project/repositories/settings.ts';
import { loadTaskSessionRows } from '../../project/repositories/task-sessions.ts';
import { assignFileNames } from '../../stimuli/image-names.ts';
import { getRecipe, type SavedStudyOf } from '../../recipes/registry.ts';
import { gazeOptions, getGazeMapSettings } from '../../recipes/shared/gaze-options.ts';

import { StepBuilder } from '../../steps/step-builder.ts';
import { IMAGES_PER_STEP } from '../../steps/images/groups.ts';
import { getSizedGazeMap, type ImageGaze } from '../../steps/gaze/gaze-maps.ts';
import { computeStudyStatus, loadSavedStudies, type StudyStatus } from '../studies/saved-studies.ts';
import { awaitAllOrThrow } from '../../utils/errors.ts';
import { createOutputPath } from '../../utils/files.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { encodeNpy } from '../../io/npy.ts';
import { serialize, deserialize } from '../../io/serialization.ts';
import { createPseudonymizer, type Pseudonymizer } from './pseudonyms.ts';
import { describeNamedImages, writeTables } from './output-directory.ts';
import { exportHeatMaps, exportScanpaths, HEAT_MAP_DIRECTORY, SCANPATH_DIRECTORY } from './gaze-images.ts';
import { exportStudyFeatures } from './study-features.ts';
import { exportStudyMaps } from './study-maps.ts';
import { buildGazeTables } from './gaze-tables.ts';
import { buildStudyPresentation, usesSimulatedResponses } from '../studies/report.ts';
import { buildTaskSessionTable } from '../tasks/session-table.ts';
import { writeReportTask } from '../../reports/worker-tasks.ts';

const SIMULATED_DATA_NOTICE = 'SIMULATED DATA: the pictures were drawn by code, and no person was recorded.';
const SIMULATED_RESPONSES_NOTICE = 'SIMULATED RESPONSES: some or all of the responses were given by no person.';
const OUT_OF_DATE_NOTICE =
  'OUT OF DATE: the project’s images, regions, landmarks, gaze or responses have changed since this study was run.';

const OUT_OF_DATE_SUFFIX = '.out-of-date';

const PROJECT_DIRECTORIES = ['gaze-maps', 'region-masks', HEAT_MAP_DIRECTORY, SCANPATH_DIRECTORY];

/** The optional parts of an export. */
interface ExportOptions {
  /** Whether to write each study's gaze maps and models' maps as arrays. */
  maps?: boolean;
  /** Whether to write the activations of each study's networks. */
  features?: boolean;
  heatMaps?: boolean;
  scanpaths?: boolean;
}

/** Groups `images` as the latest study did. The step keys are then equal, so its cached gaze maps are reused. */
function groupImagesAsInLastStudy(project: Project, images: StoredImage[]): StoredImage[][] {
  const imageLists =
    loadSavedStudies(project)
      .map((savedStudy) => getRecipe(savedStudy).listGazeMapImages?.(savedStudy.manifest))
      .find(Boolean) ?? [];
  const ungrouped = new Map(images.map((image) => [image.id, image]));
  const studyGroups = imageLists.map((imageList) => imageList.flatMap(({ id }) => ungrouped.get(id) ?? []));
  for (const { id } of studyGroups.flat()) ungrouped.delete(id);
  return [...studyGroups, [...ungrouped.values()]].flatMap((group) => chunk(group, IMAGES_PER_STEP));
}

async function exportGazeMaps(
  project: Project,
  outputDirectory: string,
  job: JobContext,
): Promise<{ writtenCount: number; warnings: string[] }> {
  const stepBuilder = new StepBuilder(project, { device: 'auto', fit: 'whole' }, null);
  const imagesWithGaze = loadStoredImages(project).filter((image) => stepBuilder.hasGaze(image));
  const [elongatedImages, images] = partition(imagesWithGaze, isAboveAspectRatioLimit);
  const fileNameByImage = assignFileNames(imagesWithGaze);
  const groups = groupImagesAsInLastStudy(project, images);
  const steps = groups.map((group) => stepBuilder.buildGazeMapsStep(group, getGazeMapSettings(gazeOptions.parse({}))));
  await executeSteps(project, steps, job);
  const pathsWithoutGaze: string[] = [];
  for (const [index, group] of groups.entries()) {
    job.signal.throwIfAborted();
    const gaze = deserialize(await readFile(getCachePath(steps[index].key))) as ImageGaze[];
    await Promise.all(
      group.map(async (image, imageIndex) => {
        const map = getSizedGazeMap(gaze[imageIndex]);
        if (map)
          await writeFile(
            await createOutputPath(outputDirectory, `gaze-maps/${fileNameByImage.get(image) ?? ''}.npy`),
            encodeNpy(map.values, map.height, map.width),
          );
        else pathsWithoutGaze.push(image.path);
      }),
    );
  }
  const warnings = [
    pathsWithoutGaze.length > 0 &&
      `No gaze fell on ${formatCount(pathsWithoutGaze.length, 'image')}, so there is no map for ${formatTruncatedList(pathsWithoutGaze)}.`,
    elongatedImages.length > 0 &&
      `There is no gaze map for ${formatImagePaths(elongatedImages)}, because the limit on a whole image’s aspect ratio is ${MAX_ASPECT_RATIO}:1.`,
  ].filter((warning) => warning !== false);
  return { writtenCount: images.length - pathsWithoutGaze.length, warnings };
}

const EARLIER_METHODS_NOTE =
  'Its results were computed by a method that has since been corrected. The data have not changed. Run it again to update them.';

async function exportStudy(
  project: Project,
  savedStudy: SavedStudyOf,
  outputDirectory: string,
  { outOfDate, hasEarlierMethods }: StudyStatus,
  job: JobContext,
  pseudonymizer: Pseudonymizer,
): Promise<void> {
  const { report, tables, sheets } = buildStudyPresentation(project, savedStudy, outOfDate, pseudonymizer);
  const notices = [
    ...(isSimulatedProject(project)
      ? [SIMULATED_DATA_NOTICE]
      : usesSimulatedResponses(project, savedStudy)
        ? [SIMULATED_RESPONSES_NOTICE]
        : []),
    ...(outOfDate ? [OUT_OF_DATE_NOTICE] : []),
  ];
  if (hasEarlierMethods) report.notes = [EARLIER_METHODS_NOTE, ...report.notes];
  const tablesByPath = tables();
  // The project no longer holds the gaze data that an out-of-date study used.
  if (!outOfDate) Object.assign(tablesByPath, getRecipe(savedStudy).buildInputTables?.(project, savedStudy));

  const serializedReportPath = job.workers.createScratchPath();
  await writeFile(
    serializedReportPath,
    serialize(pseudonymizer.texts({ ...report, figures: [...report.figures, ...(await sheets())] })),
  );
  const reportPromise = job.workers.runTask(
    writeReportTask,
    { serializedPath: serializedReportPath, outputDirectory },
    ({ fraction }) => job.update({ fraction }),
  );
  await awaitAllOrThrow([reportPromise, writeTables(outputDirectory, tablesByPath, pseudonymizer, job.signal)]);
  const comments = [...notices, `Weights: ${savedStudy.weightsDigests.join(', ')}`].map((line) => `# ${line}\n`);
  await writeFile(
    join(outputDirectory, 'study.yaml'),
    comments.join('') + stringify(pseudonymizer.texts(savedStudy.study)),
  );
  await writeFile(
    join(outputDirectory, 'notes.txt'),
    [...notices, ...pseudonymizer.texts(report.notes)].map((line) => `${line}\n`).join(''),
  );
}

/** Returns descriptions of what was written, and warnings. */
async function writeResults(
  project: Project,
  outputDirectory: string,
  options: ExportOptions,
  job: JobContext,
  pseudonymizer: Pseudonymizer,
): Promise<{ exported: string[]; warnings: string[] }> {
  const warnings = describeNamedImages(project, pseudonymizer);
  const { writtenCount, warnings: gazeMapWarnings } = await exportGazeMaps(project, outputDirectory, job);
  warnings.push(...gazeMapWarnings);
  const hasTaskSessions = loadTaskSessionRows(project).some(({ exported }) => !exported);
  await writeTables(
    outputDirectory,
    { ...buildGazeTables(project), ...(hasTaskSessions && { 'sittings.csv': buildTaskSessionTable(project) }) },
    pseudonymizer,
    job.signal,
  );
  const { exportMasks } = await import('./masks.ts');
  await exportMasks(project, join(outputDirectory, 'region-masks'), job.signal, pseudonymizer);
  const descriptions =
    writtenCount > 0 || loadSavedStudies(project).length === 0 ? [formatCount(writtenCount, 'gaze map')] : [];
  if (options.heatMaps) descriptions.push(formatCount(await exportHeatMaps(project, outputDirectory, job), 'heat map'));
  if (options.scanpaths)
    descriptions.push(formatCount(await exportScanpaths(project, outputDirectory, job, pseudonymizer), 'scanpath'));
  for (const savedStudy of loadSavedStudies(project)) {
    const { name } = savedStudy.study;
    const status = await computeStudyStatus(project, savedStudy);
    const { finished, outOfDate } = status;
    if (!finished) warnings.push(`The study "${name}" is not finished, so it was left out. Run it again to resume it.`);
    else if (outOfDate)
      warnings.push(
        `The study "${name}" is out of date, because the data have changed. Its old results are in "${name}.out-of-date". Run it again.`,
      );
    else if (status.hasEarlierMethods) warnings.push(`The study "${name}": ${EARLIER_METHODS_NOTE}`);
    if (!finished) continue;
    job.update({ activity: `Writing "${name}"` });
    // A script that reads the study's usual directory must not find stale results there.
    const studyDirectory = join(outputDirectory, pseudonymizer.texts(name) + (outOfDate ? OUT_OF_DATE_SUFFIX : ''));
    await exportStudy(project, savedStudy, studyDirectory, status, job, pseudonymizer);
    if (options.maps)
      warnings.push(
        ...(await exportStudyMaps(project, savedStudy, { studyDirectory, isOutOfDate: outOfDate }, job, pseudonymizer)),
      );
    if (options.features)
      warnings.push(...(await exportStudyFeatures(project, savedStudy, studyDirectory, job, pseudonymizer)));
    descriptions.push(`the study "${name}"`);
  }
  if (isSimulatedProject(project))
    await writeFile(join(outputDirectory, 'SIMULATED.txt'), `${SIMULATED_DATA_NOTICE}\n`);
  return { exported: descriptions, warnings };
}

export async function exportProject(
  project: Project,
  destination: ExportDestination & ExportOptions,
  job: JobContext,
  pseudonymizer: Pseudonymizer,
): Promise<JobResult> {
  const { directory: outputDirectory } = destination;
  const studyNames = loadSavedStudies(project).map(({ study }) => study.name);
  let pseudonymizedStudyNames: string[] | undefined;
  const foreignStudyNames = new Set<string>();
  const plan: ExportPlan = {
    kind: 'results',
    codes: pseudonymizer.isEnabled ? 'exclusive' : undefined,
    findLayouts: () => findResultLayouts(outputDirectory),
    // A study cannot be removed from a project, so one that this project lacks was exported from another project.
    isStillValid(path) {
      const name = path.split('/')[0].replace(OUT_OF_DATE_SUFFIX, '');
      if (!path.includes('/') || [...PROJECT_DIRECTORIES, ...studyNames].includes(name)) return false;
      pseudonymizedStudyNames ??= createPseudonymizer(project).texts(studyNames);
      if (!pseudonymizedStudyNames.includes(name)) foreignStudyNames.add(name);
      return foreignStudyNames.has(name);
    },
  };
  const result = await writeExport(destination, plan, job, async (stagingDirectory) => {
    const { exported: descriptions, warnings } = await writeResults(
      project,
      stagingDirectory,
      destination,
      job,
      pseudonymizer,
    );
    return {
      summary: `Exported ${new Intl.ListFormat('en-GB').format(descriptions) || 'no study'} to ${outputDirectory}.`,
      warnings,
    };
  });
  if (foreignStudyNames.size > 0)
    result.warnings.push(
      `These studies in ${outputDirectory} are from another project, and were left as they are: ${formatTruncatedList([...foreignStudyNames])}.`,
    );
  return result;
}
