import { cropToSquare, openImage } from './decode.ts';
import { FINGERPRINT_SIZE } from './near-duplicates.ts';

/** Returns the grey levels of the central square of `thumbnail`, row by row. Projects store them. */
export async function computeFingerprint(thumbnail: Uint8Array): Promise<Uint8Array> {
  const square = await cropToSquare(openImage(thumbnail), FINGERPRINT_SIZE);
  return square.toColourspace('b-w').raw().toBuffer();
}
