import { openRgbImage, decodeRgbImage } from '../../stimuli/decode.ts';
import { computeAugmentationCrop, isMirroredAugmentation, type Augmentation } from '../../stimuli/augmentations.ts';
import { listGroupImages, buildGroupPixels, type GroupPixels } from './group-pixels.ts';

export default async function augmentPixels(
  augmentation: Augmentation,
  { pixels }: { pixels: GroupPixels },
): Promise<GroupPixels> {
  const augmented = listGroupImages(pixels).map((image, imageIndex) =>
    decodeRgbImage(
      openRgbImage(image)
        .extract(computeAugmentationCrop(augmentation, imageIndex, image))
        .resize(image.width, image.height, { fit: 'fill' })
        .flop(isMirroredAugmentation(augmentation)),
    ),
  );
  return buildGroupPixels(await Promise.all(augmented));
}
