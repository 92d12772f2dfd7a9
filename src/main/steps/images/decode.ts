import { openImage, decodeRgbImage, type RgbImage } from '../../stimuli/decode.ts';
import type { ImageSource } from '../../stimuli/decoding.ts';

/** Decodes a continuum's images once for all conditions. */
export default function decodeImages(_parameters: object, { files }: { files: ImageSource[] }): Promise<RgbImage[]> {
  return Promise.all(files.map((file) => decodeRgbImage(openImage(file))));
}
