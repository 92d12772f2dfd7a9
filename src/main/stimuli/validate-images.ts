import { readFile } from 'node:fs/promises';
import { chunk } from 'es-toolkit';
import type { Size } from '../geometry/placement.ts';
import { hashBytes } from '../utils/digest.ts';
import { describeError, createFileError, combineErrors, UserError } from '../utils/errors.ts';
import { checkFileSize, LIMITS } from '../utils/limits.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { MID_GREY, openImage, readImageSize, createThumbnail } from './decode.ts';
import type { Decoding } from './decoding.ts';
import { detectDecoding } from './detect-decoding.ts';
import { computeFingerprint } from './fingerprint.ts';
import type { OrientationMode } from './orientation.ts';

export interface ValidatedFile extends Size {
  file: string;
  digest: string;
  decoding: Decoding | null;
}

export interface ValidatedImage extends ValidatedFile {
  thumbnail: Uint8Array;
  fingerprint: Uint8Array;
  /** The file's EXIF orientation, which is 1 if it has none. */
  orientation: number;
  /** The decoder's warning, if the file breaks its format's rules and was decoded nevertheless. */
  warning: string | null;
}

interface ValidationOptions {
  orientationMode?: OrientationMode;
  /** False while other images are being decoded: libvips has one error buffer, so a message may be another file's. */
  isExclusive?: boolean;
}

const CONCURRENT_FILE_COUNT = 8;
/** libjpeg's warnings that it replaced pixels. Other warnings, such as of padding between markers, lose none. */
const DATA_LOSS_WARNING = /premature end|bad Huffman|bad arithmetic|instead of RST/i;

const getFirstLine = (error: unknown): string => describeError(error).split('\n')[0];

/** Creating the thumbnail decodes every pixel, which verifies that the file is complete. */
export async function validateImageBytes(
  file: string,
  bytes: Uint8Array,
  { orientationMode = 'apply', isExclusive = true }: ValidationOptions,
): Promise<ValidatedImage> {
  try {
    const { orientation, decoding } = await detectDecoding(bytes, orientationMode);
    const source = { bytes, decoding };
    let warning: string | null = null;
    const thumbnail = await createThumbnail(openImage(source, MID_GREY, { failOn: 'warning' })).catch(
      (error: unknown) => {
        if (!isExclusive || DATA_LOSS_WARNING.test(describeError(error))) throw error;
        warning = getFirstLine(error);
        return createThumbnail(openImage(source));
      },
    );
    const size = await readImageSize(openImage(source));
    const fingerprint = await computeFingerprint(thumbnail);
    return { file, digest: hashBytes(bytes), ...size, decoding, thumbnail, fingerprint, orientation, warning };
  } catch (error) {
    const detail = getFirstLine(error);
    if (error instanceof UserError) throw createFileError(file, detail);
    if (/pixel limit|maximum resolution/.test(detail))
      throw createFileError(
        file,
        `the image has more than ${LIMITS.imagePixels / 1e6} megapixels, which is the limit.`,
      );
    throw createFileError(file, `the image is corrupt or is not an image (${detail}).`);
  }
}

export async function validateImageFile(file: string, options: ValidationOptions = {}): Promise<ValidatedImage> {
  await checkFileSize(file, LIMITS.imageBytes);
  return validateImageBytes(file, await readFile(file), options);
}

/**
 * Runs `validate` on `items` concurrently, and throws all failures in one error. `retry` runs exclusively on each
 * failed item.
 */
export async function validateInBatches<Item, Result>(
  items: Item[],
  validate: (item: Item) => Promise<Result>,
  onProgress: ProgressCallback,
  retry?: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const errorMessages: string[] = [];
  for (const batch of chunk(items, CONCURRENT_FILE_COUNT)) {
    for (const [index, firstOutcome] of (await Promise.allSettled(batch.map(validate))).entries()) {
      const [outcome] =
        firstOutcome.status === 'rejected' && retry ? await Promise.allSettled([retry(batch[index])]) : [firstOutcome];
      if (outcome.status === 'fulfilled') results.push(outcome.value);
      else errorMessages.push(describeError(outcome.reason));
    }
    onProgress({ fraction: (results.length + errorMessages.length) / items.length });
  }
  if (errorMessages.length > 0) throw combineErrors(errorMessages);
  return results;
}

/**
 * `validateInBatches` for validations that decode images. `validate` passes `isExclusive` on to `validateImageFile`.
 */
export function validateImages<Item, Result>(
  items: Item[],
  validate: (item: Item, isExclusive: boolean) => Promise<Result>,
  onProgress: ProgressCallback,
): Promise<Result[]> {
  return validateInBatches(
    items,
    (item) => validate(item, false),
    onProgress,
    (item) => validate(item, true),
  );
}
