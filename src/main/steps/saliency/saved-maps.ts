import { removeMapPadding, type InputLayout } from '../../geometry/canvas.ts';
import type { SizedMap } from '../../geometry/fit.ts';
import { shrinkByArea } from '../../geometry/resize.ts';
import type { Network } from '../../networks/network.ts';
import type { SaliencyRequest } from '../../saliency/explain.ts';
import { explainImages, normalizeMap, type ExplainedImage } from '../../saliency/explain-images.ts';
import type { RgbImage } from '../../stimuli/decode.ts';
import { IMAGES_PER_STEP } from '../images/groups.ts';
import { limitMapSize } from './saved-map-size.ts';

/** Explains `images` from their pixels, and returns the maps at the size that a study saves. */
export function explainPixels(
  network: Network,
  images: readonly RgbImage[],
  request: SaliencyRequest,
  onProgress?: (fraction: number) => void,
): Promise<ExplainedImage[]> {
  return explainImages(network, images, request, { batchSize: IMAGES_PER_STEP, toImageMap: buildSavedMap, onProgress });
}

/** Removes the padding from a map of a network's input, downsamples it if it is large, and rescales it to a maximum of 1. */
export function buildSavedMap(map: SizedMap, layout: InputLayout): SizedMap {
  const unpadded = removeMapPadding(map, layout);
  const size = limitMapSize(unpadded);
  return normalizeMap({ values: shrinkByArea(unpadded, size), ...size });
}
