import { createGaussianBlur } from '../geometry/filters.ts';
import type { RgbImage } from './decode.ts';
import { computePixelLuma } from './luma.ts';

/**
 * Returns the Sobel gradient magnitude of an image's luma, smoothed like a gaze map, as a baseline for gaze that
 * follows contours. `sigma` is in pixels, and the result is [height, width].
 */
export function computeEdgeMap({ pixels, width, height }: RgbImage, sigma: number): Float32Array {
  const luma = new Float32Array(width * height);
  const edges = new Float32Array(width * height);
  for (let pixelIndex = 0; pixelIndex < luma.length; pixelIndex++)
    luma[pixelIndex] = computePixelLuma(pixels, pixelIndex);
  const computeGradient = (pixelIndex: number, stride: number, crossStride: number): number =>
    luma[pixelIndex + stride - crossStride] +
    2 * luma[pixelIndex + stride] +
    luma[pixelIndex + stride + crossStride] -
    (luma[pixelIndex - stride - crossStride] + 2 * luma[pixelIndex - stride] + luma[pixelIndex - stride + crossStride]);
  for (let y = 1; y < height - 1; y++) {
    for (let pixelIndex = y * width + 1; pixelIndex < (y + 1) * width - 1; pixelIndex++)
      edges[pixelIndex] = Math.sqrt(
        computeGradient(pixelIndex, 1, width) ** 2 + computeGradient(pixelIndex, width, 1) ** 2,
      );
  }
  return createGaussianBlur({ width, height }, { sigma, window: 2 * Math.ceil(3 * sigma) + 1 })(edges);
}
