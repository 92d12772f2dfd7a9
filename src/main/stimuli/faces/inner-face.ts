// The mask that hides hair, ears and background.
import type { Size } from '../../geometry/placement.ts';
import { computeWeightedMeanPoint, type Point } from '../../geometry/points.ts';
import { openMask } from '../decode.ts';
import { BASIC_TEMPLATE, locateFacialFeatures, alignToPupils } from './landmarks.ts';

/** Lengths are in interpupillary distances. */
const OVAL = { minHalfWidth: 0.7, maxHalfWidth: 1, aboveEyes: 0.85, belowMouth: 0.65 };
/** The mask lies slightly inside the outline, which may overlap hair or background. */
const OUTLINE_SCALE = 0.95;

/**
 * Returns the widest SVG ellipse that the face's outline allows. It is computed with the pupils at (-0.5, 0) and (0.5,
 * 0).
 */
function drawOval(points: Point[]): string {
  const { mouth, outline } = locateFacialFeatures(alignToPupils(points, BASIC_TEMPLATE.points));
  const chin = Math.max(...outline.map(([, y]) => y));
  const top = -OVAL.aboveEyes;
  const bottom = Math.min(mouth[1] + OVAL.belowMouth, OUTLINE_SCALE * chin);
  const [x] = computeWeightedMeanPoint(outline);
  const y = (top + bottom) / 2;
  const halfHeight = (bottom - top) / 2;
  const maxHalfWidths = outline.flatMap((point) => {
    const height = Math.abs(point[1] - y) / halfHeight;
    return height < 0.85 ? (OUTLINE_SCALE * Math.abs(point[0] - x)) / Math.sqrt(1 - height ** 2) : [];
  });
  const halfWidth = Math.max(OVAL.minHalfWidth, Math.min(OVAL.maxHalfWidth, ...maxHalfWidths));
  const deltaX = points[1][0] - points[0][0];
  const deltaY = points[1][1] - points[0][1];
  const matrix = [deltaX, deltaY, -deltaY, deltaX, ...computeWeightedMeanPoint(points.slice(0, 2))];
  return `<ellipse transform="matrix(${matrix.join(' ')})" cx="${x}" cy="${y}" rx="${halfWidth}" ry="${halfHeight}"/>`;
}

function drawOutline(points: Point[]): string {
  const { outline } = locateFacialFeatures(points);
  const centre = computeWeightedMeanPoint(outline);
  const inner = outline.map((point) => computeWeightedMeanPoint([point, centre], [OUTLINE_SCALE, 1 - OUTLINE_SCALE]));
  // Quadratic curves through the midpoints of the edges round the corners.
  const formatMidpoint = (index: number): string =>
    computeWeightedMeanPoint([inner[index], inner[(index + 1) % inner.length]]).join(' ');
  const curves = inner.map((corner, index) => `Q${corner.join(' ')} ${formatMidpoint(index)}`);
  return `<path d="M${formatMidpoint(inner.length - 1)}${curves.join('')}z"/>`;
}

/** Returns an SVG file that is white inside the face. */
export function drawInnerFaceMask(kind: 'oval' | 'outline', points: Point[], { width, height }: Size): Uint8Array {
  const shape = kind === 'oval' ? drawOval(points) : drawOutline(points);
  return Buffer.from(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" fill="#fff">${shape}</svg>`,
  );
}

/**
 * Returns [height, width] bytes of 255 or 0. The mask is binary, so that every pixel is either matched or background.
 */
export function decodeBinaryMask(maskBytes: Uint8Array, { width, height }: Size): Promise<Uint8Array> {
  return openMask(maskBytes)
    .resize(width, height, { fit: 'fill' })
    .threshold()
    .toColourspace('b-w')
    .raw({ depth: 'uchar' })
    .toBuffer();
}
