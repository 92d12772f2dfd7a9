// Renders gaze over an image as a file. Every saved heat map and scanpath is drawn here.
import { readFile } from 'node:fs/promises';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { ScanpathLayer } from '../../shared/figures/Fixations.tsx';
import type { Scanpath } from '../gaze/scanpaths.ts';
import type { SizedMap } from '../geometry/fit.ts';
import type { Rectangle } from '../geometry/placement.ts';
import { deserialize } from '../io/serialization.ts';
import { decodeRgbImage, openImage, openRgbImage, type RgbImage } from '../stimuli/decode.ts';
import type { ImageSource } from '../stimuli/decoding.ts';
import { writeFileAtomic } from '../utils/files.ts';
import { blendMap } from './blend-map.ts';

export interface GazeImageSpec {
  /** The file is a JPEG if this ends in .jpg or .jpeg, and otherwise a PNG. */
  path: string;
  /** The map covers `region`. Its values and `opacity` are from 0 to 1. */
  heatMap?: { map: SizedMap; opacity: number };
  scanpaths: Scanpath[];
}

/** The files that are rendered from one image. */
export interface GazeImageBatch {
  source: ImageSource;
  /** The part of the image that is rendered, at its own resolution. */
  region: Rectangle;
  watermark: string;
  files: GazeImageSpec[];
}

async function writeGazeImage(
  original: RgbImage,
  { region, watermark }: GazeImageBatch,
  { path, heatMap, scanpaths }: GazeImageSpec,
): Promise<void> {
  const image = openRgbImage(heatMap ? blendMap(original, heatMap.map, heatMap.opacity) : original);
  if (scanpaths.length > 0 || watermark) {
    const svg = renderToStaticMarkup(createElement(ScanpathLayer, { scanpaths, region, watermark }));
    image.composite([{ input: Buffer.from(svg), left: 0, top: 0 }]).removeAlpha();
  }
  const encoded = /\.jpe?g$/i.test(path) ? image.jpeg({ quality: 90, chromaSubsampling: '4:4:4' }) : image.png();
  await writeFileAtomic(path, async (temporaryPath) => {
    await encoded.toFile(temporaryPath);
  });
}

/** Writes the files of the `GazeImageBatch` that is serialized at `serializedPath`. */
export default async function writeGazeImages({ serializedPath }: { serializedPath: string }): Promise<void> {
  const batch = deserialize(await readFile(serializedPath)) as GazeImageBatch;
  const original = await decodeRgbImage(openImage(batch.source).extract(batch.region));
  for (const file of batch.files) await writeGazeImage(original, batch, file);
}
