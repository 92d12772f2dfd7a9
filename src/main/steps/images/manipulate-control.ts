import { createCentreMap, shiftMapRandomly, transferMap } from '../../manipulations/controls.ts';
import { CONDITIONS, type Condition, type SpotlightSettings } from '../../manipulations/index.ts';
import { computeBlurredAreas, computeHumanSpotlightWeight, applySpotlights } from '../../manipulations/spotlight.ts';
import { createSeededRandom } from '../../utils/random.ts';
import type { SizedMap } from '../../geometry/fit.ts';
import { getSizedGazeMap, type GridMap } from '../gaze/gaze-maps.ts';
import { listGroupImages, type GroupPixels } from './group-pixels.ts';

/** Returns the map that replaces an image's gaze `map`. If the other image has no gaze, the shifted map is used. */
function createGuideMap(condition: Condition, seed: number, map: SizedMap, otherMap: SizedMap | null): SizedMap {
  const { guide } = CONDITIONS[condition];
  if (guide === 'own') return map;
  if (guide === 'centre') return createCentreMap(map);
  if (guide === 'other' && otherMap) return transferMap(otherMap, map);
  const checksum = map.values.reduce((total, value) => total + value).toPrecision(6);
  return shiftMapRandomly(map, createSeededRandom(seed, 'moved', checksum));
}

/** Each image gets the same blurred area as its human spotlight, with the sharp area in a different location. */
export default function applyControlSpotlight(
  { condition, seed, ...settings }: SpotlightSettings & { condition: Condition; seed: number },
  { pixels, gaze, otherGaze }: { pixels: GroupPixels; gaze: GridMap[]; otherGaze: GridMap[] },
): GroupPixels {
  const manipulated = listGroupImages(pixels).map((image, imageIndex) => {
    const map = getSizedGazeMap(gaze[imageIndex]);
    if (!map) return image.pixels;
    const guide = createGuideMap(condition, seed, map, getSizedGazeMap(otherGaze[imageIndex]));
    const [{ blurredShare: blurredFraction }] = computeBlurredAreas(map, [computeHumanSpotlightWeight], settings);
    return applySpotlights(image, guide, [computeHumanSpotlightWeight], {
      ...settings,
      rule: 'share',
      level: blurredFraction,
    })[0];
  });
  return { [condition]: manipulated, sizes: pixels.sizes };
}
