// Layers that are drawn over an uncropped image, inside an SVG whose units are the image's pixels.
import type { ReactNode } from 'react';
import { buildImageUrl, type RegionMask, type Stimulus } from '../../api.ts';
import { getRecipeView } from '../../recipes/registry.ts';
import { useWorkspace } from '../../state/workspace.ts';

export function MaskLayer({ mask: { image, digest }, colour }: { mask: RegionMask; colour: string }): ReactNode {
  const fullSize = { width: '100%', height: '100%' };
  return (
    <>
      <mask id={digest}>
        <image {...fullSize} preserveAspectRatio="none" href={buildImageUrl({ kind: 'mask', image, digest })} />
      </mask>
      <rect {...fullSize} mask={`url(#${digest})`} fill={colour} opacity={0.4} />
    </>
  );
}

/** Returns whether the study in the Training form uses only the central square of each image. */
export function useFormCrops(): boolean {
  const { form } = useWorkspace();
  return form.fit === 'crop' && !getRecipeView(form.recipe).scalesToSquare;
}

/** Dims the area outside the central square, if the study in the Training form leaves it out. */
export function CropLayer({ image }: { image: Stimulus }): ReactNode {
  const { width, height, square } = image;
  if (!useFormCrops()) return null;
  return (
    <path
      d={`M0 0H${width}V${height}H0zM${square.left} ${square.top}v${square.height}h${square.width}v${-square.height}z`}
      fill="white"
      opacity={0.6}
    />
  );
}
