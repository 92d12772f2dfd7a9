import type { StimulusPresentation } from '../../gaze/recording.ts';
import type { TrialReplay } from '../../gaze/replay.ts';
import { getPlacedRectangle, type Rectangle } from '../../geometry/placement.ts';
import type { StoredImage } from '../../project/repositories/images.ts';

/** A replay with each image's rectangle on the screen. An image that the project lacks has no id and may have no size. */
export interface ReplayScene extends Omit<TrialReplay, 'viewings'> {
  screen: Rectangle | null;
  presentations: (Omit<StimulusPresentation, 'placement'> & Rectangle & { imageId: string | null })[];
}

export function buildReplayScene(
  { viewings, ...replay }: TrialReplay,
  screen: Rectangle | null,
  findImage: (presentation: StimulusPresentation, index: number) => StoredImage | null,
): ReplayScene {
  const positionedImages = viewings.map((presentation, index) => {
    const image = findImage(presentation, index);
    const { left, top, width, height } = getPlacedRectangle(presentation.placement, image ?? { width: 0, height: 0 });
    return {
      imageName: presentation.imageName,
      onset: presentation.onset,
      offset: presentation.offset,
      imageId: image?.id ?? null,
      left,
      top,
      width,
      height,
    };
  });
  return { ...replay, screen, presentations: positionedImages };
}
