// Compresses a non-negative map. Each value is stored as its difference from a prediction by three of its neighbours.
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import type { SizedMap } from '../geometry/fit.ts';
import { GRID_SIZE } from '../geometry/grid.ts';
import { UserError } from '../utils/errors.ts';
import { LIMITS } from '../utils/limits.ts';

/** A map with at most this many values keeps every bit of float32, as does a map of integers. */
const MAX_EXACT_VALUE_COUNT = 2 ** 17;
/** In a larger map, the rounding step is at most 2 ** -12 of the value and of the map's range. */
const PRECISION_BITS = 12;
const MANTISSA_BITS = 23;
/** The value of the header field `droppedBits` for a map whose codes are the values themselves. */
const INTEGER_CODES = 255;
/** The width and the height as uint32, and `droppedBits` as uint8. */
const HEADER_BYTES = 9;

function chooseDroppedBits({ values, width, height }: SizedMap): number {
  let minimum = Infinity;
  let maximum = 0;
  let hasOnlyIntegers = true;
  for (const value of values) {
    minimum = Math.min(minimum, value);
    maximum = Math.max(maximum, value);
    hasOnlyIntegers &&= Number.isInteger(value);
  }
  if (hasOnlyIntegers && maximum < 2 ** 16) return INTEGER_CODES;
  // An exported map of an elongated image must also be exact, because rounding changes its ranks.
  if (values.length <= MAX_EXACT_VALUE_COUNT || Math.min(width, height) <= GRID_SIZE) return 0;
  const offsetBits = Math.ceil(Math.log2(maximum / (maximum - minimum)) - 0.01);
  return Math.max(0, MANTISSA_BITS - PRECISION_BITS - offsetBits);
}

function predictCode(codes: Int32Array, index: number, x: number, width: number): number {
  if (index < width) return x > 0 ? codes[index - 1] : 0;
  return x > 0 ? codes[index - 1] + codes[index - width] - codes[index - width - 1] : codes[index - width];
}

export function encodeMap({ values, width, height }: SizedMap): Buffer {
  const { length } = values;
  const droppedBits = chooseDroppedBits({ values, width, height });
  const codes =
    droppedBits === INTEGER_CODES
      ? new Int32Array(values)
      : new Int32Array(values.slice().buffer).map((bits) => (bits + ((1 << droppedBits) >> 1)) >> droppedBits);
  // [byte, value]: the high bytes of the zigzag-coded residuals are nearly all zero.
  const planes = Buffer.alloc(4 * length);
  for (let index = 0; index < length; index++) {
    const residual = (codes[index] - predictCode(codes, index, index % width, width)) | 0;
    const zigzag = (residual << 1) ^ (residual >> 31);
    for (let byte = 0; byte < 4; byte++) planes[byte * length + index] = zigzag >>> (8 * byte);
  }
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(width, 0);
  header.writeUInt32LE(height, 4);
  header.writeUInt8(droppedBits, 8);
  return Buffer.concat([header, zstdCompressSync(planes)]);
}

export function decodeMap(bytes: Uint8Array): SizedMap {
  const header = Buffer.from(bytes.subarray(0, HEADER_BYTES));
  const width = header.readUInt32LE(0);
  const height = header.readUInt32LE(4);
  const droppedBits = header.readUInt8(8);
  const length = width * height;
  const maxOutputLength = 4 * Math.min(length, LIMITS.mapValues);
  const planes = zstdDecompressSync(bytes.subarray(HEADER_BYTES), { maxOutputLength });
  if (planes.length !== 4 * length) throw new UserError('An imported map is corrupt. Import the model again.');
  const codes = new Int32Array(length);
  for (let index = 0; index < length; index++) {
    let zigzag = 0;
    for (let byte = 0; byte < 4; byte++) zigzag |= planes[byte * length + index] << (8 * byte);
    codes[index] = ((zigzag >>> 1) ^ -(zigzag & 1)) + predictCode(codes, index, index % width, width);
  }
  if (droppedBits === INTEGER_CODES) return { values: new Float32Array(codes), width, height };
  return { values: new Float32Array(codes.map((code) => code << droppedBits).buffer), width, height };
}
