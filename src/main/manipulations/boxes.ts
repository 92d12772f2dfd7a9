// The rectangles that occlude a facial feature or form an aperture around it. Left is the image's left.
import type { Rectangle } from '../geometry/placement.ts';
import type { Point } from '../geometry/points.ts';
import { locateFacialFeatures } from '../stimuli/faces/landmarks.ts';

type Feature = 'eyes' | 'left-eye' | 'right-eye' | 'nose' | 'mouth';
type BoxSpec = [centre: Feature, width: number, height: number];

/** Box sizes are in pixels at this interpupillary distance, and scale with it. */
const PUPIL_DISTANCE = 105;
const SIZES = { small: [90, 35], medium: [162, 63], large: [216, 84] } as const;

export const PAPER_BOXES: Record<string, BoxSpec> = Object.fromEntries([
  ...(['eyes', 'left-eye', 'right-eye', 'nose', 'mouth'] as const).map((feature): [string, BoxSpec] => [
    `cover-${feature}`,
    [feature, ...SIZES.medium],
  ]),
  ...(['eyes', 'nose', 'mouth'] as const).flatMap((feature) =>
    Object.entries(SIZES).map(([name, size]): [string, BoxSpec] => [`only-${feature}-${name}`, [feature, ...size]]),
  ),
]);

/** The AOIs in which attention is measured. They barely overlap. */
const FACIAL_REGIONS: Record<string, BoxSpec> = {
  'left eye': ['left-eye', 95, 63],
  'right eye': ['right-eye', 95, 63],
  nose: ['nose', 74, 52],
  mouth: ['mouth', 116, 52],
};

function positionBoxes(boxes: Record<string, BoxSpec>, points: Point[] | null): Record<string, Rectangle> {
  if (!points) return {};
  const features = locateFacialFeatures(points);
  const computeRectangle = ([feature, ...size]: BoxSpec): Rectangle => {
    const [width, height] = size.map((length) => Math.round((length * features.pupilDistance) / PUPIL_DISTANCE));
    const [x, y] = features[feature];
    return { left: Math.round(x - width / 2), top: Math.round(y - height / 2), width, height };
  };
  return Object.fromEntries(Object.entries(boxes).map(([name, box]) => [name, computeRectangle(box)]));
}

/**
 * Returns the boxes by name. `customBoxes` keep their position; the others follow the landmarks in `points`, if any.
 */
export function resolveFaceBoxes(
  points: Point[] | null,
  customBoxes: Record<string, Rectangle>,
): Map<string, Rectangle> {
  return new Map(Object.entries({ ...positionBoxes(PAPER_BOXES, points), ...customBoxes }));
}

export const computeFacialRegions = (points: Point[] | null): Record<string, Rectangle> =>
  positionBoxes(FACIAL_REGIONS, points);
