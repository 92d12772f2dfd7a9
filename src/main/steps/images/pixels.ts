import type { ImageScaling } from '../../geometry/canvas.ts';
import { decodeScaledImage, openImage } from '../../stimuli/decode.ts';
import type { ImageSource } from '../../stimuli/decoding.ts';
import { buildGroupPixels, type GroupPixels } from './group-pixels.ts';

/** `crop` selects that central fraction of the width and height, as in `decodeScaledImage`. */
export default async function loadPixels(
  { crop, ...scaling }: ImageScaling & { crop?: number },
  { files }: { files: ImageSource[] },
): Promise<GroupPixels> {
  return buildGroupPixels(await Promise.all(files.map((file) => decodeScaledImage(openImage(file), scaling, crop))));
}
