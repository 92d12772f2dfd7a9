// Describes a study's gaze maps from the project's current data: their smoothing, and the gaze that cropping drops.
import { maxBy, sumBy } from 'es-toolkit';
import { formatRange, type GridScale } from '../../../shared/grid-scale.ts';
import { computeDroppedDwell } from '../../gaze/dropped-gaze.ts';
import { getGazeGrid } from '../../gaze/maps.ts';
import type { ImageFit } from '../../geometry/fit.ts';
import { GRID_SIZE } from '../../geometry/grid.ts';
import type { Project } from '../../project/project.ts';
import { getCached } from '../../project/query-cache.ts';
import { loadImagePixelsPerDegree } from '../../project/repositories/image-scales.ts';
import { loadStoredImages, type StoredImage } from '../../project/repositories/images.ts';
import { loadPresentationIds, loadPresentations } from '../../project/repositories/presentations.ts';
import { loadTaskDesigns } from '../../project/repositories/tasks.ts';
import { formatPercent } from '../../reports/apa.ts';
import { getGazeMapSettings, type GazeOptions } from './gaze-options.ts';

/** A study's gaze options, and the images whose gaze it uses. */
export interface GazeUsage {
  options: GazeOptions & { fit: ImageFit };
  images: readonly { id: string }[];
}

/** Omits the images that have no gaze, or have been removed. */
function loadImagesWithGaze(project: Project, { options, images }: GazeUsage): StoredImage[] {
  const ids = new Set(images.map(({ id }) => id));
  const presentations = loadPresentationIds(project, options.gazeBlock);
  return loadStoredImages(project).filter(({ id }) => ids.has(id) && presentations.has(id));
}

/** `imageDegrees` overrides the recordings' viewing geometry. */
export function loadGridScale(
  project: Project,
  image: StoredImage,
  { gazeBlock, imageDegrees }: Pick<GazeOptions, 'gazeBlock' | 'imageDegrees'>,
): GridScale {
  const imagePixels = Math.min(image.width, image.height) / GRID_SIZE;
  if (imageDegrees !== null) return { imagePixels, degrees: imageDegrees / GRID_SIZE };
  const pixelsPerDegree = loadImagePixelsPerDegree(project, gazeBlock).get(image.id);
  return { imagePixels, degrees: pixelsPerDegree ? imagePixels / pixelsPerDegree : null };
}

/** Each image's sigma in three units. `degrees` is null unless it is known for every image. */
interface Smoothing {
  gridPixels: number[];
  imagePixels: number[];
  degrees: number[] | null;
}

function loadSmoothing(project: Project, usage: GazeUsage): Smoothing | null {
  const settings = getGazeMapSettings(usage.options);
  const images = loadImagesWithGaze(project, usage).map((image) => {
    const { imagePixels, degrees } = loadGridScale(project, image, usage.options);
    const { sigma } = getGazeGrid({ ...image, pixelsPerDegree: degrees ? imagePixels / degrees : undefined }, settings);
    return { gridPixels: sigma, imagePixels: sigma * imagePixels, degrees: sigma * (degrees ?? NaN) };
  });
  if (images.length === 0) return null;
  const degrees = images.map((image) => image.degrees);
  return {
    gridPixels: images.map(({ gridPixels }) => gridPixels),
    imagePixels: images.map(({ imagePixels }) => imagePixels),
    degrees: degrees.some(Number.isNaN) ? null : degrees,
  };
}

function formatSmoothing({ degrees, imagePixels }: Smoothing): string {
  return degrees ? formatRange(degrees, '°') : `${formatRange(imagePixels)} image pixels`;
}

/** Returns sigma in degrees if they are known, and otherwise in image pixels. Null if no image has gaze. */
export function describeSmoothing(project: Project, usage: GazeUsage): string | null {
  const smoothing = loadSmoothing(project, usage);
  return smoothing && formatSmoothing(smoothing);
}

