import type { SizedMap } from './fit.ts';
import type { Size } from './placement.ts';

/** One output pixel, as an interpolation between the input pixels at the indices `low` and `high`. */
export interface BilinearTap {
  low: number;
  high: number;
  highWeight: number;
}

/**
 * Pixel centres are aligned, as in PyTorch's `align_corners=False` and in OpenCV. The output covers `span`, which is in
 * input pixels.
 */
export function computeBilinearTaps(
  inputSize: number,
  outputSize: number,
  span = { start: 0, length: inputSize },
): BilinearTap[] {
  return Array.from({ length: outputSize }, (_, pixelIndex) => {
    const position = Math.max(0, span.start + ((pixelIndex + 0.5) * span.length) / outputSize - 0.5);
    const low = Math.floor(position);
    return { low, high: Math.min(low + 1, inputSize - 1), highWeight: position - low };
  });
}

/** Returns a row-major map of shape [height, width]. */
export function resizeBilinear(map: SizedMap, { width, height }: Size): Float32Array {
  return resampleBilinear(map, computeBilinearTaps(map.width, width), computeBilinearTaps(map.height, height));
}

/** Returns a row-major map with one column for each of `xTaps` and one row for each of `yTaps`. */
export function resampleBilinear(map: SizedMap, xTaps: BilinearTap[], yTaps: BilinearTap[]): Float32Array {
  const { values, width: inputWidth } = map;
  const width = xTaps.length;
  const height = yTaps.length;
  const resized = new Float32Array(width * height);
  const interpolatedRow = new Float64Array(inputWidth);
  for (let y = 0; y < height; y++) {
    const row = yTaps[y];
    for (let x = 0; x < inputWidth; x++) {
      const upper = values[row.low * inputWidth + x];
      interpolatedRow[x] = upper + row.highWeight * (values[row.high * inputWidth + x] - upper);
    }
    for (let x = 0; x < width; x++) {
      const { low, high, highWeight } = xTaps[x];
      resized[y * width + x] = interpolatedRow[low] + highWeight * (interpolatedRow[high] - interpolatedRow[low]);
    }
  }
  return resized;
}

/** Resamples each row from `inputLength` to `outputLength` and transposes, so that two calls resample both axes. */
function shrinkRowsAndTranspose(values: Float32Array, inputLength: number, outputLength: number): Float32Array {
  const rowCount = values.length / inputLength;
  const scale = inputLength / outputLength;
  const result = new Float32Array(outputLength * rowCount);
  for (let pixelIndex = 0; pixelIndex < outputLength; pixelIndex++) {
    const start = pixelIndex * scale;
    const end = (pixelIndex + 1) * scale;
    for (let x = Math.floor(start); x < Math.min(inputLength, end); x++) {
      const weight = (Math.min(end, x + 1) - Math.max(start, x)) / scale;
      for (let row = 0; row < rowCount; row++)
        result[pixelIndex * rowCount + row] += weight * values[row * inputLength + x];
    }
  }
  return result;
}

/** Each output pixel is the mean of the input area that it covers. */
export function shrinkByArea(map: SizedMap, { width, height }: Size): Float32Array {
  if (hasSameSize(map, { width, height })) return map.values;
  return shrinkRowsAndTranspose(shrinkRowsAndTranspose(map.values, map.width, width), map.height, height);
}

export function hasSameSize(first: Size, second: Size): boolean {
  return first.width === second.width && first.height === second.height;
}

/** Shrinks an axis by area and enlarges it bilinearly. If the size is unchanged, returns `map.values` itself. */
export function resizeMap(map: SizedMap, size: Size): Float32Array {
  const shrunkSize = { width: Math.min(map.width, size.width), height: Math.min(map.height, size.height) };
  const values = shrinkByArea(map, shrunkSize);
  return hasSameSize(shrunkSize, size) ? values : resizeBilinear({ values, ...shrunkSize }, size);
}
