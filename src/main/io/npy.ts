import { getBytes } from './safetensors.ts';

/** Encodes a row-major float32 array of two or more dimensions in NumPy's format 1.0. */
export function encodeNpy(values: Float32Array, ...shape: [number, number, ...number[]]): Buffer {
  const description = `{'descr': '<f4', 'fortran_order': False, 'shape': (${shape.join(', ')}), }`;
  const header = Buffer.alloc(128, ' ');
  header.write('\x93NUMPY\x01\x00', 'latin1');
  header.writeUInt16LE(header.length - 10, 8);
  header.write(description, 10);
  header.write('\n', header.length - 1);
  return Buffer.concat([header, getBytes(values)]);
}
