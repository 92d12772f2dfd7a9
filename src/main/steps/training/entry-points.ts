import { findLayer, getHeadBlockIndex, type ModelInfo } from '../../networks/model-info.ts';

/** Where activations are input to a network: at its head, at its default saliency layer, or at the block with this index. */
export type NetworkEntryPoint = 'features' | 'activations' | number;

export function resolveEntryBlock(modelInfo: ModelInfo, entryPoint: NetworkEntryPoint): number {
  if (entryPoint === 'features') return getHeadBlockIndex(modelInfo);
  return entryPoint === 'activations' ? findLayer(modelInfo, modelInfo.saliencyLayer).from : entryPoint;
}

export function buildEntryPoint(modelInfo: ModelInfo, blockIndex: number): NetworkEntryPoint {
  return (
    (['features', 'activations'] as const).find(
      (entryPoint) => resolveEntryBlock(modelInfo, entryPoint) === blockIndex,
    ) ?? blockIndex
  );
}

/** A study downsamples larger maps to this size, at which a pixel is a fifth of the gaze maps' smoothing. */
export const MAX_SAVED_MAP_SIZE = 56;
