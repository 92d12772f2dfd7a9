// Which part of an image is analysed, and the grid on which its maps are compared.
import { GRID_SIZE } from './grid.ts';
import { getCentralSquare, type Rectangle, type Size } from './placement.ts';

/** `whole` covers the image at its own aspect ratio, and `crop` covers its central square. */
export const IMAGE_FITS = ['whole', 'crop'] as const;
export type ImageFit = (typeof IMAGE_FITS)[number];

/** The part of a step's parameters that selects the fit. It is absent for `crop`, so saved step keys are unchanged. */
export interface FitParameter {
  fit?: 'whole';
}

/** A row-major map of shape [height, width] that covers the analysed region of one image. */
export interface SizedMap extends Size {
  values: Float32Array;
}

/** Both fits are the same for square images, which therefore share their steps. */
export function getFitParameter(fit: ImageFit, images: readonly Size[]): FitParameter {
  return { fit: fit === 'whole' && images.some(({ width, height }) => width !== height) ? fit : undefined };
}

/** Returns the rectangle that networks receive and maps cover, in the image's pixels. */
export function getAnalysedRegion({ width, height }: Size, fit: ImageFit = 'crop'): Rectangle {
  return fit === 'whole' ? { left: 0, top: 0, width, height } : getCentralSquare({ width, height });
}

/** Returns `size` scaled so that its shorter side is `length`, with the longer side rounded to whole pixels. */
export function scaleShorterSide({ width, height }: Size, length: number): Size {
  const shorterSide = Math.min(width, height);
  return { width: Math.round((width * length) / shorterSide), height: Math.round((height * length) / shorterSide) };
}

/** Returns the size of an image's gaze grid, which has `GRID_SIZE` pixels on its shorter side. */
export function getGridSize(image: Size, fit: ImageFit = 'crop'): Size {
  return scaleShorterSide(getAnalysedRegion(image, fit), GRID_SIZE);
}

export function createSquareSize(length: number): Size {
  return { width: length, height: length };
}

export function toSquareMap(values: Float32Array): SizedMap {
  return { values, ...createSquareSize(Math.round(Math.sqrt(values.length))) };
}
