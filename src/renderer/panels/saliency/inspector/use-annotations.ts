// Loads the fixations and the AOI outlines that are drawn over every tile.
import { skipToken, useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import { queries, type ImageFit, type InspectorInfo, type Stimulus } from '../../../api.ts';
import { getAnalysedRegion } from '../../../components/fit.tsx';
import type { OverlayAnnotations } from '../../../components/overlay/draw-overlay.ts';
import { fetchBitmap } from '../../../components/overlay/load-overlay.ts';
import { queryClient } from '../../../state/query-client.ts';

const REGION_COLOURS = ['#51cf66', '#4dabf7', '#ffd43b', '#f783ac', '#ffffff'];
/** The geometric mean of an outline's width and height. */
const OUTLINE_SIZE_PX = 600;

export function getRegionColour(name: string, regionNames: string[]): string {
  return REGION_COLOURS[regionNames.indexOf(name) % REGION_COLOURS.length];
}

/** Colours the pixels of the analysed region that are inside `mask` and 3 pixels from one that is outside it. */
function drawMaskOutline(mask: ImageBitmap, image: Stimulus, fit: ImageFit, colour: string): ImageBitmap {
  const region = getAnalysedRegion(image, fit);
  const scale = OUTLINE_SIZE_PX / Math.sqrt(region.width * region.height);
  const [width, height] = [region.width, region.height].map((length) => Math.max(1, Math.floor(scale * length)));
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.drawImage(mask, -scale * region.left, -scale * region.top, scale * image.width, scale * image.height);
  const pixels = context.getImageData(0, 0, width, height);
  const isOutside = (x: number, y: number): boolean => x >= 0 && x < width && pixels.data[4 * (y * width + x)] < 128;
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      const hasOutsideNeighbour =
        isOutside(x - 3, y) || isOutside(x + 3, y) || isOutside(x, y - 3) || isOutside(x, y + 3);
      pixels.data[4 * (y * width + x) + 3] = hasOutsideNeighbour && !isOutside(x, y) ? 255 : 0;
    }
  context.putImageData(pixels, 0, 0);
  Object.assign(context, { globalCompositeOperation: 'source-in', fillStyle: colour });
  context.fillRect(0, 0, width, height);
  return canvas.transferToImageBitmap();
}

async function loadRegionOutlines(
  image: Stimulus,
  fit: ImageFit,
  regionNames: string[],
): Promise<OverlayAnnotations['regions']> {
  const masks = await queryClient.query(queries.regions.list.queryOptions({ input: { image: image.id } }));
  return Promise.all(
    masks.map(async ({ name, digest }) => {
      const mask = await fetchBitmap({ kind: 'mask', image: image.id, digest, size: 2048 });
      return { name, outline: drawMaskOutline(mask, image, fit, getRegionColour(name, regionNames)) };
    }),
  );
}

interface AnnotationRequest {
  image: Stimulus | undefined;
  fit: ImageFit;
  gaze: InspectorInfo['gaze'];
  /** If it is null, no AOIs are loaded. */
  regionNames: string[] | null;
  /** [start, end] on the study's clock. If it is null, no fixations are loaded. */
  windowMs: [number, number] | null;
}

export function useAnnotations({
  image,
  fit,
  gaze,
  regionNames,
  windowMs,
}: AnnotationRequest): OverlayAnnotations & { error: Error | null } {
  const input = image && gaze && windowMs ? { image: image.id, fit, ...gaze, window: windowMs } : skipToken;
  const { data: imageGaze, error: gazeError } = useQuery(queries.gaze.getImageGaze.queryOptions({ input }));
  const { data: regions, error: regionsError } = useQuery({
    queryKey: ['outlines', image?.id, fit, regionNames],
    queryFn: image && regionNames ? () => loadRegionOutlines(image, fit, regionNames) : skipToken,
  });
  return useMemo(() => {
    const { left = 0, top = 0, width = 1, height = 1 } = image ? getAnalysedRegion(image, fit) : {};
    const fixations = (imageGaze?.scanpaths ?? [])
      .flatMap((scanpath) => scanpath.fixations)
      .map((fixation) => ({ ...fixation, x: (fixation.x - left) / width, y: (fixation.y - top) / height }));
    return { fixations, regions: regions ?? [], error: gazeError ?? regionsError };
  }, [imageGaze, regions, image, fit, gazeError, regionsError]);
}
