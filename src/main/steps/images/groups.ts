// A study processes images in groups, each of which is one file in the cache. Steps that need many groups read one image at a time.
import { utimesSync } from 'node:fs';
import type { Condition } from '../../manipulations/index.ts';
import { sum } from '../../statistics/descriptive.ts';
import { getElementCount } from '../../utils/arrays.ts';
import { openSerializedFile, type SerializedFile } from '../../io/serialization.ts';
import { prefetchByteRange } from '../../io/safetensors.ts';
import type { RgbImage } from '../../stimuli/decode.ts';
import { buildGroupImage, type GroupPixels } from './group-pixels.ts';

/** A step covers a fixed number of images or runs, so that adding more leaves the finished steps' keys as they are. */
export const IMAGES_PER_STEP = 24;
export const RUNS_PER_STEP = 10;

/** A file of pixels, or of the activations that are input to a later block. */
export type ImageGroupFile = SerializedFile<GroupPixels | Float32Array>;

/** Returns one image's bytes as input to a network. `shape` is the shape of one image's activations, and is unused for pixels. */
export function loadFromGroups(
  groups: ImageGroupFile[],
  imageIndex: number,
  condition: Condition,
  shape: number[],
): Promise<Uint8Array> {
  const group = groups[Math.floor(imageIndex / IMAGES_PER_STEP)];
  const row = imageIndex % IMAGES_PER_STEP;
  // A run can last for days, and the cache evicts files that were not used recently.
  if (row === 0) utimesSync(group.path, new Date(), new Date());
  const content = openSerializedFile(group);
  const byteLength = 4 * getElementCount(shape);
  const byteRange =
    'start' in content ? { start: content.start + row * byteLength, length: byteLength } : content[condition]?.[row];
  if (!byteRange) throw new Error(`${group.path} has no ${condition} image.`);
  return prefetchByteRange(group.path, byteRange);
}

/** Returns one image, with its size, from files of pixels. */
export async function loadImageFromGroups(
  groups: ImageGroupFile[],
  imageIndex: number,
  condition: Condition = 'STD',
): Promise<RgbImage> {
  const content = openSerializedFile(groups[Math.floor(imageIndex / IMAGES_PER_STEP)]);
  const pixels = await loadFromGroups(groups, imageIndex, condition, []);
  return buildGroupImage(pixels, 'sizes' in content ? content.sizes : undefined, imageIndex % IMAGES_PER_STEP);
}

/** Returns each image's bytes from a file of activations whose shapes may differ, with these `elementCounts`. */
export async function loadActivations(group: ImageGroupFile, elementCounts: number[]): Promise<Uint8Array[]> {
  const bytes = await loadFromGroups([group], 0, 'STD', [sum(elementCounts)]);
  let offset = 0;
  return elementCounts.map((elementCount) => bytes.subarray(offset, (offset += 4 * elementCount)));
}