/** Returns sigma for the methods text, followed by its length in grid pixels. */
export function describeSmoothingInFull(project: Project, usage: GazeUsage): string {
  const smoothing = loadSmoothing(project, usage);
  if (smoothing) return `${formatSmoothing(smoothing)}, or ${formatRange(smoothing.gridPixels)} grid pixels`;
  const { gazeSigma, gazeSigmaDegrees, gazeSigmaPixels } = usage.options;
  if (gazeSigmaDegrees !== null) return `${gazeSigmaDegrees}°`;
  return gazeSigmaPixels === null ? `${gazeSigma} grid pixels` : `${gazeSigmaPixels} image pixels`;
}

/** The proportion of the dwell time on the images that is outside their central squares. */
interface DroppedGaze {
  overall: number;
  worst: { path: string; proportion: number };
}

/** Returns null if the study crops no image that has gaze. */
function loadDroppedGaze(project: Project, usage: GazeUsage): DroppedGaze | null {
  const { fit, gazeBlock: block } = usage.options;
  if (fit === 'whole') return null;
  const images = loadImagesWithGaze(project, usage);
  if (images.every(({ width, height }) => width === height)) return null;
  const settings = { ...getGazeMapSettings(usage.options), sigma: 0, imageSigma: 0, sigmaDegrees: 0 };
  const dwells = images.map((image) => ({
    path: image.path,
    ...getCached(project, ['dropped dwell', image.id, block, settings], () =>
      computeDroppedDwell(loadPresentations(project, image, { block }), settings),
    ),
  }));
  const worst = maxBy(
    dwells.filter(({ total }) => total > 0).map(({ path, total, dropped }) => ({ path, proportion: dropped / total })),
    ({ proportion }) => proportion,
  );
  return worst
    ? { overall: sumBy(dwells, ({ dropped }) => dropped) / sumBy(dwells, ({ total }) => total), worst }
    : null;
}

/** Returns a sentence for the methods text, or null if the study crops no image that has gaze. */
export function describeDroppedGaze(project: Project, usage: GazeUsage): string | null {
  const dropped = loadDroppedGaze(project, usage);
  return (
    dropped &&
    `Cropping dropped ${formatPercent(dropped.overall)} of the dwell time on the images in that interval, and at most ${formatPercent(dropped.worst.proportion)} of one image’s.`
  );
}

/** Returns a note for each task that shows only the central square of images that the study analyses whole. */
function describeCroppingTasks(project: Project, usage: GazeUsage): string[] {
  if (usage.options.fit === 'crop') return [];
  const rectangles = loadImagesWithGaze(project, usage).filter(({ width, height }) => width !== height);
  return loadTaskDesigns(project)
    .filter(({ square, set }) => square && rectangles.some((image) => image.set === (set ?? image.set)))
    .map(
      ({ name }) =>
        `The task "${name}" shows only the central square of each image, but this study analyses whole images. If the gaze was recorded in that task, use "fit: crop".`,
    );
}

/** A note is given if the largest sigma in degrees exceeds the smallest by this factor. */
const MAX_SIGMA_RATIO = 1.1;

export function buildGazeNotes(project: Project, usage: GazeUsage | undefined): string[] {
  if (!usage) return [];
  const dropped = loadDroppedGaze(project, usage);
  const degrees = loadSmoothing(project, usage)?.degrees?.toSorted((a, b) => a - b);
  return [
    ...describeCroppingTasks(project, usage),
    dropped &&
      dropped.overall > 0 &&
      `Cropping to the central square drops ${formatPercent(dropped.overall)} of the gaze on the images, and ${formatPercent(dropped.worst.proportion)} on the worst image, "${dropped.worst.path}". With "fit: whole", all of it is analysed.`,
    degrees &&
      degrees[degrees.length - 1] > MAX_SIGMA_RATIO * degrees[0] &&
      `The smoothing differs between images, with σ = ${formatRange(degrees, '°')}. "gazeSigmaDegrees" gives every image the same σ.`,
  ].filter((note) => typeof note === 'string');
}
