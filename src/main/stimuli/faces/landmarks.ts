// Points on a face. In every template the first two are the pupils on the image's left and right.
import { range } from 'es-toolkit';
import {
  computeDistance,
  computeWeightedMeanPoint,
  createSimilarityTransform,
  type Point,
} from '../../geometry/points.ts';
import type { Size } from '../../geometry/placement.ts';
import { UserError } from '../../utils/errors.ts';

/** @saved landmarks */
export interface Landmarks {
  points: Point[];
  /** Polylines as indices into `points`. They are used only for display. */
  lines: number[][];
}

const listIndices = (first: number, last: number): number[] => range(last - first + 1).map((step) => first + step);
const mirrorPoints = (points: Point[]): Point[] => points.map(([x, y]) => [-x, y]);

// Coordinates are in interpupillary distances from the midpoint of the pupils.
// prettier-ignore
const EYE: Point[] = [[-0.7, 0.02], [-0.5, -0.07], [-0.3, 0.04], [-0.5, 0.09]];
// prettier-ignore
const BROW: Point[] = [[-0.88, -0.1], [-0.55, -0.27], [-0.24, -0.22]];
// prettier-ignore
const NOSE: Point[] = [[0, 0], [0, 0.52], [-0.27, 0.62], [0, 0.7], [0.27, 0.62]];
// prettier-ignore
const MOUTH: Point[] = [[-0.4, 1.06], [-0.15, 0.96], [0.15, 0.96], [0.4, 1.06], [0.15, 1.17], [-0.15, 1.17], [0, 1.04], [0, 1.08]];
// prettier-ignore
const CHEEK: Point[] = [[0.55, -1.03], [0.95, -0.6], [1.08, 0.1], [1.02, 0.85], [0.85, 1.35], [0.45, 1.75]];

/** The template for faces without landmarks. Its points are few enough to position manually in a minute or two. */
export const BASIC_TEMPLATE: Landmarks = {
  // prettier-ignore
  points: [
    [-0.5, 0], [0.5, 0], ...EYE, ...mirrorPoints(EYE), ...BROW, ...mirrorPoints(BROW), ...NOSE, ...MOUTH,
    [0, -1.08], ...CHEEK, [0, 1.85], ...mirrorPoints(CHEEK).reverse(),
  ],
  // prettier-ignore
  lines: [
    [...listIndices(2, 5), 2], [...listIndices(6, 9), 6], listIndices(10, 12), listIndices(13, 15), [16, 17], listIndices(18, 20),
    [...listIndices(21, 26), 21], [21, 27, 24, 28, 21], [...listIndices(29, 42), 29],
  ],
};

type Template = Record<'nose' | 'mouth' | 'outline', number[]>;

/** The features' landmark indices by point count: WebMorph's default template, and `BASIC_TEMPLATE`. */
const TEMPLATES: Partial<Record<number, Template>> = {
  189: {
    nose: [53, 59, 54, 60, 55, 63, 68],
    mouth: [87, 90, 93, 106],
    outline: [
      109,
      185,
      110,
      186,
      111,
      ...listIndices(125, 133),
      114,
      188,
      113,
      187,
      112,
      ...listIndices(134, 144).reverse(),
    ],
  },
  43: { nose: [17, 17, 18, 19, 20], mouth: listIndices(21, 26), outline: listIndices(29, 42) },
};

export const isSupportedTemplate = (points: Point[]): boolean => points.length in TEMPLATES;

/** Applies the similarity transform that maps the first two of `points` to `pupils`. */
export const alignToPupils = (points: Point[], pupils: Point[]): Point[] =>
  points.map(createSimilarityTransform(points, pupils));

/** Returns the pupils of an aligned face: 160 px apart at y = 360 in a 562 x 762 image, and scaled for other sizes. */
export function computeAlignedPupils({ width, height }: Size): Point[] {
  const halfDistance = 80 * Math.min(width / 562, height / 562);
  return [-halfDistance, halfDistance].map((offset) => [width / 2 + offset, (360 * height) / 762]);
}

export interface FacialFeatures extends Record<'left-eye' | 'right-eye' | 'eyes' | 'nose' | 'mouth', Point> {
  pupilDistance: number;
  outline: Point[];
}

/** For an unsupported template, the features other than the pupils are estimated from `BASIC_TEMPLATE`. */
export function locateFacialFeatures(points: Point[]): FacialFeatures {
  const template = TEMPLATES[points.length];
  if (!template) return locateFacialFeatures(alignToPupils(BASIC_TEMPLATE.points, points));
  const [nose, mouth, outline] = [template.nose, template.mouth, template.outline].map((indices) =>
    indices.map((index) => points[index]),
  );
  const [left, right] = points;
  return {
    'left-eye': left,
    'right-eye': right,
    eyes: computeWeightedMeanPoint([left, right]),
    nose: computeWeightedMeanPoint(nose),
    mouth: computeWeightedMeanPoint(mouth),
    pupilDistance: computeDistance(left, right),
    outline,
  };
}

/** The valid widths of a template, in interpupillary distances. With ears and hair the width is about 3. */
const FACE_WIDTH_RANGE = { min: 1.1, max: 4.5 };
/** Fewer points may outline only the eyes. */
const MIN_FULL_FACE_POINTS = 10;

/** Returns why the first two points cannot be the pupils of the face that the other points outline, or null. */
export function findPupilError(points: Point[]): string | null {
  // The origin is now midway between the pupils, the unit is their distance, and y runs toward the chin.
  const normalized = alignToPupils(points, BASIC_TEMPLATE.points);
  const xs = normalized.map(([x]) => x);
  const left = Math.min(...xs);
  const right = Math.max(...xs);
  const isFullFace = points.length >= MIN_FULL_FACE_POINTS;
  const pupilDistance = computeDistance(points[0], points[1]);
  if (right - left > FACE_WIDTH_RANGE.max || (isFullFace && right - left < FACE_WIDTH_RANGE.min))
    return `they are ${Math.round(pupilDistance)} px apart in a face that is ${Math.round((right - left) * pupilDistance)} px wide`;
  if (isFullFace && Math.abs(left + right) / 2 > 1) return 'they are at one side of the face';
  if (isFullFace && Math.min(...normalized.map(([, y]) => y)) > -0.02) return 'they are on the outline of the face';
  if (isFullFace && computeWeightedMeanPoint(normalized)[1] < -0.2)
    return 'they are low in the face, or left and right are swapped';
  return null;
}

/** Throws unless the first two of `points` can be pupils. `subject` names the image or continuum. */
export function assertPupils(subject: string, points: Point[]): void {
  const error = findPupilError(points);
  if (error)
    throw new UserError(
      `The first two landmarks of ${subject} must be the pupils on the image’s left and right, but ${error}. Move them under Stimuli > Landmarks, or import a template that starts with the pupils.`,
    );
}

/** Returns why `points` cannot be the landmarks of a face in an image of this size, or null if they are valid. */
export function findLandmarkError(points: Point[], { width, height }: Size): string | null {
  if (points.slice(0, 2).some(([x, y]) => x < 0 || y < 0 || x > width || y > height))
    return `the pupils, which are the first two points, lie outside the image of ${width} x ${height}. Were they placed on it at another size?`;
  if (computeDistance(points[0], points[1]) < 4)
    return 'the pupils, which are the first two points, lie on top of each other.';
  const isFar = ([x, y]: Point): boolean => Math.abs(x / width - 0.5) > 2 || Math.abs(y / height - 0.5) > 2;
  return points.some(isFar) ? `point ${points.findIndex(isFar)} lies far outside the image.` : null;
}
