// Exports images with one directory per condition, together with their landmarks and an index table.
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chunk, uniq } from 'es-toolkit';
import type { Rectangle } from '../../geometry/placement.ts';
import type { ConditionExportImage } from '../../manipulations/export-conditions.ts';
import { isInverted, resolveTransforms } from '../../manipulations/resolve-transforms.ts';
import { createBoxLookup } from '../../project/repositories/boxes.ts';
import { loadImageBytes } from '../../project/repositories/image-files.ts';
import type { StoredImage } from '../../project/repositories/images.ts';
import { loadLandmarks } from '../../project/repositories/landmarks.ts';
import type { Project } from '../../project/project.ts';
import { assignFileNames, stripExtension } from '../../stimuli/image-names.ts';
import { awaitAllOrThrow, UserError } from '../../utils/errors.ts';
import { createOutputPath } from '../../utils/files.ts';
import { formatCount } from '../../../shared/format.ts';
import { writeCsv } from '../../io/tables/write-csv.ts';
import { writeExport, type ExportDestination, type ExportPlan } from '../export/export-directory.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { findImageLayouts } from '../export/unrecorded-exports.ts';
import { exportConditionImagesTask } from '../../manipulations/worker-tasks.ts';

interface ImageExportRequest extends ExportDestination {
  /** The selector that the user gave for `images`. */
  selection: string;
  images: StoredImage[];
  conditions: string[];
  boxes: Record<string, Rectangle>;
  seed: number;
}

const IMAGES_PER_TASK = 6;
const MAX_CONCURRENT_TASK_COUNT = 4;

async function writeImages(
  project: Project,
  { directory: outputDirectory, images, conditions, boxes, seed }: ImageExportRequest,
  job: JobContext,
): Promise<void> {
  const names = assignFileNames(images);
  const getBoxes = createBoxLookup(project, boxes);
  const getOutputPath = (image: StoredImage, condition: string): string => `${condition}/${names.get(image) ?? ''}`;
  const plannedImages = images.map((image) => {
    const imageBoxes = getBoxes(image);
    const versions = conditions.map((condition) => {
      const transforms = resolveTransforms(condition, imageBoxes);
      if (transforms) return [`${getOutputPath(image, condition)}.png`, transforms] as const;
      throw new UserError(
        `A box of "${condition}" has no position on ${image.path}. Give the image landmarks, or place the box.`,
      );
    });
    return { image, versions: Object.fromEntries(versions) };
  });
  const { formatTem } = await import('../../stimuli/faces/tem-files.ts');
  let writtenCount = 0;
  const writeBatch = async (batch: typeof plannedImages): Promise<void> => {
    const workerImages: ConditionExportImage[] = [];
    for (const { image, versions } of batch) {
      workerImages.push({
        file: job.workers.createScratchPath(),
        digest: image.digest,
        decoding: image.decoding,
        versions,
      });
      await writeFile(workerImages[workerImages.length - 1].file, loadImageBytes(project, image));
      const landmarks = loadLandmarks(project, image.id);
      for (const [path, transforms] of Object.entries(versions))
        if (landmarks && !isInverted(transforms))
          await writeFile(await createOutputPath(outputDirectory, path.replace(/png$/, 'tem')), formatTem(landmarks));
    }
    await job.workers.runTask(exportConditionImagesTask, { images: workerImages, directory: outputDirectory, seed });
    await Promise.all(workerImages.map(({ file }) => rm(file)));
    job.update({ activity: 'Writing images', fraction: (writtenCount += batch.length) / images.length });
  };
  for (const batches of chunk(chunk(plannedImages, IMAGES_PER_TASK), MAX_CONCURRENT_TASK_COUNT))
    await awaitAllOrThrow(batches.map(writeBatch));
  const columns = uniq(images.flatMap(({ metadata }) => Object.keys(metadata))).filter(
    (column) => column !== 'condition',
  );
  const rows = conditions.flatMap((condition) =>
    images.map((image) => [
      `${getOutputPath(image, condition)}.png`,
      condition,
      image.category,
      ...columns.map((column) => image.metadata[column]),
    ]),
  );
  await writeCsv(join(outputDirectory, 'images.csv'), ['file', 'condition', 'category', ...columns], rows);
}

/** Exporting a selection again keeps the files of its other conditions, except for images that it no longer selects. */
export function exportImages(project: Project, request: ImageExportRequest, job: JobContext): Promise<JobResult> {
  const { directory: outputDirectory, selection, images, conditions } = request;
  const selectedNames = new Set(assignFileNames(images).values());
  const isSelected = (path: string): boolean => selectedNames.has(stripExtension(path.slice(path.indexOf('/') + 1)));
  const plan: ExportPlan = {
    kind: `images ${selection}`,
    isStillValid: (path) => isSelected(path) && !conditions.includes(path.split('/')[0]),
    findLayouts: () => findImageLayouts(outputDirectory, isSelected),
  };
  return writeExport(request, plan, job, async (stagingDirectory) => {
    await writeImages(project, { ...request, directory: stagingDirectory }, job);
    return {
      summary: `Exported ${formatCount(images.length, 'image')} in ${formatCount(conditions.length, 'condition')} to ${outputDirectory}.`,
      warnings: [],
    };
  });
}
