// Explains images of any size from their pixels.
import { removeMapPadding, type InputLayout } from '../geometry/canvas.ts';
import type { SizedMap } from '../geometry/fit.ts';
import type { Network } from '../networks/network.ts';
import { argmax } from '../statistics/descriptive.ts';
import type { RgbImage } from '../stimuli/decode.ts';
import { getMatrixRow } from '../utils/arrays.ts';
import { explainBatch, type SaliencyRequest } from './explain.ts';
import { resolveSaliencyLayer } from './index.ts';

export interface ExplainedImage {
  probabilities: Float32Array;
  /** One map for each layer. It covers the image without padding, and has a maximum of 1 or is all zero. */
  maps: SizedMap[];
}

interface ExplainImagesOptions {
  /** On a device that prefers fixed shapes, images of one input size are padded to a multiple of this count. */
  batchSize?: number;
  /** Converts a map of the network's input. By default it keeps the layer's resolution. */
  toImageMap?: (map: SizedMap, layout: InputLayout) => SizedMap;
  onProgress?: (fraction: number) => void;
}

export function normalizeMap(map: SizedMap): SizedMap {
  const maximum = map.values[argmax(map.values)] || 1;
  return { ...map, values: map.values.map((value) => value / maximum) };
}

/** `images` are scaled for the network, and not padded. Returns one result for each, in order. */
export function explainImages(
  baseNetwork: Network,
  images: readonly RgbImage[],
  { targets, ...request }: SaliencyRequest,
  options: ExplainImagesOptions = {},
): Promise<ExplainedImage[]> {
  const {
    batchSize,
    onProgress,
    toImageMap = (map: SizedMap, layout: InputLayout) => normalizeMap(removeMapPadding(map, layout)),
  } = options;
  let finishedCount = 0;
  return baseNetwork.mapImageBatches(images, async ({ network, examples, layouts, indices }) => {
    // In a set of mixed sizes, most sizes have too few images to fill a batch.
    const blockInput = network.createBlockInput(examples, 0, examples.length === images.length ? batchSize : 1);
    const { probabilities, maps } = await explainBatch(
      network,
      blockInput,
      { ...request, targets: targets && indices.map((index) => targets[index]) },
      (fraction) => onProgress?.((finishedCount + fraction * examples.length) / images.length),
    ).finally(() => blockInput.values.dispose());
    finishedCount += examples.length;
    const layers = request.layers.map((name) => resolveSaliencyLayer(network.modelInfo, request.method, name));
    return layouts.map((layout, row) => ({
      probabilities: getMatrixRow(probabilities, row, probabilities.length / examples.length),
      maps: layers.map(({ width, height }, layerIndex) =>
        toImageMap({ values: getMatrixRow(maps[layerIndex], row, width * height), width, height }, layout),
      ),
    }));
  });
}
