// Types and schemas that the annotation readers share.
import { z } from 'zod';
import type { Size } from '../../geometry/placement.ts';
import { createFileError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import type { MaskShape } from './rasterize.ts';

export interface AnnotatedImage {
  /** The name as it is spelled in the annotation file. */
  imageName: string;
  /** The size of the annotated image, or null if the file does not state it. */
  size: Size | null;
  /** Whether the annotation program is known to apply the image's EXIF orientation. */
  isUpright: boolean;
  shapes: { label: string; shape: MaskShape }[];
  /** The annotations that enclose no area, such as `point "nose"`. */
  skipped: string[];
}

export const imageLengthSchema = z.int().min(1).max(LIMITS.imagePixels).nullish();
export const regionLabelSchema = z.string().trim().min(1).max(200);

export function createSize(width: number | null | undefined, height: number | null | undefined): Size | null {
  return width && height ? { width, height } : null;
}

/** Returns `document` as `schema` parses it, or throws an error that names the first invalid field. */
export function parseDocument<Output>(
  file: string,
  format: string,
  schema: z.ZodType<Output>,
  document: unknown,
): Output {
  const result = schema.safeParse(document);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw createFileError(file, `this is not a valid ${format} file (${z.core.toDotPath(path)}: ${message}).`);
}
