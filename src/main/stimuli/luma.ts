// Luma as in MATLAB, OpenCV and SHINE: the ITU-R BT.601 weights on the stored values, with no gamma correction.
const RED_WEIGHT = 0.299;
const GREEN_WEIGHT = 0.587;
const BLUE_WEIGHT = 0.114;

export const computePixelLuma = (pixels: Uint8Array, pixelIndex: number): number =>
  RED_WEIGHT * pixels[3 * pixelIndex] +
  GREEN_WEIGHT * pixels[3 * pixelIndex + 1] +
  BLUE_WEIGHT * pixels[3 * pixelIndex + 2];

export function computeLuma(pixels: Uint8Array, pixelIndices: Int32Array): Float32Array {
  const luma = new Float32Array(pixelIndices.length);
  for (let index = 0; index < pixelIndices.length; index++) luma[index] = computePixelLuma(pixels, pixelIndices[index]);
  return luma;
}

export const clampToByte = (level: number): number => Math.max(0, Math.min(255, level));

/**
 * Sets the luma of the pixels at `pixelIndices` in place. Chroma is kept, and is reduced only where a channel would
 * leave 0 to 255. The rounding error is diffused to the next pixel, so that a shift of under one level still moves the
 * mean.
 */
export function setLuma(pixels: Uint8Array, pixelIndices: Int32Array, luma: Float32Array): void {
  let roundingError = 0;
  for (let index = 0; index < pixelIndices.length; index++) {
    const offset = 3 * pixelIndices[index];
    const currentLuma = computePixelLuma(pixels, pixelIndices[index]);
    const targetLuma = clampToByte(clampToByte(luma[index]) + roundingError);
    const maxExcess = Math.max(pixels[offset], pixels[offset + 1], pixels[offset + 2]) - currentLuma;
    const maxDeficit = currentLuma - Math.min(pixels[offset], pixels[offset + 1], pixels[offset + 2]);
    const chromaScale = maxExcess < 1e-6 ? 1 : Math.min(1, (255 - targetLuma) / maxExcess, targetLuma / maxDeficit);
    for (let byteIndex = offset; byteIndex < offset + 3; byteIndex++)
      pixels[byteIndex] = targetLuma + chromaScale * (pixels[byteIndex] - currentLuma) + 0.5;
    roundingError = targetLuma - computePixelLuma(pixels, pixelIndices[index]);
  }
}
