// The part of an image that a study analyses.
import { Badge, type BadgeProps } from '@mantine/core';
import type { ReactNode } from 'react';
import type { ImageFit, Stimulus } from '../api.ts';

/** Returns the rectangle that maps cover, in the image's pixels. */
export function getAnalysedRegion({ width, height, square }: Stimulus, fit: ImageFit): Stimulus['square'] {
  return fit === 'crop' ? square : { left: 0, top: 0, width, height };
}

export function getAnalysedAspect(image: Stimulus, fit: ImageFit): number {
  const { width, height } = getAnalysedRegion(image, fit);
  return width / height;
}

/** Returns whether `fit` omits a part of `image`. */
export function isCropped(image: Stimulus | undefined, fit: ImageFit): image is Stimulus {
  return fit === 'crop' && image !== undefined && image.width !== image.height;
}

/** Renders nothing unless the image is cropped. */
export function CropBadge({ image, fit, ...badgeProps }: { image?: Stimulus; fit: ImageFit } & BadgeProps): ReactNode {
  if (!isCropped(image, fit)) return null;
  return (
    <Badge variant="default" tt="none" flex="none" {...badgeProps}>
      Cropped to the central square of {image.width} × {image.height} px
    </Badge>
  );
}
