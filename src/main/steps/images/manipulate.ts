import type { SpotlightSettings } from '../../manipulations/index.ts';
import { applySpotlights, SPOTLIGHTS } from '../../manipulations/spotlight.ts';
import { getSizedGazeMap, type GridMap } from '../gaze/gaze-maps.ts';
import { listGroupImages, type GroupPixels } from './group-pixels.ts';

/** An image with no gaze in its analysed region has no spotlight, and is returned unchanged. */
export default function manipulateImages(
  settings: SpotlightSettings,
  { pixels, gaze }: { pixels: GroupPixels; gaze: GridMap[] },
): GroupPixels {
  const conditions = Object.entries(SPOTLIGHTS);
  const manipulations = conditions.map(([, manipulation]) => manipulation);
  const versions = listGroupImages(pixels).map((image, index) => {
    const map = getSizedGazeMap(gaze[index]);
    return map ? applySpotlights(image, map, manipulations, settings) : manipulations.map(() => image.pixels);
  });
  const manipulated = Object.fromEntries(
    conditions.map(([condition], index) => [condition, versions.map((imageVersions) => imageVersions[index])]),
  );
  return { ...manipulated, sizes: pixels.sizes };
}
