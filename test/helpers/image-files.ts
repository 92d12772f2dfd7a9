// Generates small image files for tests.
import sharp from 'sharp';

const PHOTOMETRIC_CODES = { grey: 1, rgb: 2, lab: 8 };

/** Returns an uncompressed TIFF of 4 x 4 pixels that all have the samples `pixel`. sharp cannot write these types. */
export function createTiff(pixel: Float32Array | Uint8Array, space: keyof typeof PHOTOMETRIC_CODES) {
  const data = Buffer.concat(Array(16).fill(Buffer.from(pixel.buffer)));
  const hasAlpha = pixel.length % 2 === 0;
  const tags = Object.entries({
    256: 4,
    257: 4,
    258: 8 * pixel.BYTES_PER_ELEMENT,
    259: 1,
    262: PHOTOMETRIC_CODES[space],
    273: 8,
    277: pixel.length,
    278: 4,
    279: data.length,
    ...(hasAlpha && { 338: 2 }),
    339: pixel instanceof Float32Array ? 3 : 1,
  });
  const directory = Buffer.alloc(6 + 12 * tags.length);
  directory.writeUInt16LE(tags.length);
  tags.forEach(([tag, value], index) => {
    directory.writeUInt16LE(Number(tag), 2 + 12 * index);
    directory.writeUInt16LE(4, 4 + 12 * index);
    directory.writeUInt32LE(1, 6 + 12 * index);
    directory.writeUInt32LE(value, 10 + 12 * index);
  });
  const header = Buffer.from('II*\0\0\0\0\0');
  header.writeUInt32LE(8 + data.length, 4);
  return Buffer.concat([header, data, directory]);
}

/** Returns an RGB image whose pixels are `getColour(x, y)`: a grey level, or red, green and blue. */
export function drawImage(width: number, height: number, getColour: (x: number, y: number) => number | number[]) {
  const samples = Array.from({ length: width * height }, (_, index) => {
    const colour = getColour(index % width, Math.floor(index / width));
    return Array.isArray(colour) ? colour : [colour, colour, colour];
  });
  return sharp(Buffer.from(samples.flat()), { raw: { width, height, channels: 3 } });
}

/** Returns a PNG of 64 x 32 stored pixels, grey with a white top left quarter, that has an EXIF orientation. */
export function createRotatedImage(orientation: number, grey = 90) {
  return drawImage(64, 32, (x, y) => (x < 32 && y < 16 ? 255 : grey))
    .withMetadata({ orientation })
    .png()
    .toBuffer();
}

/** Returns an image's size, and the count and bounding box [left, top, right, bottom] of its bright pixels. */
export async function measureBrightArea(file: string | Uint8Array) {
  const { data, info } = await sharp(file).toColourspace('b-w').raw().toBuffer({ resolveWithObject: true });
  const indices = [...data.keys()].filter((index) => data[index] >= 200);
  const xs = indices.map((index) => index % info.width);
  const ys = indices.map((index) => Math.floor(index / info.width));
  return {
    size: [info.width, info.height],
    pixelCount: indices.length,
    box: [Math.min(...xs), Math.min(...ys), Math.max(...xs) + 1, Math.max(...ys) + 1],
  };
}
