interface ViewingGeometry {
  /** The screen's width, in pixels. */
  width: number;
  widthCm: number;
  distanceCm: number;
}

/** Returns the distance from the screen's centre, in pixels, of a point at an eccentricity of `degrees`. */
export function convertEccentricityToPixels(degrees: number, { width, widthCm, distanceCm }: ViewingGeometry): number {
  return (width / widthCm) * distanceCm * Math.tan((degrees * Math.PI) / 180);
}

/** Returns the size, in pixels, of an object at the screen's centre that subtends `degrees`. */
export const convertVisualAngleToPixels = (degrees: number, geometry: ViewingGeometry): number =>
  2 * convertEccentricityToPixels(degrees / 2, geometry);

/** Returns the value at the screen's centre. `width` and `distance` must have the same unit. */
export function computePixelsPerDegree(widthInPixels: number, width: number, distance: number): number {
  return convertVisualAngleToPixels(1, { width: widthInPixels, widthCm: width, distanceCm: distance });
}
