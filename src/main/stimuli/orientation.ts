// EXIF orientations: 1 is the identity, and 2 to 8 are the other rotations and reflections of a rectangle.
import type { Size } from '../geometry/placement.ts';
import type { Point } from '../geometry/points.ts';
import type { Decoding } from './decoding.ts';

/** Whether the program that showed an image rotated it by its EXIF orientation. */
export const ORIENTATION_MODES = ['apply', 'ignore'] as const;
export type OrientationMode = (typeof ORIENTATION_MODES)[number];

/** A left-right reflection if `isMirrored`, followed by a clockwise rotation. */
export interface OrientationTransform {
  isMirrored: boolean;
  degrees: number;
}

const DEGREES_BY_ORIENTATION = [0, 0, 180, 180, 270, 90, 90, 270];
const MIRRORED_ORIENTATIONS = [2, 4, 5, 7];

/** Returns the transform from a file's stored pixels to the upright image. */
export function getUprightTransform(orientation: number): OrientationTransform {
  return { isMirrored: MIRRORED_ORIENTATIONS.includes(orientation), degrees: DEGREES_BY_ORIENTATION[orientation - 1] };
}

export function invertTransform({ isMirrored, degrees }: OrientationTransform): OrientationTransform {
  return { isMirrored, degrees: isMirrored ? degrees : (360 - degrees) % 360 };
}

export function transformSize({ width, height }: Size, { degrees }: OrientationTransform): Size {
  return degrees % 180 === 0 ? { width, height } : { width: height, height: width };
}

/** `size` is that of the image before the transform. */
export function transformPoint([sourceX, y]: Point, { width, height }: Size, transform: OrientationTransform): Point {
  const x = transform.isMirrored ? width - sourceX : sourceX;
  const rotations: Point[] = [
    [x, y],
    [height - y, x],
    [width - x, height - y],
    [y, width - x],
  ];
  return rotations[transform.degrees / 90];
}

export function getOrientationMode({ decoding }: { decoding: Decoding | null }): OrientationMode {
  return decoding?.ignoredOrientation ? 'ignore' : 'apply';
}
