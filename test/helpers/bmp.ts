/**
 * Returns a BMP file of 16 or 32 bits per pixel with a V5 header. `masks` are the bit masks of red, green, blue and
 * alpha.
 */
export function createBmp(width: number, pixels: number[], depth: 16 | 32, masks?: number[]) {
  const dataOffset = 14 + 124;
  const height = pixels.length / width;
  const bytesPerPixel = depth / 8;
  const file = Buffer.alloc(dataOffset + bytesPerPixel * pixels.length);
  file.write('BM');
  // A negative height puts the top row first.
  const fields = {
    2: file.length,
    10: dataOffset,
    14: 124,
    18: width,
    22: -height,
    26: 1 + (depth << 16),
    30: masks ? 3 : 0,
  };
  for (const [offset, value] of Object.entries(fields)) file.writeInt32LE(value, Number(offset));
  masks?.forEach((mask, channel) => file.writeUInt32LE(mask, 54 + 4 * channel));
  pixels.forEach((pixel, index) => file.writeUIntLE(pixel, dataOffset + bytesPerPixel * index, bytesPerPixel));
  return file;
}
