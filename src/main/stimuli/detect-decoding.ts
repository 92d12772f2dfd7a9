// Decides from a file's header and sample values how it is decoded.
import type { Metadata } from 'sharp';
import { UserError } from '../utils/errors.ts';
import { openSamples } from './decode.ts';
import type { Decoding } from './decoding.ts';
import type { OrientationMode } from './orientation.ts';

/** Filtering leaves samples slightly outside their nominal range. This is the accepted fraction of that range. */
const RANGE_TOLERANCE = 0.25;
const CONVERSION_ADVICE = 'Save it with 8 or 16 bits per channel, as grey or RGB.';

/** A floating-point TIFF does not state which value is white. Returns the gain for `Decoding`, if it needs one. */
async function detectFloatGain(bytes: Uint8Array, { space }: Metadata): Promise<number | undefined> {
  const [{ min, max, mean }] = (await openSamples(bytes).stats()).channels;
  const fitsRange = (white: number): boolean => min >= -RANGE_TOLERANCE * white && max <= (1 + RANGE_TOLERANCE) * white;
  // Linear light may have highlights far above 1.
  if (space === 'scrgb' && mean <= 1 + RANGE_TOLERANCE) return undefined;
  if (space === 'b-w' && fitsRange(1)) return 255;
  if (space === 'b-w' && max > 1 + RANGE_TOLERANCE && fitsRange(255)) return undefined;
  const range = `${Number(min.toPrecision(3))} to ${Number(max.toPrecision(3))}`;
  throw new UserError(
    `its floating-point values run from ${range}, so black and white are unknown. ${CONVERSION_ADVICE}`,
  );
}

/** Returns the file's EXIF orientation, which is 1 if it has none, and its decoding under `mode`. */
export async function detectDecoding(
  bytes: Uint8Array,
  mode: OrientationMode,
): Promise<{ orientation: number; decoding: Decoding | null }> {
  const metadata = await openSamples(bytes).metadata();
  const { orientation = 1, space, depth, hasAlpha } = metadata;
  const isGreyFloat = space === 'b-w' && depth === 'float';
  // libvips scales the alpha channel of these wrongly.
  if (hasAlpha && (isGreyFloat || space === 'labs'))
    throw new UserError(
      `a Lab or floating-point grey image cannot be read with an alpha channel. ${CONVERSION_ADVICE}`,
    );
  const decoding: Decoding = {};
  if (orientation > 1 && mode === 'ignore') decoding.ignoredOrientation = orientation;
  const gain = isGreyFloat || space === 'scrgb' ? await detectFloatGain(bytes, metadata) : undefined;
  if (gain) decoding.gain = gain;
  if (hasAlpha && (space === 'lab' || space === 'scrgb')) decoding.convertsFirst = true;
  return { orientation, decoding: Object.keys(decoding).length > 0 ? decoding : null };
}
