// Reads numeric arrays in NumPy's .npy formats 1.0 to 3.0. It never unpickles anything.
import { createFileError } from '../utils/errors.ts';

export interface NpyArray {
  shape: number[];
  /** Whether the first axis varies fastest. */
  isFortranOrder: boolean;
  /** Returns the value at `index` in the file's order. */
  getValue(index: number): number;
}

type ValueReader = (data: DataView, offset: number, isLittleEndian: boolean) => number;

/** By NumPy's type code, whose digit is the size in bytes. */
const VALUE_READERS: Partial<Record<string, ValueReader>> = {
  b1: (data, offset) => data.getUint8(offset),
  u1: (data, offset) => data.getUint8(offset),
  i1: (data, offset) => data.getInt8(offset),
  u2: (data, offset, isLittleEndian) => data.getUint16(offset, isLittleEndian),
  i2: (data, offset, isLittleEndian) => data.getInt16(offset, isLittleEndian),
  u4: (data, offset, isLittleEndian) => data.getUint32(offset, isLittleEndian),
  i4: (data, offset, isLittleEndian) => data.getInt32(offset, isLittleEndian),
  u8: (data, offset, isLittleEndian) => Number(data.getBigUint64(offset, isLittleEndian)),
  i8: (data, offset, isLittleEndian) => Number(data.getBigInt64(offset, isLittleEndian)),
  f2: (data, offset, isLittleEndian) => data.getFloat16(offset, isLittleEndian),
  f4: (data, offset, isLittleEndian) => data.getFloat32(offset, isLittleEndian),
  f8: (data, offset, isLittleEndian) => data.getFloat64(offset, isLittleEndian),
};

const MAX_HEADER_BYTES = 10_000;

export function decodeNpy(file: string, bytes: Buffer): NpyArray {
  if (bytes.toString('latin1', 0, 2) === 'PK')
    throw createFileError(file, 'this is an archive from numpy.savez or torch.save. Save each map with numpy.save.');
  if (bytes.length < 12 || bytes.toString('latin1', 0, 6) !== '\x93NUMPY')
    throw createFileError(file, 'this is not a NumPy .npy file.');
  const headerStart = bytes[6] === 1 ? 10 : 12;
  const dataStart = headerStart + bytes.readUIntLE(8, headerStart - 8);
  const header = bytes.toString('latin1', headerStart, Math.min(dataStart, MAX_HEADER_BYTES));
  const dtype = /['"]descr['"]\s*:\s*(?:['"]([^'"]*)|\[)/.exec(header);
  const order = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(header)?.[1];
  const shapeText = /['"]shape['"]\s*:\s*\(([\dL,\s]*)\)/.exec(header)?.[1];
  if (!dtype || !order || shapeText === undefined) throw createFileError(file, 'the .npy header is corrupt.');
  const [, byteOrder, typeCode = ''] = /^([<>|=]?)([biuf]\d)$/.exec(dtype.at(1) ?? '') ?? [];
  const readValue = VALUE_READERS[typeCode];
  if (!readValue)
    throw createFileError(
      file,
      `the dtype is ${dtype.at(1) ?? 'structured'}, and it must be a boolean, integer or floating-point type of at most 64 bits. Save array.astype("float32").`,
    );
  const shape = (shapeText.match(/\d+/g) ?? []).map(Number);
  const valueBytes = Number(typeCode[1]);
  const dataBytes = shape.reduce((product, length) => product * length, valueBytes);
  if (!(dataStart + dataBytes <= bytes.length))
    throw createFileError(file, `the file is truncated: its shape (${shape.join(', ')}) needs more data.`);
  if (dataStart + dataBytes < bytes.length)
    throw createFileError(file, 'the file has data after its first array. Save one array in each file.');
  const data = new DataView(bytes.buffer, bytes.byteOffset + dataStart, dataBytes);
  const isLittleEndian = byteOrder !== '>';
  return {
    shape,
    isFortranOrder: order === 'True',
    getValue: (index) => readValue(data, index * valueBytes, isLittleEndian),
  };
}
