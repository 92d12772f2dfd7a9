import { openRgbImage } from '../../stimuli/decode.ts';
import { listGroupImages, type GroupPixels } from './group-pixels.ts';

/** Returns JPEG files of the networks' inputs, so that saliency maps can be shown even if the images are later removed. */
export default function encodeThumbnails(
  _parameters: object,
  { pixels }: { pixels: GroupPixels },
): Promise<Uint8Array[]> {
  return Promise.all(listGroupImages(pixels).map((image) => openRgbImage(image).jpeg({ quality: 90 }).toBuffer()));
}
