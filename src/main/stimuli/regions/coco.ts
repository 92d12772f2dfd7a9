// COCO's JSON files of object annotations: polygons, run-length masks and bounding boxes.
import { chunk } from 'es-toolkit';
import { z } from 'zod';
import type { Point } from '../../geometry/points.ts';
import { createFileError, UserError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { createSize, imageLengthSchema, parseDocument, regionLabelSchema, type AnnotatedImage } from './annotations.ts';
import { createPolygon, createRectangle, type MaskShape } from './rasterize.ts';

const idSchema = z.union([z.number(), z.string()]).transform(String);
const coordinatesSchema = z
  .array(z.number())
  .max(2 * LIMITS.polygonVertices)
  .refine(({ length }) => length % 2 === 0, 'expected pairs of x and y');
const runLengthSchema = z.object({
  size: z.tuple([z.int(), z.int()]),
  counts: z.union([z.string(), z.array(z.int())]),
});

const annotationSchema = z.object({
  image_id: idSchema,
  category_id: idSchema,
  segmentation: z
    .union([z.array(coordinatesSchema), coordinatesSchema.transform((polygon) => [polygon]), runLengthSchema])
    .nullish(),
  bbox: z.array(z.number()).nullish(),
});

const fileSchema = z.object({
  images: z.array(
    z.object({ id: idSchema, file_name: z.string(), width: imageLengthSchema, height: imageLengthSchema }),
  ),
  categories: z.array(z.object({ id: idSchema, name: regionLabelSchema })),
  annotations: z.array(annotationSchema),
});

/**
 * Each number is a sequence of 5-bit groups, lowest first, in two's complement. A character is 48 plus its group, plus
 * 32 if another follows. From the fourth on, a number is the difference from the run length two positions earlier.
 */
function decodeRunLengths(text: string): number[] {
  const runLengths: number[] = [];
  let value = 0;
  let scale = 1;
  for (const character of text) {
    const code = character.charCodeAt(0) - 48;
    value += (code % 32) * scale;
    scale *= 32;
    if (code >= 32) continue;
    const signedValue = code >= 16 ? value - scale : value;
    runLengths.push(signedValue + (runLengths.length > 2 ? runLengths[runLengths.length - 2] : 0));
    value = 0;
    scale = 1;
  }
  return runLengths;
}

/** Runs go down the columns, and alternate between outside and inside. */
function createRunLengthMask({ size, counts }: z.output<typeof runLengthSchema>): MaskShape {
  return ({ pixels, width, height }) => {
    const runLengths = typeof counts === 'string' ? decodeRunLengths(counts) : counts;
    const pixelCount = runLengths.reduce((total, length) => total + (length >= 0 ? length : NaN), 0);
    if (size[0] !== height || size[1] !== width || pixelCount !== pixels.length)
      throw new UserError(`a run-length mask does not cover its image of ${width} x ${height}`);
    let start = 0;
    runLengths.forEach((length, runIndex) => {
      if (runIndex % 2 === 1)
        for (let index = start; index < start + length; index++)
          pixels[(index % height) * width + Math.floor(index / height)] = 255;
      start += length;
    });
  };
}

/** The bounding box counts only if the annotation has no segmentation. */
function createShapes({ segmentation, bbox }: z.output<typeof annotationSchema>): MaskShape[] {
  if (segmentation && !Array.isArray(segmentation)) return [createRunLengthMask(segmentation)];
  const polygons = segmentation?.filter(({ length }) => length >= 6) ?? [];
  if (polygons.length > 0) return polygons.map((polygon) => createPolygon(chunk(polygon, 2) as Point[]));
  const [left = 0, top = 0, width = 0, height = 0] = bbox ?? [];
  return width > 0 && height > 0 ? [createRectangle([left, top], [left + width, top + height])] : [];
}

export function parseCoco(file: string, document: unknown): AnnotatedImage[] {
  const { images, categories, annotations } = parseDocument(file, 'COCO', fileSchema, document);
  const labelsById = new Map(categories.map(({ id, name }) => [id, name]));
  const imagesById = new Map(
    images.map(({ id, file_name, width, height }): [string, AnnotatedImage] => [
      id,
      { imageName: file_name, size: createSize(width, height), isUpright: false, shapes: [], skipped: [] },
    ]),
  );
  if (imagesById.size < images.length || labelsById.size < categories.length)
    throw createFileError(file, 'two images or two categories have the same "id".');
  annotations.forEach((annotation, index) => {
    const image = imagesById.get(annotation.image_id);
    const label = labelsById.get(annotation.category_id);
    if (!image || !label)
      throw createFileError(
        file,
        `annotations[${index}] has ${image ? 'a "category_id"' : 'an "image_id"'} that the file does not list.`,
      );
    const shapes = createShapes(annotation);
    if (shapes.length === 0) image.skipped.push(`annotation "${label}"`);
    for (const shape of shapes) image.shapes.push({ label, shape });
  });
  return [...imagesById.values()];
}
