// Writes each image in each requested condition, at its original size.
import { writeFile } from 'node:fs/promises';
import { openImage, openRgbImage, decodeRgbImage } from '../stimuli/decode.ts';
import { readImageSource, type ImageSourceFile } from '../stimuli/decoding.ts';
import { createOutputPath } from '../utils/files.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { applyTransforms, createNoiseRandom } from './apply-chain.ts';
import type { ResolvedTransform } from './resolve-transforms.ts';

export interface ConditionExportImage extends ImageSourceFile {
  digest: string;
  /** The transforms by output path, which is relative to the output directory. */
  versions: Record<string, ResolvedTransform[]>;
}

export default async function exportConditionImages(
  { images, directory: outputDirectory, seed }: { images: ConditionExportImage[]; directory: string; seed: number },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<void> {
  for (const [index, { digest, versions, ...sourceFile }] of images.entries()) {
    const original = await decodeRgbImage(openImage(await readImageSource(sourceFile)));
    const writeVersion = async ([path, transforms]: [string, ResolvedTransform[]]): Promise<void> => {
      const image = await applyTransforms(original, transforms, createNoiseRandom(seed, digest));
      await writeFile(
        await createOutputPath(outputDirectory, path),
        await openRgbImage(image).png({ compressionLevel: 3 }).toBuffer(),
      );
    };
    await Promise.all(Object.entries(versions).map(writeVersion));
    onProgress({ fraction: (index + 1) / images.length });
  }
}
