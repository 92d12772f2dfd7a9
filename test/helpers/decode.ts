import { decodeScaledImage, openImage } from '../../src/main/stimuli/decode.ts';

/** Returns the image's central square as RGB bytes of shape [side, side, 3]. */
export async function decodeSquarePixels(file: Uint8Array, side: number) {
  return (await decodeScaledImage(openImage(file), { side })).pixels;
}
