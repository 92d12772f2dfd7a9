// Generates aligned, averaged or morphed faces, and writes them as files for an import to store.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import sharp, { type Sharp } from 'sharp';
import type { Size } from '../../geometry/placement.ts';
import { computeWeightedMeanShape, type Point } from '../../geometry/points.ts';
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { validateInBatches, validateImageFile, type ValidatedFile, type ValidatedImage } from '../validate-images.ts';
import { MID_GREY, openRgbImage } from '../decode.ts';
import { readImageSource, type ImageSourceFile } from '../decoding.ts';
import { computeLuminanceSpread, matchImageStatistics, type MaskedImage } from '../matching.ts';
import { averageFaces, createFramedFace, generateMorphs, type FaceImage, type FramedFace } from './blend.ts';
import { decodeBinaryMask, drawInnerFaceMask } from './inner-face.ts';
import type { FaceGenerationSettings } from './settings.ts';

export interface SourceFace extends Size, ImageSourceFile {
  path: string;
  /** The landmarks, which are empty if no operation needs them. */
  points: Point[];
  /** The file of the face's region mask, if matching is restricted to a region. */
  region?: string;
}

export interface GeneratedFace extends ValidatedImage {
  points: Point[];
  mask: ValidatedFile | null;
}

/** The approximate fractions of the run time taken by morphing, matching and writing. */
const PROGRESS_WEIGHTS = [0.4, 0.3, 0.3];

async function* synthesizeFaces(groups: SourceFace[][], settings: FaceGenerationSettings): AsyncGenerator<FaceImage> {
  const frame = settings.align ? settings : null;
  const frameSource = (source: SourceFace): FramedFace =>
    createFramedFace(() => readImageSource(source), source.points, frame);
  const averageGroup = (group: SourceFace[]): Promise<FaceImage> =>
    group.length === 1 && !frame
      ? frameSource(group[0]).load()
      : averageFaces(group.map(frameSource), frame ?? group[0]);
  if (settings.kind === 'morph')
    yield* generateMorphs([await averageGroup(groups[0]), await averageGroup(groups[1])], settings);
  else for (const group of groups) yield await averageGroup(group);
}

/** Aligned faces, and a continuum's, share the mask of their mean shape, so that its outline is no cue. */
async function createMasks(
  faces: FaceImage[],
  groups: SourceFace[][],
  settings: FaceGenerationSettings,
): Promise<(Uint8Array | null)[]> {
  const { mask, align, kind } = settings;
  const isShared = (align || kind === 'morph') && faces.every(({ points }) => points.length === faces[0].points.length);
  if (mask !== 'none' && isShared) {
    const sharedMask = await decodeBinaryMask(
      drawInnerFaceMask(mask, computeWeightedMeanShape(faces.map(({ points }) => points)), faces[0]),
      faces[0],
    );
    return faces.map(() => sharedMask);
  }
  const masks: (Uint8Array | null)[] = [];
  for (const [index, face] of faces.entries()) {
    const region = groups.at(index)?.[0].region;
    const maskBytes = mask === 'none' ? region && (await readFile(region)) : drawInnerFaceMask(mask, face.points, face);
    masks.push(maskBytes ? await decodeBinaryMask(maskBytes, face) : null);
  }
  return masks;
}

function listMaskedPixels(mask: Uint8Array | null, { width, height }: Size): Int32Array {
  return new Int32Array(width * height).map((_, index) => index).filter((index) => !mask || mask[index] > 0);
}

export default async function generateFaceImages(
  {
    groups,
    making: settings,
    directory: outputDirectory,
  }: { groups: SourceFace[][]; making: FaceGenerationSettings; directory: string },
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<{ faces: GeneratedFace[]; spread: [mean: number, sd: number] }> {
  const faceCount = settings.kind === 'morph' ? settings.levels : groups.length;
  const faces: FaceImage[] = [];
  for await (const face of synthesizeFaces(groups, settings))
    onProgress({ fraction: (PROGRESS_WEIGHTS[0] * faces.push(face)) / faceCount });

  const masks = await createMasks(faces, groups, settings);
  const pixelIndicesByMask = new Map<unknown, Int32Array>();
  const masked = faces.map((face, index): MaskedImage => {
    const mask = masks[index];
    const key = masks[index] ?? face.width * face.height;
    const inside = pixelIndicesByMask.getOrInsertComputed(key, () => listMaskedPixels(mask, face));
    if (inside.length === 0) throw createFileError((groups.at(index) ?? groups[0])[0].path, 'its mask is empty.');
    if (mask && settings.mask !== 'none')
      for (let pixel = 0; pixel < mask.length; pixel++)
        if (mask[pixel] === 0)
          face.pixels[3 * pixel] = face.pixels[3 * pixel + 1] = face.pixels[3 * pixel + 2] = MID_GREY.r;
    return { ...face, inside };
  });
  if (settings.match.length > 0 && faceCount > 1)
    matchImageStatistics(masked, settings.match, (fraction) =>
      onProgress({ fraction: PROGRESS_WEIGHTS[0] + PROGRESS_WEIGHTS[1] * fraction }),
    );

  await mkdir(outputDirectory, { recursive: true });
  const writePng = async (name: string, image: Sharp): ReturnType<typeof validateImageFile> => {
    await image.png({ compressionLevel: 3 }).toFile(join(outputDirectory, name));
    return validateImageFile(join(outputDirectory, name));
  };
  const maskFiles = new Map<Uint8Array, Promise<ValidatedFile>>();
  const writeFace = async (index: number): Promise<GeneratedFace> => {
    const face = faces[index];
    const mask = masks[index];
    const raw = { width: face.width, height: face.height, channels: 1 } as const;
    if (mask && !maskFiles.has(mask)) maskFiles.set(mask, writePng(`mask-${index}.png`, sharp(mask, { raw })));
    const maskFile = mask && (await maskFiles.get(mask));
    return { ...(await writePng(`${index}.png`, openRgbImage(face))), points: face.points, mask: maskFile ?? null };
  };
  return {
    faces: await validateInBatches([...faces.keys()], writeFace, ({ fraction }) =>
      onProgress({ fraction: 1 - PROGRESS_WEIGHTS[2] * (1 - fraction) }),
    ),
    spread: computeLuminanceSpread(masked),
  };
}
