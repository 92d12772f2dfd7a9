import { COLOUR_MAPS, type ColourScale } from '../../../shared/figures/colour-maps.ts';
import type { IntensityMap } from '../../../shared/map-encoding.ts';

export interface MapLayer {
  kind: ColourScale['kind'];
  width: number;
  height: number;
  /** [height, width] values, row by row: from 0 to 1 for a map, and from −1 to 1 for a difference. */
  values: Float32Array;
  bitmap: ImageBitmap;
}

/** Applies a colour map to `map`, or to `map` minus a `subtrahend` of the same size. Returns null if either is null. */
export function buildMapLayer(map: IntensityMap | null, subtrahend?: IntensityMap | null): MapLayer | null {
  if (map === null || subtrahend === null) return null;
  const { width, height, intensities } = map;
  if (subtrahend && (subtrahend.width !== width || subtrahend.height !== height))
    throw new Error(
      `Cannot subtract a ${subtrahend.width} × ${subtrahend.height} map from a ${width} × ${height} map.`,
    );
  const kind = subtrahend ? 'difference' : 'map';
  const { colours } = COLOUR_MAPS[kind];
  const values = new Float32Array(intensities.length);
  const pixels = new ImageData(width, height);
  for (let index = 0, offset = 0; index < values.length; index++) {
    values[index] = (intensities[index] - (subtrahend?.intensities[index] ?? 0)) / 255;
    const { r, g, b } = colours[subtrahend ? Math.floor(128 + 127.5 * values[index]) : intensities[index]];
    pixels.data[offset++] = r;
    pixels.data[offset++] = g;
    pixels.data[offset++] = b;
    pixels.data[offset++] = 255;
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext('2d')?.putImageData(pixels, 0, 0);
  return { kind, width, height, values, bitmap: canvas.transferToImageBitmap() };
}
