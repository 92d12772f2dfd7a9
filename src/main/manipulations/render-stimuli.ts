// Renders stimuli at their size on the screen. The runner and a tracker's software get the same file.
import { writeFile } from 'node:fs/promises';
import sharp from 'sharp';
import type { StimulusImageSpec, NoiseMaskSpec } from '../behaviour/tasks/script.ts';
import { getCentralSquare } from '../geometry/placement.ts';
import { openImage, openRgbImage, decodeRgbImage } from '../stimuli/decode.ts';
import { readImageSource, type ImageSource, type ImageSourceFile } from '../stimuli/decoding.ts';
import { generatePinkNoise } from '../stimuli/noise-mask.ts';
import { UserError } from '../utils/errors.ts';
import { createSeededRandom } from '../utils/random.ts';
import { applyTransforms, createNoiseRandom } from './apply-chain.ts';
import { resolveTransforms } from './resolve-transforms.ts';

const PNG_OPTIONS = { compressionLevel: 2 };

/**
 * Returns a PNG. The condition is applied at the image's original resolution, as for a network, before it is resized.
 */
export async function renderStimulusImage(
  stimulus: StimulusImageSpec,
  source: ImageSource,
  digest: string,
): Promise<Buffer> {
  const { condition, boxes, seed, square, width, height } = stimulus;
  const transforms = resolveTransforms(condition, new Map(Object.entries(boxes)));
  if (!transforms) throw new UserError(`A box of "${condition}" has no position on the image.`);
  const transformed = await applyTransforms(
    await decodeRgbImage(openImage(source)),
    transforms,
    createNoiseRandom(seed, digest),
  );
  const image = square ? openRgbImage(transformed).extract(getCentralSquare(transformed)) : openRgbImage(transformed);
  return image.resize(width, height, { fit: 'fill' }).png(PNG_OPTIONS).toBuffer();
}

export function renderNoiseMask({ seed, number, width, height }: NoiseMaskSpec): Promise<Buffer> {
  const levels = generatePinkNoise({ width, height }, createSeededRandom(seed, 'mask', number));
  return sharp(levels, { raw: { width, height, channels: 1 } })
    .png(PNG_OPTIONS)
    .toBuffer();
}

export type StimulusFileRequest = { path: string } & (
  NoiseMaskSpec | (StimulusImageSpec & ImageSourceFile & { digest: string })
);

export default async function writeStimulusImages({
  pictures: requests,
}: {
  pictures: StimulusFileRequest[];
}): Promise<void> {
  const writeImage = async (request: StimulusFileRequest): Promise<void> =>
    writeFile(
      request.path,
      await (request.kind === 'noise'
        ? renderNoiseMask(request)
        : renderStimulusImage(request, await readImageSource(request), request.digest)),
    );
  await Promise.all(requests.map(writeImage));
}
