import sharp from 'sharp';
import { LIMITS } from '../utils/limits.ts';

const MARKER_PREFIX = 0xff;
/** The JPEG segment that holds EXIF or XMP metadata. Either can state an orientation. */
const APP1_MARKER = 0xe1;
const START_OF_SCAN_MARKER = 0xda;

function removeJpegMetadata(bytes: Buffer): Buffer {
  let offset = 2;
  const parts = [bytes.subarray(0, offset)];
  while (bytes[offset] === MARKER_PREFIX && bytes[offset + 1] !== START_OF_SCAN_MARKER) {
    const marker = bytes[offset + 1];
    const end = offset + (marker === MARKER_PREFIX ? 1 : 2 + bytes.readUInt16BE(offset + 2));
    if (marker !== APP1_MARKER) parts.push(bytes.subarray(offset, end));
    offset = end;
  }
  return Buffer.concat([...parts, bytes.subarray(offset)]);
}

/** Returns an image file in the same format, with the same stored pixels, that no program rotates. */
export async function removeOrientation(bytes: Buffer): Promise<Buffer> {
  const image = sharp(bytes, { failOn: 'error', limitInputPixels: LIMITS.imagePixels });
  const { format, space } = await image.metadata();
  // A JPEG cannot be encoded again without loss.
  if (format === 'jpeg') return removeJpegMetadata(bytes);
  return image
    .withMetadata({ orientation: 1 })
    .keepIccProfile()
    .toColourspace(space)
    .toFormat(format, { lossless: true, compression: format === 'heif' ? 'av1' : 'lzw' })
    .toBuffer();
}
