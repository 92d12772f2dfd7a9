// Resolves a condition for one face: each box name in its transforms is replaced with a rectangle.
import type { Rectangle } from '../geometry/placement.ts';
import { parseCondition, type ImageEffect } from './conditions.ts';

/** `rectangle` is in the coordinates of the upright image, and rotates with the image. */
export type ResolvedTransform =
  { effect: ImageEffect; amount: number } | { effect: 'cover' | 'only'; rectangle: Rectangle };

export function listBoxNames(condition: string): string[] {
  return parseCondition(condition).flatMap((transform) => ('box' in transform ? transform.box : []));
}

/** Returns null if `boxes` lacks a box that `condition` names. */
export function resolveTransforms(condition: string, boxes: Map<string, Rectangle>): ResolvedTransform[] | null {
  const transforms = parseCondition(condition).map((transform): ResolvedTransform | undefined => {
    if (!('box' in transform)) return transform;
    const rectangle = boxes.get(transform.box);
    return rectangle && { effect: transform.effect, rectangle };
  });
  return transforms.every((transform) => transform !== undefined) ? transforms : null;
}

export const isInverted = (transforms: Pick<ResolvedTransform, 'effect'>[]): boolean =>
  transforms.filter(({ effect }) => effect === 'invert').length % 2 === 1;
