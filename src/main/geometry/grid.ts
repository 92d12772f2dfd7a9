/** Maps are row-major from the top, and are compared on a grid with this many pixels on its shorter side. */
export const GRID_SIZE = 227;

/** The width and height at which the AOI masks of different images are averaged, in relative coordinates. */
export const MEAN_MASK_SIZE = 32;

/** Min-max normalises `map` to [0, 1] in place. Returns null if the map is constant. */
export function scaleToUnit(map: Float32Array): Float32Array | null {
  let min = Infinity;
  let max = -Infinity;
  for (let pixelIndex = 0; pixelIndex < map.length; pixelIndex++) {
    const value = map[pixelIndex];
    if (value < min) min = value;
    if (value > max) max = value;
  }
  if (!(max > min)) return null;
  const scale = 1 / (max - min);
  for (let pixelIndex = 0; pixelIndex < map.length; pixelIndex++) map[pixelIndex] = (map[pixelIndex] - min) * scale;
  return map;
}
