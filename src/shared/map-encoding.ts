// The wire format of a displayed map: its width and height as little-endian uint32 values, then one byte per pixel.

const HEADER_BYTES = 8;

/** `intensities` is [height, width], row by row, with values from 0 to 255. */
export interface IntensityMap {
  width: number;
  height: number;
  intensities: Uint8Array;
}

/** `values` is [height, width], from 0 to 1. Returns null for a missing map, or one that is zero everywhere. */
export function quantizeMap(map: { values: Float32Array; width: number; height: number } | null): IntensityMap | null {
  if (!map?.values.some(Boolean)) return null;
  const { values, width, height } = map;
  return { width, height, intensities: new Uint8Array(values.map((value) => Math.round(255 * value))) };
}

/** A null map is encoded as an empty array. */
export function encodeMap(map: IntensityMap | null): Uint8Array {
  if (!map) return new Uint8Array();
  const bytes = new Uint8Array(HEADER_BYTES + map.intensities.length);
  const header = new DataView(bytes.buffer);
  header.setUint32(0, map.width, true);
  header.setUint32(4, map.height, true);
  bytes.set(map.intensities, HEADER_BYTES);
  return bytes;
}

export function decodeMap(bytes: Uint8Array): IntensityMap | null {
  if (bytes.length === 0) return null;
  const header = new DataView(bytes.buffer, bytes.byteOffset, HEADER_BYTES);
  return {
    width: header.getUint32(0, true),
    height: header.getUint32(4, true),
    intensities: bytes.subarray(HEADER_BYTES),
  };
}
