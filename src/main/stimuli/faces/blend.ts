// Aligning, averaging and morphing are one operation: faces are warped to a shape, and their colours mixed.
import { range } from 'es-toolkit';
import type { Size } from '../../geometry/placement.ts';
import {
  computeDistance,
  computeWeightedMeanShape,
  createSimilarityTransform,
  type Point,
} from '../../geometry/points.ts';
import { openImage, openRgbImage, decodeRgbImage, type RgbImage } from '../decode.ts';
import type { ImageSource } from '../decoding.ts';
import { computeAlignedPupils, alignToPupils } from './landmarks.ts';
import type { FaceSettings } from './settings.ts';
import { accumulateWarpedImage, computeBorderPoints, triangulatePoints } from './warp.ts';

export interface FaceImage extends RgbImage {
  points: Point[];
}

/** A face that is to be warped into the output frame. It is decoded lazily. */
export interface FramedFace {
  /** The landmarks in the coordinates of the frame. */
  points: Point[];
  load(): Promise<FaceImage>;
}

/**
 * Bilinear warping aliases when it shrinks, so the face is downscaled first. It is not enlarged, because sharp would
 * shift it.
 */
async function downscaleFace(face: FaceImage, factor: number): Promise<FaceImage> {
  const [width, height] = [face.width, face.height].map((length) => Math.max(1, Math.round(factor * length)));
  if (factor > 0.9) return face;
  return {
    ...(await decodeRgbImage(openRgbImage(face).resize(width, height, { fit: 'fill' }))),
    points: face.points.map(([x, y]) => [(x * width) / face.width, (y * height) / face.height]),
  };
}

/** If `frame` is given, the landmarks are transformed so that the pupils are at their aligned positions in it. */
export function createFramedFace(
  readSource: () => Promise<ImageSource>,
  points: Point[],
  frame: Size | null,
): FramedFace {
  const framePoints = frame ? alignToPupils(points, computeAlignedPupils(frame)) : points;
  const factor = frame ? computeDistance(framePoints[0], framePoints[1]) / computeDistance(points[0], points[1]) : 1;
  return {
    points: framePoints,
    load: async () => downscaleFace({ ...(await decodeRgbImage(openImage(await readSource()))), points }, factor),
  };
}

/** The triangulation is that of the faces' mean shape for every `shape`, so that a continuum has no discontinuities. */
async function blendFaces(
  faces: FramedFace[],
  shape: Point[],
  colourWeights: number[],
  size: Size,
): Promise<FaceImage> {
  const shapes = faces.map(({ points }) => points);
  const border = computeBorderPoints(shapes, size);
  const triangles = triangulatePoints([...computeWeightedMeanShape(shapes), ...border]);
  const total = new Float32Array(3 * size.width * size.height);
  for (const [index, face] of faces.entries()) {
    if (colourWeights[index] === 0) continue;
    const source = await face.load();
    const from = [...source.points, ...border.map(createSimilarityTransform(face.points, source.points))];
    accumulateWarpedImage(total, size, source, { from, to: [...shape, ...border], triangles }, colourWeights[index]);
  }
  const { width, height } = size;
  return { width, height, pixels: new Uint8Array(new Uint8ClampedArray(total).buffer), points: shape };
}

export function averageFaces(faces: FramedFace[], size: Size): Promise<FaceImage> {
  const weights = faces.map(() => 1 / faces.length);
  return blendFaces(faces, computeWeightedMeanShape(faces.map(({ points }) => points)), weights, size);
}

/**
 * Yields morphs from the first of `endpoints` to the second, in equal steps. A property that does not vary stays at
 * 50%.
 */
export async function* generateMorphs(
  endpoints: FaceImage[],
  { levels: levelCount, varies }: Pick<FaceSettings, 'levels' | 'varies'>,
): AsyncGenerator<FaceImage> {
  const faces = endpoints.map((face) => ({ points: face.points, load: () => Promise.resolve(face) }));
  for (const level of range(levelCount)) {
    const [shape, colourWeights] = [varies !== 'colour', varies !== 'shape'].map((isVarying) => {
      const fraction = isVarying ? level / (levelCount - 1) : 0.5;
      return [1 - fraction, fraction];
    });
    yield await blendFaces(
      faces,
      computeWeightedMeanShape([endpoints[0].points, endpoints[1].points], shape),
      colourWeights,
      endpoints[0],
    );
  }
}
