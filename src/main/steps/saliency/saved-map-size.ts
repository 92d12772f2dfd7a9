// The size at which a study saves a saliency map, computed without the engine.
import { getUnpaddedMapSize } from '../../geometry/canvas.ts';
import { scaleShorterSide } from '../../geometry/fit.ts';
import type { Size } from '../../geometry/placement.ts';
import { getInputLayout, type InputSettings } from '../../networks/input-layout.ts';
import { resolveSaliencyLayer, type SaliencyMethod } from '../../saliency/index.ts';
import { getCachedModelInfo } from '../cost-model.ts';
import { MAX_SAVED_MAP_SIZE } from '../training/entry-points.ts';

export interface SavedMapSettings extends InputSettings {
  method: SaliencyMethod;
  /** Null selects the method's default layer. */
  layer: string | null;
}

/** Limits the shorter side to `MAX_SAVED_MAP_SIZE`. */
export function limitMapSize({ width, height }: Size): Size {
  const size = { width, height };
  return Math.min(width, height) > MAX_SAVED_MAP_SIZE ? scaleShorterSide(size, MAX_SAVED_MAP_SIZE) : size;
}

/** `image` is the original's size. The result equals the size of the map that `buildSavedMap` returns for it. */
export function getSavedMapSize(image: Size, settings: SavedMapSettings): Size {
  const layout = getInputLayout(image, settings);
  const layer = resolveSaliencyLayer(getCachedModelInfo(settings, layout.canvas), settings.method, settings.layer);
  return limitMapSize(getUnpaddedMapSize(layer, layout));
}
