// Resolves and validates each image's smoothing before a gaze map is computed.
import { getGazeGrid, SIGMA_RANGE, type GazeMapSettings } from '../../gaze/maps.ts';
import { GRID_SIZE } from '../../geometry/grid.ts';
import type { Project } from '../../project/project.ts';
import { loadImagePixelsPerDegree } from '../../project/repositories/image-scales.ts';
import type { StoredImage } from '../../project/repositories/images.ts';
import { UserError } from '../../utils/errors.ts';

export interface DegreeOptions {
  gazeSigmaDegrees?: number | null;
  imageDegrees?: number | null;
}

/** Returns whether sigma is converted from degrees with the recordings' viewing geometry. */
export function usesRecordedDegrees({ gazeSigmaDegrees = null, imageDegrees = null }: DegreeOptions): boolean {
  return gazeSigmaDegrees !== null && imageDegrees === null;
}

/** `image` must have gaze in `block`. Throws if its recordings have no viewing geometry. */
export function requirePixelsPerDegree(project: Project, image: StoredImage, block: string | null): number {
  const pixelsPerDegree = loadImagePixelsPerDegree(project, block).get(image.id);
  if (pixelsPerDegree !== undefined) return pixelsPerDegree;
  throw new UserError(
    `Smoothing in degrees ("gazeSigmaDegrees" or "protocol: benchmark") needs "imageDegrees", the visual angle of the images’ shorter side, because a recording of "${image.path}" has no viewing geometry. Alternatively, give sigma in image pixels with "gazeSigmaPixels".`,
  );
}

export function assertSigmaInRange(image: StoredImage & { pixelsPerDegree?: number }, settings: GazeMapSettings): void {
  const { sigma } = getGazeGrid(image, settings);
  if (sigma >= SIGMA_RANGE.min && sigma <= SIGMA_RANGE.max) return;
  const imagePixelsPerGridPixel = Math.min(image.width, image.height) / GRID_SIZE;
  const [actual, min, max] = [sigma, SIGMA_RANGE.min, SIGMA_RANGE.max].map((length) =>
    Number((length * imagePixelsPerGridPixel).toPrecision(3)),
  );
  throw new UserError(
    `The smoothing of "${image.path}" (${image.width} × ${image.height}) has a sigma of ${actual} image pixels, and must be ${min} to ${max} for an image of that size. Change "${settings.sigmaDegrees ? 'gazeSigmaDegrees' : 'gazeSigmaPixels'}".`,
  );
}
