// The inputs that padded-batches.py and its tests share.
import { range } from 'es-toolkit';
import { centreOnCanvas } from '../../../src/main/geometry/canvas.ts';
import { createSeededRandom } from '../../../src/main/utils/random.ts';

export const PADDED_CANVAS = { width: 192, height: 96 };

/** No border of an image coincides with a border of ResNet-18's cells of 32 pixels. */
export const PADDED_LAYOUTS = [
  { width: 192, height: 50 },
  { width: 70, height: 96 },
].map((size) => centreOnCanvas(size, PADDED_CANVAS));

export const PADDED_CASES = [
  { name: 'cross-entropy on a rectangle', isPadded: false, hasGaze: false },
  { name: 'cross-entropy on a padded canvas', isPadded: true, hasGaze: false },
  { name: 'gaze loss on a rectangle', isPadded: false, hasGaze: true },
  { name: 'gaze loss on a padded canvas', isPadded: true, hasGaze: true },
];

/** Returns two images of the canvas's size. Their padding is not uniform, so that including it changes the results. */
export function createCanvasImages() {
  const random = createSeededRandom('canvas pixels');
  return range(2).map((imageIndex) =>
    Uint8Array.from(
      { length: 3 * PADDED_CANVAS.width * PADDED_CANVAS.height },
      (_, index) => 100 + 90 * Math.sin(index / (97 + imageIndex)) * Math.cos(index / 5000) + random.below(60),
    ),
  );
}
