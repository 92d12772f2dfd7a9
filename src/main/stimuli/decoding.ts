// The options that decode an image's bytes. They are determined at import and saved with the image.
import { readFile } from 'node:fs/promises';

/** @saved images.decoding */
export interface Decoding {
  /** The file's EXIF orientation, from 2 to 8, if the image was shown without it. */
  ignoredOrientation?: number;
  /** The factor that takes the file's samples to the range 0 to 255. */
  gain?: number;
  /** Whether the samples are converted to sRGB before their alpha channel is flattened. */
  convertsFirst?: boolean;
}

/** Bytes alone are decoded with the defaults. */
export type ImageSource = Uint8Array | { bytes: Uint8Array; decoding: Decoding | null };

/** An image that is passed to a worker as a file. */
export interface ImageSourceFile {
  file: string;
  decoding: Decoding | null;
}

export async function readImageSource({ file, decoding }: ImageSourceFile): Promise<ImageSource> {
  return { bytes: await readFile(file), decoding };
}
