import type { ImageScaling } from '../../geometry/canvas.ts';
import { applyTransforms, createNoiseRandom } from '../../manipulations/apply-chain.ts';
import type { ResolvedTransform } from '../../manipulations/resolve-transforms.ts';
import { openRgbImage, decodeScaledImage, type RgbImage } from '../../stimuli/decode.ts';
import { buildGroupPixels, type GroupPixels } from './group-pixels.ts';

/**
 * Returns a continuum in one condition: each image is transformed at its original size, and then resized without
 * cropping. Unless the fit is `whole`, it is stretched to a square.
 */
export default async function transformContinuum(
  {
    links: transforms,
    digests,
    seed,
    ...scaling
  }: ImageScaling & { links: ResolvedTransform[]; digests: string[]; seed: number },
  { pictures: images }: { pictures: RgbImage[] },
): Promise<GroupPixels> {
  const transformed = images.map(async (image, level) =>
    decodeScaledImage(
      openRgbImage(await applyTransforms(image, transforms, createNoiseRandom(seed, digests[level]))),
      scaling,
      1,
    ),
  );
  return buildGroupPixels(await Promise.all(transformed));
}
