import { getAnalysedRegion, scaleShorterSide, type FitParameter, type SizedMap } from '../../geometry/fit.ts';
import { GRID_SIZE } from '../../geometry/grid.ts';
import type { Size } from '../../geometry/placement.ts';
import { resizeBilinear, shrinkByArea } from '../../geometry/resize.ts';
import { decodeMap } from '../../io/map-codec.ts';
import { argmax } from '../../statistics/descriptive.ts';

/** An imported map as the project stores it, and the size of the image that it covers. */
export interface EncodedMap {
  bytes: Uint8Array;
  image: Size;
}

export interface ImportedMapSettings extends FitParameter {
  /** A map with more detail is averaged down to the analysed region at this shorter side. By default it keeps its resolution. */
  maxShorterSide?: number;
}

function shrinkToFit(map: SizedMap, maxSize: Size): SizedMap {
  const size = { width: Math.min(map.width, maxSize.width), height: Math.min(map.height, maxSize.height) };
  return { ...size, values: shrinkByArea(map, size) };
}

/** The cells of a coarse map do not align with the central square, so such a map is enlarged first. */
function cropToCentralSquare(map: SizedMap, image: Size): SizedMap {
  const size = scaleShorterSide(image, Math.max(GRID_SIZE, Math.min(map.width, map.height)));
  const enlarged = resizeBilinear(shrinkToFit(map, size), size);
  const { left, top, width, height } = getAnalysedRegion(size, 'crop');
  const values = new Float32Array(width * height);
  for (let y = 0; y < height; y++) {
    const start = (top + y) * size.width + left;
    values.set(enlarged.subarray(start, start + width), y * width);
  }
  return { values, width, height };
}

/** Returns the map of the image's analysed region, with a maximum of 1 unless it is all zero. */
export function decodeImportedMap(
  { bytes, image }: EncodedMap,
  { fit, maxShorterSide }: ImportedMapSettings,
): SizedMap {
  let map = decodeMap(bytes);
  if (!fit && image.width !== image.height) map = cropToCentralSquare(map, image);
  if (maxShorterSide) map = shrinkToFit(map, scaleShorterSide(getAnalysedRegion(image, fit), maxShorterSide));
  const maximum = map.values[argmax(map.values)] || 1;
  return { ...map, values: map.values.map((value) => value / maximum) };
}
