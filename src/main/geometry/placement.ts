export interface Size {
  width: number;
  height: number;
}

export interface Rectangle extends Size {
  left: number;
  top: number;
}

/**
 * An image's position in gaze coordinates. Unless the anchor is 'rectangle', the image has its natural size.
 * @saved viewings.placement
 */
export type Placement =
  | ({ anchor: 'rectangle' } & Rectangle)
  | { anchor: 'centre'; x: number; y: number }
  | { anchor: 'top-left'; x: number; y: number };

/** The placement for gaze that is already in image pixels. */
export const IMAGE_PIXELS: Placement = { anchor: 'top-left', x: 0, y: 0 };

export function getPlacedRectangle(placement: Placement, image: Size): Rectangle {
  if (placement.anchor === 'rectangle') return placement;
  const anchorFraction = placement.anchor === 'centre' ? 0.5 : 0;
  const { width, height } = image;
  return { left: placement.x - anchorFraction * width, top: placement.y - anchorFraction * height, width, height };
}

/** Returns the centre crop, which networks receive and maps cover. */
export function getCentralSquare({ width, height }: Size): Rectangle {
  const size = Math.min(width, height);
  return { left: Math.floor((width - size) / 2), top: Math.floor((height - size) / 2), width: size, height: size };
}
