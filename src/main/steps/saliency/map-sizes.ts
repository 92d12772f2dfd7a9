// Locates each image's map in the concatenated maps of a run.
import { range } from 'es-toolkit';
import type { SizedMap } from '../../geometry/fit.ts';
import type { Size } from '../../geometry/placement.ts';
import { concatFloat32 } from '../../utils/arrays.ts';

export interface ConcatenatedMaps {
  /** The images' row-major maps, one after another. Each has a maximum of 1, and an empty map is all zero. */
  maps: Float32Array;
  /** [image, 2]: the height and width of each map. It is absent if all maps are squares of one size. */
  mapSizes?: Int32Array;
}

/** `offset` is the index of the map's first value in `maps`. */
export interface MapLocation extends Size {
  offset: number;
}

export function encodeMapSizes(sizes: readonly Size[]): ConcatenatedMaps['mapSizes'] {
  if (sizes.every(({ width, height }) => width === height && width === sizes[0].width)) return undefined;
  return Int32Array.from(sizes.flatMap(({ width, height }) => [height, width]));
}

/** `valueCount` is the length of `maps`. */
export function locateMaps(valueCount: number, imageCount: number, mapSizes?: Int32Array): MapLocation[] {
  const squareSize = Math.round(Math.sqrt(valueCount / imageCount));
  let nextOffset = 0;
  return range(imageCount).map((imageIndex) => {
    const height = mapSizes?.[2 * imageIndex] ?? squareSize;
    const width = mapSizes?.[2 * imageIndex + 1] ?? squareSize;
    const offset = nextOffset;
    nextOffset += width * height;
    return { offset, width, height };
  });
}

/** Returns a view of each image's map. */
export function splitMaps({ maps, mapSizes }: ConcatenatedMaps, imageCount: number): SizedMap[] {
  return locateMaps(maps.length, imageCount, mapSizes).map(({ offset, width, height }) => ({
    values: maps.subarray(offset, offset + width * height),
    width,
    height,
  }));
}

export function concatenateMaps(maps: readonly SizedMap[]): ConcatenatedMaps {
  return { maps: concatFloat32(maps.map(({ values }) => values)), mapSizes: encodeMapSizes(maps) };
}
