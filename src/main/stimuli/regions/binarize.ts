// Distinguishes a white-on-black mask from a label image and from a photograph.
import type { Size } from '../../geometry/placement.ts';
import { UserError } from '../../utils/errors.ts';
import { openSamples } from '../decode.ts';
import type { ImageSource } from '../decoding.ts';
import type { MaskPixels } from './rasterize.ts';

const MAX_SIZE = 4096;
/** Levels within this distance of 0 or 255 are black or white to the eye. */
const EXTREME_MARGIN = 32;
/** A mask's edges are monotonic ramps. A photograph has local extrema in more than this fraction of its pixels. */
const MAX_EXTREMUM_FRACTION = 0.02;
/** A grey image with more constant levels than this is a smooth gradient. */
const MAX_GREY_LABELS = 100;
const MAX_COLOUR_LABELS = 4096;
const MIN_BLACK_OR_WHITE_FRACTION = 0.1;

interface Samples extends Size {
  /** 0xRRGGBB, on black. */
  colours: Uint32Array;
  /** The largest of each pixel's three channels. */
  levels: Uint8Array;
  opacities: Uint8Array;
  isGrey: boolean;
  isLossy: boolean;
}

/** Reads the file's own values. A colour profile or a reduction to 8 bits would round a label of 1 to 0. */
async function readSamples(source: ImageSource): Promise<Samples> {
  const image = openSamples(source, { ignoreIcc: true });
  const { depth, format } = await image.metadata();
  const is16Bit = depth === 'ushort' || depth === 'short';
  const { data, info } = await image
    .resize(MAX_SIZE, MAX_SIZE, { fit: 'inside', kernel: 'nearest', withoutEnlargement: true })
    .toColourspace(is16Bit ? 'rgb16' : 'srgb')
    .raw({ depth: is16Bit ? 'ushort' : 'uchar' })
    .toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info;
  const values = is16Bit ? new Uint16Array(new Uint8Array(data).buffer).map((value) => Math.ceil(value / 257)) : data;
  const colours = new Uint32Array(width * height);
  const levels = new Uint8Array(width * height);
  const opacities = new Uint8Array(width * height);
  let isGrey = true;
  for (let index = 0; index < levels.length; index++) {
    const offset = index * channels;
    opacities[index] = channels === 4 ? values[offset + 3] : 255;
    const red = Math.round((values[offset] * opacities[index]) / 255);
    const green = Math.round((values[offset + 1] * opacities[index]) / 255);
    const blue = Math.round((values[offset + 2] * opacities[index]) / 255);
    colours[index] = (red << 16) | (green << 8) | blue;
    levels[index] = Math.max(red, green, blue);
    if (levels[index] - Math.min(red, green, blue) > EXTREME_MARGIN) isGrey = false;
  }
  return { width, height, colours, levels, opacities, isGrey, isLossy: ['jpeg', 'webp', 'heif'].includes(format) };
}

const isMidLevel = (level: number): boolean => level >= EXTREME_MARGIN && level <= 255 - EXTREME_MARGIN;

/**
 * Returns the fraction of pixels at which a row changes between rising and falling in small steps, at a middle level.
 */
function measureTexture({ levels }: Samples): number {
  let extremumCount = 0;
  let lastStep = 0;
  for (let index = 1; index < levels.length; index++) {
    const step = levels[index] - levels[index - 1];
    if (step === 0) continue;
    const isSmallStep = Math.min(Math.abs(step), Math.abs(lastStep)) < EXTREME_MARGIN;
    if (step * lastStep < 0 && isSmallStep && isMidLevel(levels[index - 1])) extremumCount++;
    lastStep = step;
  }
  return extremumCount / levels.length;
}

/**
 * Returns the number of label colours, or 0 unless most pixels that are neither black nor white lie in constant areas.
 */
function countLabels({ colours, levels, width, isGrey }: Samples, blackLevel: number): number {
  const labels = new Set<number>();
  let candidateCount = 0;
  let constantCount = 0;
  for (let index = 0; index < levels.length; index++) {
    if (levels[index] <= blackLevel || (isGrey && levels[index] > 255 - EXTREME_MARGIN)) continue;
    candidateCount++;
    if (colours[index] !== colours[index + 1] || colours[index] !== colours[index + width]) continue;
    constantCount++;
    labels.add(colours[index]);
  }
  const isLabelImage =
    2 * constantCount >= candidateCount && labels.size <= (isGrey ? MAX_GREY_LABELS : MAX_COLOUR_LABELS);
  return isLabelImage ? labels.size : 0;
}

/**
 * Returns a white-on-black version of a mask, or null if it is one already. In a label image, such as one of 0 and 1 or
 * with a colour per class, every pixel that is not black is inside. `mergesLabels` says that it had several labels.
 */
export async function binarizeMask(source: ImageSource): Promise<(MaskPixels & { mergesLabels: boolean }) | null> {
  const samples = await readSamples(source);
  const { width, height, levels, opacities, isGrey, isLossy } = samples;
  const maxLevel = levels.reduce((max, level) => Math.max(max, level), 0);
  if (maxLevel === 0)
    return opacities.some((opacity) => opacity !== opacities[0])
      ? { width, height, pixels: opacities, mergesLabels: false }
      : null;
  if (measureTexture(samples) > MAX_EXTREMUM_FRACTION)
    throw new UserError(
      'this looks like a photograph, not a mask. A mask is black outside its region, and is best saved as PNG.',
    );

  // Compression leaves noise beside each edge.
  const blackLevel = isLossy ? Math.floor(maxLevel / 4) : 0;
  const labelCount = countLabels(samples, blackLevel);
  const hasBackground = levels.some((level) => level <= blackLevel);
  // Thin shapes of a few dark labels have no constant area.
  const isDark = maxLevel < EXTREME_MARGIN;
  if ((labelCount > 0 || isDark) && (hasBackground || maxLevel === 1)) {
    const pixels = levels.map((level) => (level > blackLevel ? 255 : 0));
    return {
      width,
      height,
      pixels,
      mergesLabels: labelCount > 1 || (isGrey && !isDark && maxLevel > 255 - EXTREME_MARGIN),
    };
  }
  const extremeCount = levels.reduce((count, level) => count + Number(!isMidLevel(level)), 0);
  if (isGrey && !isDark && extremeCount >= MIN_BLACK_OR_WHITE_FRACTION * levels.length) return null;
  throw new UserError('this is not a mask, which is black outside its region, and white or of flat colours inside.');
}
