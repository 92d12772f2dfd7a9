// Reads the raw values of a map from a .npy file or a greyscale image.
import { readFile } from 'node:fs/promises';
import type { Size } from '../../geometry/placement.ts';
import { decodeNpy } from '../../io/read-npy.ts';
import { createTypedView } from '../../io/safetensors.ts';
import { openSamples } from '../../stimuli/decode.ts';
import { createFileError, describeError } from '../../utils/errors.ts';
import { checkFileSize, LIMITS } from '../../utils/limits.ts';

/** `values` is row-major [height, width]. */
export interface RawMap extends Size {
  values: Float64Array;
}

/** The largest difference between the channels of a grey pixel, as a fraction of white. Lossy formats tint grey slightly. */
const MAX_TINT = 0.02;

function assertValueCount(file: string, { width, height }: Size): void {
  if (width * height > LIMITS.mapValues)
    throw createFileError(
      file,
      `the map is ${width} × ${height}, and the limit is ${LIMITS.mapValues / 1e6} million values.`,
    );
}

function decodeArrayMap(file: string, bytes: Buffer): RawMap {
  const array = decodeNpy(file, bytes);
  const { shape, isFortranOrder } = array;
  const axes = shape.length === 2 ? shape : shape.filter((length) => length !== 1);
  if (axes.length !== 2 || axes.includes(0))
    throw createFileError(
      file,
      `the array’s shape is (${shape.join(', ')}), and a map’s is (height, width), with any further axes of length 1.`,
    );
  const [height, width] = axes;
  assertValueCount(file, { width, height });
  const values = new Float64Array(width * height);
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++)
      values[y * width + x] = array.getValue(isFortranOrder ? x * height + y : y * width + x);
  return { values, width, height };
}

async function decodeImageMap(file: string, bytes: Buffer): Promise<RawMap> {
  const throwCorrupt = (error: unknown): never => {
    throw createFileError(file, `the image is corrupt or is not an image (${describeError(error).split('\n')[0]}).`);
  };
  // A colour profile would change the values non-linearly.
  const image = await Promise.try(() => openSamples(bytes, { ignoreIcc: true })).catch(throwCorrupt);
  const metadata = await image.metadata().catch(throwCorrupt);
  assertValueCount(file, metadata);
  if (metadata.depth !== 'uchar' && metadata.depth !== 'ushort')
    throw createFileError(file, 'only 8-bit and 16-bit images can be read as maps. Save this map as .npy.');
  const is16Bit = metadata.depth === 'ushort';
  const { data, info } = await image
    .toColourspace(is16Bit ? 'rgb16' : 'srgb')
    .raw({ depth: metadata.depth })
    .toBuffer({ resolveWithObject: true })
    .catch(throwCorrupt);
  const { width, height, channels } = info;
  const samples = is16Bit ? createTypedView(data, Uint16Array) : data;
  const white = is16Bit ? 65_535 : 255;
  const values = new Float64Array(width * height);
  for (let index = 0; index < values.length; index++) {
    const offset = index * channels;
    const green = samples[offset + 1];
    if (Math.max(Math.abs(samples[offset] - green), Math.abs(samples[offset + 2] - green)) > MAX_TINT * white)
      throw createFileError(
        file,
        'this is a colour image, such as a heat map or an overlay, whose values cannot be recovered. Save the map itself as .npy or as a greyscale image.',
      );
    if (channels === 4 && samples[offset + 3] !== white)
      throw createFileError(file, 'the image has transparent pixels. Save the map as an opaque greyscale image.');
    values[index] = green;
  }
  return { values, width, height };
}

export async function readMapFile(file: string): Promise<RawMap> {
  await checkFileSize(file, LIMITS.imageBytes);
  const bytes = await readFile(file);
  return /\.npy$/i.test(file) ? decodeArrayMap(file, bytes) : decodeImageMap(file, bytes);
}
