import { decode as decodeBmp } from 'bmp-ts';
import sharp, { type Sharp, type SharpOptions } from 'sharp';
import { getScaledSize, type ImageScaling } from '../geometry/canvas.ts';
import { getAnalysedRegion } from '../geometry/fit.ts';
import { getCentralSquare, type Rectangle, type Size } from '../geometry/placement.ts';
import { LIMITS } from '../utils/limits.ts';
import type { ImageSource } from './decoding.ts';

export const MID_GREY = { r: 128, g: 128, b: 128 };

/** The byte offsets of these fields in a BMP header. */
const BMP_OFFSETS = { headerSize: 14, depth: 28, compression: 30 };
const BASIC_HEADER_BYTES = 40;

function openBmp(file: Buffer): Sharp {
  const bytes = Buffer.from(file);
  const depth = file.readUInt16LE(BMP_OFFSETS.depth);
  // The colour masks of an extended header apply only if its compression field says so, but the decoder always uses
  // them.
  if (depth >= 16 && bytes.readUInt32LE(BMP_OFFSETS.compression) === 0)
    bytes.writeUInt32LE(BASIC_HEADER_BYTES, BMP_OFFSETS.headerSize);
  const { data, width, height } = decodeBmp(bytes, { toRGBA: true, maxResolutionInMP: LIMITS.imagePixels / 1e6 });
  // The decoder pads 5-bit channels with zeros, which would turn white into grey.
  if (depth === 16) data.forEach((level, index) => (data[index] = level | (level >> 5)));
  // In most bitmaps the fourth byte is padding, not opacity.
  if (depth < 32 || data.every((level, index) => index % 4 < 3 || level === 0))
    for (let alpha = 3; alpha < data.length; alpha += 4) data[alpha] = 255;
  return sharp(data, { raw: { width, height, channels: 4 } });
}

/** sharp's metadata do not say whether a pipeline applies the EXIF orientation. */
const unrotatedImages = new WeakSet<Sharp>();

/**
 * Opens an image in the orientation in which it was shown, with its original channels. Only an import fails on
 * warnings.
 */
export function openSamples(source: ImageSource, options: SharpOptions = {}): Sharp {
  const { bytes, decoding } = 'bytes' in source ? source : { bytes: source, decoding: null };
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (buffer.toString('latin1', 0, 2) === 'BM') return openBmp(buffer);
  const autoOrient = !decoding?.ignoredOrientation;
  const image = sharp(buffer, { autoOrient, failOn: 'error', limitInputPixels: LIMITS.imagePixels, ...options });
  if (!autoOrient) unrotatedImages.add(image);
  if (decoding?.gain) image.linear(decoding.gain, 0.5);
  if (decoding?.convertsFirst) image.pipelineColourspace('srgb');
  return image;
}

/** Opens an image in sRGB, with transparent pixels composited on `background`. */
export function openImage(source: ImageSource, background = MID_GREY, options?: SharpOptions): Sharp {
  return openSamples(source, options).flatten({ background }).toColourspace('srgb');
}

export async function readImageSize(image: Sharp): Promise<Size> {
  const metadata = await image.metadata();
  const { width, height } = unrotatedImages.has(image) ? metadata : metadata.autoOrient;
  return { width, height };
}

export async function cropToSquare(image: Sharp, size: number): Promise<Sharp> {
  return image.extract(getCentralSquare(await readImageSize(image))).resize(size, size, { fit: 'fill' });
}

const THUMBNAIL_SIZE = 180;

export function createThumbnail(image: Sharp): Promise<Buffer> {
  return image.resize(THUMBNAIL_SIZE, THUMBNAIL_SIZE, { fit: 'inside' }).jpeg().toBuffer();
}

/** Opens a mask, which is white inside its region. Transparent pixels are outside. */
export function openMask(source: ImageSource): Sharp {
  return openImage(source, { r: 0, g: 0, b: 0 });
}

export function encodePng(image: RgbImage): Promise<Buffer> {
  return openRgbImage(image).png({ compressionLevel: 1 }).toBuffer();
}

/** A decoded image. `pixels` holds RGB bytes of shape [height, width, 3]. */
export interface RgbImage extends Size {
  pixels: Uint8Array;
}

export async function decodeRgbImage(image: Sharp): Promise<RgbImage> {
  const { data, info } = await image.raw({ depth: 'uchar' }).toBuffer({ resolveWithObject: true });
  return { pixels: data, width: info.width, height: info.height };
}

export function openRgbImage({ pixels, width, height }: RgbImage): Sharp {
  return sharp(pixels, { raw: { width, height, channels: 3 } });
}

function getCentralFraction(image: Size, fraction: number): Rectangle {
  const [width, height] = [image.width, image.height].map((length) => Math.max(1, Math.round(fraction * length)));
  return { left: (image.width - width) >> 1, top: (image.height - height) >> 1, width, height };
}

/**
 * Returns the image's analysed region, scaled for a network and not yet padded. If `fraction` is given, the region is
 * that central fraction of the width and height, which is stretched to a square unless the fit is `whole`.
 */
export async function decodeScaledImage(image: Sharp, scaling: ImageScaling, fraction?: number): Promise<RgbImage> {
  const imageSize = await readImageSize(image);
  const region = fraction ? getCentralFraction(imageSize, fraction) : getAnalysedRegion(imageSize, scaling.fit);
  // The original's aspect ratio is used, so that a planner needs no `fraction` to predict the size.
  const { width, height } = getScaledSize(imageSize, scaling);
  return decodeRgbImage(image.extract(region).resize(width, height, { fit: 'fill' }));
}
