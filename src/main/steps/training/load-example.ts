// Loads images as network inputs of one size.
import { padPixels } from '../../geometry/canvas.ts';
import { hasSameSize } from '../../geometry/resize.ts';
import type { Condition } from '../../manipulations/index.ts';
import { getMeanColour } from '../../networks/input-layout.ts';
import { getCanvasSize, type ModelInfo } from '../../networks/model-info.ts';
import { fitOnCanvas } from '../../networks/training/canvas.ts';
import type { RgbImage } from '../../stimuli/decode.ts';
import { loadFromGroups, loadImageFromGroups, type ImageGroupFile } from '../images/groups.ts';

/** Returns a scaled image as RGB bytes of the input size of `modelInfo`, at the position that `fitOnCanvas` gives. */
export async function renderOnCanvas(image: RgbImage, modelInfo: ModelInfo): Promise<Uint8Array> {
  const layout = fitOnCanvas(image, getCanvasSize(modelInfo));
  const colour = getMeanColour(modelInfo.input);
  if (hasSameSize(image, layout.image)) return padPixels(image.pixels, layout, colour);
  // Few images exceed the canvas, so most workers never load sharp.
  const { decodeRgbImage, openRgbImage } = await import('../../stimuli/decode.ts');
  const { width, height } = layout.image;
  const { pixels } = await decodeRgbImage(openRgbImage(image).resize(width, height, { fit: 'fill' }));
  return padPixels(pixels, layout, colour);
}

/** Returns one image as input to the block with the index `startBlockIndex`. Pixels are padded here. */
export async function loadExample(
  groups: ImageGroupFile[],
  imageIndex: number,
  condition: Condition,
  modelInfo: ModelInfo,
  startBlockIndex: number,
): Promise<Uint8Array> {
  if (startBlockIndex > 0) return loadFromGroups(groups, imageIndex, condition, modelInfo.shapes[startBlockIndex]);
  return renderOnCanvas(await loadImageFromGroups(groups, imageIndex, condition), modelInfo);
}
