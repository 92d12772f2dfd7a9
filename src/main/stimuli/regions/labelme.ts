// LabelMe's JSON files, one per image.
import { z } from 'zod';
import { computeDistance, type Point } from '../../geometry/points.ts';
import { createFileError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { openMask, decodeRgbImage } from '../decode.ts';
import { createSize, imageLengthSchema, parseDocument, regionLabelSchema, type AnnotatedImage } from './annotations.ts';
import { createCircle, createPolygon, createRectangle, type MaskShape } from './rasterize.ts';

const shapeSchema = z.object({
  label: regionLabelSchema,
  points: z.array(z.tuple([z.number(), z.number()])).max(LIMITS.polygonVertices),
  shape_type: z.string().nullish(),
  mask: z.string().nullish(),
});

const fileSchema = z.object({
  imagePath: z.string(),
  imageWidth: imageLengthSchema,
  imageHeight: imageLengthSchema,
  shapes: z.array(shapeSchema),
});

const TYPES_WITHOUT_AREA = ['point', 'points', 'line', 'linestrip'];

/** `png` is base64, covers the shape's bounding box, and is not black inside the shape. */
function createPatch(png: string, corner: Point): MaskShape {
  const [left, top] = corner.map(Math.trunc);
  return async ({ pixels, width, height }) => {
    const patch = await decodeRgbImage(openMask(Buffer.from(png, 'base64')));
    for (let y = Math.max(0, top); y < Math.min(height, top + patch.height); y++)
      for (let x = Math.max(0, left); x < Math.min(width, left + patch.width); x++)
        if (patch.pixels[3 * ((y - top) * patch.width + x - left)] > 0) pixels[y * width + x] = 255;
  };
}

function createShape(file: string, { label, points, shape_type, mask }: z.output<typeof shapeSchema>): MaskShape {
  const type = shape_type ?? 'polygon';
  if (type === 'rectangle' && points.length === 2) return createRectangle(points[0], points[1]);
  if (type === 'circle' && points.length === 2) return createCircle(points[0], computeDistance(points[0], points[1]));
  if (type === 'mask' && mask && points.length === 2) return createPatch(mask, points[0]);
  // Programs derived from LabelMe save all four corners of a rectangle.
  if (/^(polygon|rotation|(oriented_)?rectangle)$/.test(type) && points.length >= 3) return createPolygon(points);
  throw createFileError(file, `the shape "${label}" is a "${type}" of ${points.length} points, which cannot be read.`);
}

export function parseLabelMe(file: string, document: unknown): AnnotatedImage {
  const { imagePath, imageWidth, imageHeight, shapes } = parseDocument(file, 'LabelMe', fileSchema, document);
  const { area = [], outline = [] } = Object.groupBy(shapes, ({ shape_type }) =>
    TYPES_WITHOUT_AREA.includes(shape_type ?? '') ? 'outline' : 'area',
  );
  return {
    imageName: imagePath,
    size: createSize(imageWidth, imageHeight),
    isUpright: true,
    shapes: area.map((shape) => ({ label: shape.label, shape: createShape(file, shape) })),
    skipped: outline.map(({ label, shape_type }) => `${shape_type ?? ''} "${label}"`),
  };
}
