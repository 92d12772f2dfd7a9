// Converts RGB bytes to a network's input.
import { tf, type Tensor } from './tensorflow.ts';

/** Bytes become (byte - mean) / sd, channel by channel, in the network's own channel order. */
export interface InputNormalisation {
  order: 'RGB' | 'BGR';
  mean: number[];
  sd: number[];
}

let staging = new Uint8Array();

/**
 * Concatenates images of one size. The next call overwrites the result, which avoids page faults.
 * The length of its buffer is a multiple of 4 bytes.
 */
export function packPixels(images: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const length = images.length * images[0].length;
  if (staging.length < length) staging = new Uint8Array(4 * Math.ceil(length / 4));
  for (const [index, pixels] of images.entries()) staging.set(pixels, index * pixels.length);
  return staging.subarray(0, length);
}

/** `imageShape` is [height, width, 3]. */
export function normalizeOnHost(
  images: readonly Uint8Array[],
  imageShape: number[],
  { order, mean, sd }: InputNormalisation,
): Tensor {
  const values = new Float32Array(images.length * images[0].length);
  const [firstTable, secondTable, thirdTable] = mean.map((centre, channel) =>
    Float32Array.from({ length: 256 }, (_, byte) => (byte - centre) / sd[channel]),
  );
  const swap = order === 'BGR' ? 2 : 0;
  images.forEach((pixels, imageIndex) => {
    for (
      let sourceIndex = 0, targetIndex = imageIndex * pixels.length;
      sourceIndex < pixels.length;
      sourceIndex += 3, targetIndex += 3
    ) {
      values[targetIndex] = firstTable[pixels[sourceIndex + swap]];
      values[targetIndex + 1] = secondTable[pixels[sourceIndex + 1]];
      values[targetIndex + 2] = thirdTable[pixels[sourceIndex + 2 - swap]];
    }
  });
  return tf.tensor(values, [images.length, ...imageShape]);
}
