// Morphs, averages or prepares faces of the project, and stores the results as a new set.
import { writeFile } from 'node:fs/promises';
import { range, uniq } from 'es-toolkit';
import { loadImageBytes } from '../../project/repositories/image-files.ts';
import { linkPendingData } from '../../project/repositories/image-links.ts';
import { saveImages, loadStoredImages, formatImagePaths, type StoredImage } from '../../project/repositories/images.ts';
import { loadLandmarks } from '../../project/repositories/landmarks.ts';
import { loadProvenance, saveProvenance } from '../../project/repositories/provenance.ts';
import type { Project } from '../../project/project.ts';
import { loadMasks, loadMaskBytes } from '../../project/repositories/regions.ts';
import { sum } from '../../statistics/descriptive.ts';
import { assertPupils, isSupportedTemplate } from '../../stimuli/faces/landmarks.ts';
import type { SourceFace } from '../../stimuli/faces/make.ts';
import type { FaceGenerationSettings } from '../../stimuli/faces/settings.ts';
import { assignFileNames } from '../../stimuli/image-names.ts';
import type { ImageLabels } from '../../stimuli/metadata.ts';
import { UserError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { formatCount } from '../../../shared/format.ts';
import { storeFilesAndAddRows } from '../import/stimuli.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { makeFacesTask } from '../../stimuli/worker-tasks.ts';

export const INNER_FACE_REGION = 'inner face';

export function validateGenerationSettings(
  project: Project,
  groups: StoredImage[][],
  settings: FaceGenerationSettings,
): void {
  const { kind, align, mask, match, within } = settings;
  const images = groups.flat();
  const landmarkCounts = images.map(({ id }) => loadLandmarks(project, id)?.points.length ?? 0);
  const imagesWithoutLandmarks = images.filter((_, index) => landmarkCounts[index] === 0);
  if (imagesWithoutLandmarks.length > 0 && (kind !== 'prepare' || align || mask !== 'none'))
    throw new UserError(
      `${formatCount(imagesWithoutLandmarks.length, 'image has', 'images have')} no landmarks: ${formatImagePaths(imagesWithoutLandmarks)}. Import .tem files, copy another image’s, or place them in the window.`,
    );
  if (align || mask !== 'none')
    for (const { id, path } of images) assertPupils(path, loadLandmarks(project, id)?.points ?? []);
  const mismatchIndex = landmarkCounts.findIndex((count) => count !== landmarkCounts[0]);
  if (kind !== 'prepare' && mismatchIndex >= 0)
    throw new UserError(
      `${images[0].path} has ${landmarkCounts[0]} landmarks and ${images[mismatchIndex].path} ${landmarkCounts[mismatchIndex]}. Faces that are mixed need the same template.`,
    );
  const differentlySizedImage = images.find(
    ({ width, height }) => width !== images[0].width || height !== images[0].height,
  );
  if (
    differentlySizedImage &&
    !align &&
    (kind !== 'prepare' || match.includes('spectrum') || match.includes('frequencies'))
  )
    throw new UserError(`${images[0].path} and ${differentlySizedImage.path} differ in size, so they must be aligned.`);
  if (within !== null && (kind !== 'prepare' || align || mask !== 'none'))
    throw new UserError('Images can be matched within a region only as they are: unaligned, and with no other mask.');
  const imagesWithoutRegion = images.filter(({ regions }) => within !== null && !regions.includes(within));
  if (imagesWithoutRegion.length > 0)
    throw new UserError(`There is no region "${within ?? ''}" in ${formatImagePaths(imagesWithoutRegion)}.`);
  const sizes = kind === 'morph' ? range(settings.levels).map(() => images[0]) : groups.map(([first]) => first);
  if (
    sum(sizes.map((size) => (align ? settings : size)).map(({ width, height }) => width * height)) >
    LIMITS.generatedPixels
  )
    throw new UserError(
      `That would make more than ${LIMITS.generatedPixels / 1e6} megapixels at once, which is the limit.`,
    );
}

/** Returns the labels that are equal in all of `images`. A generated image inherits these from its sources. */
function getSharedLabels(images: StoredImage[]): ImageLabels {
  const [{ category, split, metadata }] = images;
  const sharedEntries = Object.entries(metadata).filter(([column, value]) =>
    images.every((image) => image.metadata[column] === value),
  );
  return {
    category: images.every((image) => image.category === category) ? category : null,
    split: images.every((image) => image.split === split) ? split : null,
    metadata: Object.fromEntries(sharedEntries.filter(([column]) => column !== 'template')),
  };
}

interface PlannedImage {
  path: string;
  labels: ImageLabels;
  sourceImages: StoredImage[];
}

/** Returns the path, labels and sources of each image to generate. A morph level is the second face's percentage. */
function planImages(groups: StoredImage[][], { kind, levels }: FaceGenerationSettings, set: string): PlannedImage[] {
  if (kind !== 'morph') {
    const names = assignFileNames(groups.map(([first]) => first));
    const getOutputPath = ([first]: StoredImage[]): string =>
      `${kind === 'average' ? set : (names.get(first) ?? '')}.png`;
    return groups.map((sourceImages) => ({
      path: getOutputPath(sourceImages),
      labels: getSharedLabels(sourceImages),
      sourceImages,
    }));
  }
  const { continuum: _, ...metadata } = getSharedLabels(groups.flat()).metadata;
  return range(levels).map((levelIndex) => {
    const level = Number(((100 * levelIndex) / (levels - 1)).toFixed(3));
    const endpointGroup = levelIndex === 0 ? groups[0] : levelIndex === levels - 1 ? groups[1] : null;
    return {
      path: `${set}_${String(level).replace(/^\d+/, (integerPart) => integerPart.padStart(3, '0'))}.png`,
      labels: {
        category: endpointGroup && getSharedLabels(endpointGroup).category,
        split: null,
        metadata: { ...metadata, level: String(level) },
      },
      sourceImages: groups.flat(),
    };
  });
}

export async function writeSourceImages(
  project: Project,
  groups: StoredImage[][],
  within: string | null,
  { workers, signal }: Pick<JobContext, 'workers' | 'signal'>,
): Promise<SourceFace[][]> {
  const writeScratchFile = async (bytes: Uint8Array, file = workers.createScratchPath()): Promise<string> => {
    signal.throwIfAborted();
    await writeFile(file, bytes);
    return file;
  };
  const originals = groups.map((): SourceFace[] => []);
  for (const [index, group] of groups.entries()) {
    for (const image of group) {
      const { id, path, width, height } = image;
      const mask = loadMasks(project, id).find(({ name }) => name === within);
      originals[index].push({
        path,
        width,
        height,
        points: loadLandmarks(project, id)?.points ?? [],
        file: await writeScratchFile(loadImageBytes(project, image)),
        decoding: image.decoding,
        region: mask && (await writeScratchFile(loadMaskBytes(project, mask))),
      });
    }
  }
  return originals;
}

function buildWarnings(
  project: Project,
  images: StoredImage[],
  { mask }: FaceGenerationSettings,
  spread: number,
): string[] {
  const imagesWithLandmarks = images.flatMap((image) => {
    const landmarks = loadLandmarks(project, image.id);
    return landmarks ? [{ ...image, ...landmarks }] : [];
  });
  const copies = imagesWithLandmarks.filter(({ isCopy }) => isCopy);
  return [
    copies.length > 0 &&
      `The landmarks of ${formatImagePaths(copies)} are an unadjusted copy. Features that they miss will show double in a mix.`,
    mask !== 'none' &&
      imagesWithLandmarks.some(({ points }) => !isSupportedTemplate(points)) &&
      'The template is not one that Likeness knows, so the mask was placed by the pupils alone.',
    spread > 0.5 &&
      `The images still differ by up to ${spread.toFixed(1)} grey levels: one is too flat, or too near black or white, to be matched.`,
  ].filter((warning) => warning !== false);
}

export async function generateFaces(
  project: Project,
  groups: StoredImage[][],
  settings: FaceGenerationSettings,
  set: string,
  job: JobContext,
): Promise<JobResult> {
  if (loadStoredImages(project).some((image) => image.set.toLowerCase() === set.toLowerCase()))
    throw new UserError(`The project has a set "${set}" already. Choose another name, or remove that set first.`);
  validateGenerationSettings(project, groups, settings);
  job.update({ activity: 'Making images' });
  const request = {
    groups: await writeSourceImages(project, groups, settings.within, job),
    making: settings,
    directory: job.workers.createScratchPath(),
  };
  const { faces, spread } = await job.workers.runTask(makeFacesTask, request, ({ fraction }) =>
    job.update({ fraction: 0.8 * fraction }),
  );
  const plannedImages = planImages(groups, settings, set);
  const generatedImages = faces.map((face, index) => ({ ...face, ...plannedImages[index], directoryCategory: null }));
  const regionName = settings.within ?? INNER_FACE_REGION;
  const regions = generatedImages.flatMap(({ mask, path }) =>
    mask ? [{ ...mask, image: path, name: regionName, rater: '' }] : [],
  );
  const landmarks = generatedImages.flatMap(({ points, path, sourceImages }) =>
    points.length > 0 ? [{ image: path, points, lines: loadLandmarks(project, sourceImages[0].id)?.lines ?? [] }] : [],
  );
  const sourceCounts = settings.kind === 'prepare' ? [1] : groups.map(({ length }) => length);
  const linkWarnings = await storeFilesAndAddRows(project, [...generatedImages, ...regions], job, () => {
    saveImages(project, set, { images: generatedImages, regions, landmarks, warnings: [] });
    const imageIdByPath = new Map(
      loadStoredImages(project).flatMap((image) => (image.set === set ? [[image.path, image.id]] : [])),
    );
    for (const { path, sourceImages } of generatedImages) {
      const sources = uniq(
        sourceImages.flatMap(({ id, digest }) => [digest, ...(loadProvenance(project, id)?.sources ?? [])]),
      );
      saveProvenance(project, imageIdByPath.get(path) ?? '', {
        sources,
        making: { ...settings, counts: sourceCounts },
      });
    }
    return linkPendingData(project, loadStoredImages(project, set));
  });
  const isMatched = settings.match.length > 0 && generatedImages.length > 1;
  const matchText = `; their means differ by at most ${spread[0].toFixed(2)} grey levels, and their SDs by ${spread[1].toFixed(2)}`;
  return {
    summary: `Made ${formatCount(generatedImages.length, 'image')} in the set "${set}"${isMatched ? matchText : ''}.`,
    warnings: [
      ...buildWarnings(project, groups.flat(), settings, isMatched ? Math.max(...spread) : 0),
      ...linkWarnings,
    ],
  };
}
