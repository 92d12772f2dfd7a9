// Piecewise affine warping of an image from one set of landmarks to another.
import Delaunator from 'delaunator';
import type { Size } from '../../geometry/placement.ts';
import type { Point } from '../../geometry/points.ts';
import type { RgbImage } from '../decode.ts';

/** Returns eight fixed points that enclose the image and all `shapes`, so that the triangulation covers every pixel. */
export function computeBorderPoints(shapes: Point[][], { width, height }: Size): Point[] {
  const [xs, ys] = [width, height].map((length, axis) => {
    const values = shapes.flat().map((point) => point[axis]);
    const low = values.reduce((a, b) => Math.min(a, b), 0);
    const high = values.reduce((a, b) => Math.max(a, b), length);
    return [low - length / 20, (low + high) / 2, high + length / 20];
  });
  return xs.flatMap((x, column) => ys.flatMap((y, row): Point[] => (column === 1 && row === 1 ? [] : [[x, y]])));
}

/** Returns the Delaunay triangulation, as three indices into `points` per triangle. */
export const triangulatePoints = (points: Point[]): Uint32Array => Delaunator.from(points).triangles;

interface Warp {
  from: Point[];
  to: Point[];
  triangles: Uint32Array;
}

/** Returns the source x and y of each output pixel, with shape [height, width, 2]. */
function computeSourceCoordinates({ from, to, triangles }: Warp, { width, height }: Size): Float32Array {
  const sourceCoordinates = new Float32Array(2 * width * height);
  for (let offset = 0; offset < triangles.length; offset += 3) {
    const corners = [...triangles.subarray(offset, offset + 3)];
    const [[ax, ay], [bx, by], [cx, cy]] = corners.map((corner) => to[corner]);
    const [[px, py], [qx, qy], [rx, ry]] = corners.map((corner) => from[corner]);
    const area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay);
    if (Math.abs(area) < 1e-9) continue;
    const left = Math.max(0, Math.floor(Math.min(ax, bx, cx)));
    const right = Math.min(width, Math.max(ax, bx, cx));
    const top = Math.max(0, Math.floor(Math.min(ay, by, cy)));
    const bottom = Math.min(height, Math.max(ay, by, cy));
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const weightB = ((x + 0.5 - ax) * (cy - ay) - (cx - ax) * (y + 0.5 - ay)) / area;
        const weightC = ((bx - ax) * (y + 0.5 - ay) - (x + 0.5 - ax) * (by - ay)) / area;
        if (weightB < -1e-9 || weightC < -1e-9 || weightB + weightC > 1 + 1e-9) continue;
        sourceCoordinates[2 * (y * width + x)] = px + weightB * (qx - px) + weightC * (rx - px);
        sourceCoordinates[2 * (y * width + x) + 1] = py + weightB * (qy - py) + weightC * (ry - py);
      }
    }
  }
  return sourceCoordinates;
}

/**
 * Adds `weight` times the warped `source` to `total` ([height, width, 3]). Sampling is bilinear and clamps to the edge.
 */
export function accumulateWarpedImage(
  total: Float32Array,
  size: Size,
  source: RgbImage,
  warp: Warp,
  weight: number,
): void {
  const { pixels, width, height } = source;
  const sourceCoordinates = computeSourceCoordinates(warp, size);
  for (let pixelIndex = 0; pixelIndex < total.length / 3; pixelIndex++) {
    const x = Math.max(0, Math.min(width - 1, sourceCoordinates[2 * pixelIndex] - 0.5));
    const y = Math.max(0, Math.min(height - 1, sourceCoordinates[2 * pixelIndex + 1] - 0.5));
    const fractionX = x - (x | 0);
    const fractionY = y - (y | 0);
    const strideX = fractionX > 0 ? 3 : 0;
    const strideY = fractionY > 0 ? 3 * width : 0;
    for (let channel = 0, offset = 3 * ((y | 0) * width + (x | 0)); channel < 3; channel++, offset++) {
      const upper = pixels[offset] + fractionX * (pixels[offset + strideX] - pixels[offset]);
      const lower =
        pixels[offset + strideY] + fractionX * (pixels[offset + strideY + strideX] - pixels[offset + strideY]);
      total[3 * pixelIndex + channel] += weight * (upper + fractionY * (lower - upper));
    }
  }
}
