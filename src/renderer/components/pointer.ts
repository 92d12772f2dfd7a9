import type { PointerEvent } from 'react';

/** Returns the pointer's position in the coordinates of the SVG element that handles the event. */
export function getSvgPointerPosition({
  currentTarget,
  clientX,
  clientY,
}: PointerEvent<SVGGraphicsElement>): [x: number, y: number] {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM()?.inverse());
  return [x, y];
}

export const ARROW_KEY_OFFSETS: Partial<Record<string, [x: number, y: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
