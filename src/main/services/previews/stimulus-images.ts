// Renders the previews that are derived from a stored image. This module loads sharp, so import it lazily.
import type { Sharp } from 'sharp';
import { getAnalysedRegion } from '../../geometry/fit.ts';
import { applyTransforms, createNoiseRandom } from '../../manipulations/apply-chain.ts';
import { expandConditions } from '../../manipulations/conditions.ts';
import { resolveTransforms } from '../../manipulations/resolve-transforms.ts';
import { renderStimulusImage as renderDisplayedStimulus } from '../../manipulations/render-stimuli.ts';
import type { Project } from '../../project/project.ts';
import { loadBlob } from '../../project/repositories/blobs.ts';
import { createBoxLookup } from '../../project/repositories/boxes.ts';
import { loadImageSource } from '../../project/repositories/image-files.ts';
import { loadImageById, type StoredImage } from '../../project/repositories/images.ts';
import { loadMaskBytes } from '../../project/repositories/regions.ts';
import { openImage, openMask, openRgbImage, decodeRgbImage, createThumbnail } from '../../stimuli/decode.ts';
import type { PreviewRequest, RenderedPreview } from './preview-request.ts';
import { renderSpotlightImage } from './spotlight-images.ts';

/** Limits the longer edge of a panorama, in pixels. */
const MAX_PREVIEW_LENGTH = 8192;

function shrinkToFit(image: Sharp, maxSizePx: number): Sharp {
  return image.resize({ width: maxSizePx, height: maxSizePx, fit: 'inside', withoutEnlargement: true });
}

async function encodeJpeg(image: Sharp, quality = 92): Promise<RenderedPreview> {
  return { type: 'image/jpeg', bytes: await image.jpeg({ quality }).toBuffer() };
}

/** Uses the transforms that a study tests with. If a box of `condition` has no position, the image is unchanged. */
async function applyTestCondition(
  project: Project,
  image: StoredImage,
  { condition, boxes, seed }: Extract<PreviewRequest, { kind: 'condition' }>,
): Promise<Sharp> {
  const transforms =
    resolveTransforms(expandConditions([condition])[0], createBoxLookup(project, boxes, image.set)(image)) ?? [];
  const original = await decodeRgbImage(openImage(loadImageSource(project, image)));
  return openRgbImage(await applyTransforms(original, transforms, createNoiseRandom(seed, image.digest)));
}

export async function renderStimulusImage(
  project: Project,
  request: Exclude<PreviewRequest, { kind: 'gaze-map' | 'saliency-map' | 'tested' | 'noise' }>,
): Promise<RenderedPreview> {
  const image = loadImageById(project, request.image);
  const openOriginal = (): Sharp => openImage(loadImageSource(project, image));
  switch (request.kind) {
    case 'thumbnail':
      return {
        type: 'image/jpeg',
        bytes: image.thumbnail ? loadBlob(project, image.thumbnail) : await createThumbnail(openOriginal()),
      };
    case 'whole':
      return encodeJpeg(shrinkToFit(openOriginal(), request.size));
    case 'analysed': {
      const region = getAnalysedRegion(image, request.fit);
      const elongation = Math.max(region.width / region.height, region.height / region.width);
      const maxLength = Math.min(MAX_PREVIEW_LENGTH, Math.round(request.size * elongation));
      return encodeJpeg(shrinkToFit(openOriginal().extract(region), maxLength));
    }
    case 'condition':
      return encodeJpeg(shrinkToFit(await applyTestCondition(project, image, request), request.size), 95);
    case 'mask':
      return {
        type: 'image/png',
        bytes: await shrinkToFit(openMask(loadMaskBytes(project, request)), request.size)
          .png()
          .toBuffer(),
      };
    case 'shown':
      return {
        type: 'image/png',
        bytes: await renderDisplayedStimulus(request, loadImageSource(project, image), image.digest),
      };
    case 'manipulated':
      return { type: 'image/png', bytes: await renderSpotlightImage(project, request, image) };
  }
}
