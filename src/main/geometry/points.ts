/** In pixels from the image's top left corner, so the first pixel's centre is at (0.5, 0.5). */
export type Point = [x: number, y: number];

export const computeDistance = ([ax, ay]: Point, [bx, by]: Point): number => Math.hypot(bx - ax, by - ay);

/** `weights` are not normalised here. By default they are equal and sum to 1. */
export function computeWeightedMeanPoint(points: Point[], weights = points.map(() => 1 / points.length)): Point {
  return points.reduce<Point>(
    ([x, y], point, index) => [x + weights[index] * point[0], y + weights[index] * point[1]],
    [0, 0],
  );
}

/** Averages the corresponding points of `shapes`. */
export function computeWeightedMeanShape(shapes: Point[][], weights?: number[]): Point[] {
  return shapes[0].map((_, pointIndex) =>
    computeWeightedMeanPoint(
      shapes.map((shape) => shape[pointIndex]),
      weights,
    ),
  );
}

/** Returns the translation, rotation and scaling that maps the first argument's first two points to the second's. */
export function createSimilarityTransform([from, fromNext]: Point[], [to, toNext]: Point[]): (point: Point) => Point {
  const ax = fromNext[0] - from[0];
  const ay = fromNext[1] - from[1];
  const bx = toNext[0] - to[0];
  const by = toNext[1] - to[1];
  const [cosine, sine] = [ax * bx + ay * by, ax * by - ay * bx].map((part) => part / (ax * ax + ay * ay));
  return ([x, y]) => [
    to[0] + cosine * (x - from[0]) - sine * (y - from[1]),
    to[1] + sine * (x - from[0]) + cosine * (y - from[1]),
  ];
}
