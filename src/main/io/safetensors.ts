// The safetensors container: a JSON header, then the arrays' bytes. It holds weights, and every step's output.
import { closeSync, fstatSync, openSync, read, readSync } from 'node:fs';
import { promisify } from 'node:util';

export interface StoredArray {
  dtype: string;
  shape: number[];
  bytes: Uint8Array;
}

/** The byte range of an array in a file. */
export interface ArrayLocation extends Omit<StoredArray, 'bytes'> {
  start: number;
  length: number;
}

export interface Safetensors<ArrayType = StoredArray> {
  arrays: Map<string, ArrayType>;
  metadata: Record<string, string>;
}

interface HeaderEntry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

export function getBytes(array: ArrayBufferView): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

interface TypedArrayClass<Typed> {
  new (buffer: ArrayBufferLike, offset: number, length: number): Typed;
  BYTES_PER_ELEMENT: number;
}

/** Returns `bytes` as a typed array. Typed arrays must be aligned, so unaligned bytes are copied. */
export function createTypedView<Typed>(bytes: Uint8Array, type: TypedArrayClass<Typed>): Typed {
  const aligned = bytes.byteOffset % type.BYTES_PER_ELEMENT === 0 ? bytes : new Uint8Array(bytes);
  return new type(aligned.buffer, aligned.byteOffset, aligned.byteLength / type.BYTES_PER_ELEMENT);
}

/** Returns the file as parts to write in sequence. Concatenating a network's weights would double their memory. */
export function encodeSafetensorsParts({ arrays, metadata }: Safetensors): Uint8Array[] {
  // Widest elements first keeps every array aligned, since the format allows no padding between them.
  const getBitWidth = ({ dtype }: StoredArray): number => Number(dtype.replace(/\D/g, ''));
  const ordered = [...arrays].sort(([, a], [, b]) => getBitWidth(b) - getBitWidth(a));
  let end = 0;
  const entries = ordered.map(([name, { dtype, shape, bytes }]): [string, HeaderEntry] => {
    end += bytes.length;
    return [name, { dtype, shape, data_offsets: [end - bytes.length, end] }];
  });
  const json = JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) });
  const header = Buffer.alloc(8 + Math.ceil(Buffer.byteLength(json) / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  header.write(json, 8);
  return [header, ...ordered.map(([, array]) => array.bytes)];
}

/** The limit of the format's reference library. */
const MAX_HEADER_BYTES = 100e6;

/** Returns null if the file is not in the safetensors format. */
function readHeader(
  fileSize: number,
  readBytes: (start: number, length: number) => Buffer,
  maxHeaderBytes = MAX_HEADER_BYTES,
): Safetensors<ArrayLocation> | null {
  const prefix = readBytes(0, Math.min(fileSize, 9));
  if (prefix.toString('latin1', 8) !== '{' || prefix.readBigUInt64LE() > Math.min(fileSize - 8, maxHeaderBytes))
    return null;
  const length = Number(prefix.readBigUInt64LE());
  const { __metadata__: metadata, ...entries } = JSON.parse(readBytes(8, length).toString()) as Record<string, unknown>;
  const arrays = new Map<string, ArrayLocation>();
  for (const [name, { dtype, shape, data_offsets }] of Object.entries(entries as Record<string, HeaderEntry>)) {
    const [from, to] = data_offsets;
    if (!(from >= 0 && to >= from && 8 + length + to <= fileSize)) throw new Error('it is truncated');
    arrays.set(name, { dtype, shape, start: 8 + length + from, length: to - from });
  }
  return { arrays, metadata: (metadata ?? {}) as Record<string, string> };
}

export function decodeSafetensors(file: Buffer, maxHeaderBytes: number): Safetensors {
  const readBytes = (start: number, length: number): Buffer => file.subarray(start, start + length);
  const header = readHeader(file.length, readBytes, maxHeaderBytes);
  if (!header) throw new Error('it has no safetensors header');
  const arrays = [...header.arrays].map(
    ([name, { dtype, shape, start, length }]) => [name, { dtype, shape, bytes: readBytes(start, length) }] as const,
  );
  return { arrays: new Map(arrays), metadata: header.metadata };
}

function accessOpenFile<Result>(path: string, callback: (descriptor: number) => Result): Result {
  const descriptor = openSync(path, 'r');
  try {
    return callback(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function readExactBytes(descriptor: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(length);
  if (readSync(descriptor, bytes, 0, length, start) < length) throw new Error('it is truncated');
  return bytes;
}

/** Reads only the header. Returns null if the file is not in the safetensors format. */
export function openSafetensors(path: string): Safetensors<ArrayLocation> | null {
  return accessOpenFile(path, (descriptor) =>
    readHeader(fstatSync(descriptor).size, (start, length) => readExactBytes(descriptor, start, length)),
  );
}

export function readByteRange(path: string, { start, length }: Pick<ArrayLocation, 'start' | 'length'>): Buffer {
  return accessOpenFile(path, (descriptor) => readExactBytes(descriptor, start, length));
}

export function readByteRanges(path: string, locations: ArrayLocation[]): Buffer[] {
  return accessOpenFile(path, (descriptor) =>
    locations.map(({ start, length }) => readExactBytes(descriptor, start, length)),
  );
}

/** The read starts before this returns, so it proceeds while the caller's thread is busy. */
export async function prefetchByteRange(
  path: string,
  { start, length }: Pick<ArrayLocation, 'start' | 'length'>,
): Promise<Buffer> {
  const descriptor = openSync(path, 'r');
  try {
    const { bytesRead, buffer } = await promisify(read)(descriptor, Buffer.allocUnsafeSlow(length), 0, length, start);
    if (bytesRead < length) throw new Error(`${path} is truncated: expected ${length} bytes, read ${bytesRead}.`);
    return buffer;
  } finally {
    closeSync(descriptor);
  }
}
