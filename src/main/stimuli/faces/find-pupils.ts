// Locates the pupils in one image of a face by template matching against another, to initialise copied landmarks.
import { range } from 'es-toolkit';
import { computeDistance, type Point } from '../../geometry/points.ts';
import { computePearsonR } from '../../statistics/correlation.ts';
import { argmax } from '../../statistics/descriptive.ts';
import { openImage, decodeRgbImage, readImageSize, type RgbImage } from '../decode.ts';
import type { ImageSource } from '../decoding.ts';
import { computePixelLuma } from '../luma.ts';

/**
 * The images are compared at a scale where the pupils are this many pixels apart. The other lengths are at that scale.
 */
const PUPIL_DISTANCE = 64;
/** A coarse search matches both eyes with the brows and the nose, and a fine search then matches each eye. */
const SEARCHES = {
  face: { halfWidth: 60, halfHeight: 36, radius: 48, step: 3 },
  eye: { halfWidth: 16, halfHeight: 9, radius: 5, step: 1 },
};
type SearchWindow = (typeof SEARCHES)['face'];

function listOffsets(halfWidth: number, halfHeight: number, step: number): Point[] {
  const listAxisOffsets = (halfLength: number): number[] =>
    range((2 * halfLength) / step + 1).map((index) => index * step - halfLength);
  return listAxisOffsets(halfHeight).flatMap((y) => listAxisOffsets(halfWidth).map((x): Point => [x, y]));
}

function samplePatch({ pixels, width, height }: RgbImage, [x, y]: Point, offsets: Point[]): number[] {
  const clampCoordinate = (value: number, length: number): number =>
    Math.max(0, Math.min(length - 1, Math.floor(value)));
  return offsets.map(([offsetX, offsetY]) =>
    computePixelLuma(pixels, clampCoordinate(y + offsetY, height) * width + clampCoordinate(x + offsetX, width)),
  );
}

/**
 * Returns the point near `initialEstimate` where `second` correlates best with the patch of `first` at
 * `templateCentre`.
 */
function findBestMatch(
  [first, second]: RgbImage[],
  templateCentre: Point,
  initialEstimate: Point,
  search: SearchWindow,
): Point {
  const offsets = listOffsets(search.halfWidth, search.halfHeight, search.step);
  const template = samplePatch(first, templateCentre, offsets);
  const candidates = listOffsets(search.radius, search.radius, search.step).map(([x, y]): Point => [
    initialEstimate[0] + x,
    initialEstimate[1] + y,
  ]);
  const scores = candidates.map(
    (candidate) => computePearsonR(template, samplePatch(second, candidate, offsets)) || -1,
  );
  return scores.some((score) => score > 0) ? candidates[argmax(scores)] : initialEstimate;
}

/**
 * Returns the pupils in `unmarked`, in pixels. The face is assumed to fill a similar fraction of both images' widths.
 */
export async function findPupils(marked: ImageSource, pupils: Point[], unmarked: ImageSource): Promise<Point[]> {
  const sizes = await Promise.all([marked, unmarked].map((source) => readImageSize(openImage(source))));
  const width = Math.round(sizes[0].width * Math.min(4, PUPIL_DISTANCE / computeDistance(pupils[0], pupils[1])));
  const images = await Promise.all([marked, unmarked].map((source) => decodeRgbImage(openImage(source).resize(width))));
  const scalePoint = ([x, y]: Point, factor: number): Point => [x * factor, y * factor];
  const [left, right] = pupils.map((pupil) => scalePoint(pupil, width / sizes[0].width));
  const midpoint: Point = [(left[0] + right[0]) / 2, (left[1] + right[1]) / 2];
  const [x, y] = findBestMatch(images, midpoint, midpoint, SEARCHES.face);
  return [left, right]
    .map((pupil) =>
      findBestMatch(images, pupil, [pupil[0] + x - midpoint[0], pupil[1] + y - midpoint[1]], SEARCHES.eye),
    )
    .map((pupil) => scalePoint(pupil, sizes[1].width / width));
}
