import type { Condition, SpotlightSettings } from '../../manipulations/index.ts';
import { computeBlurredAreas, SPOTLIGHTS, type BlurredArea } from '../../manipulations/spotlight.ts';
import { getSizedGazeMap, type GridMap } from '../gaze/gaze-maps.ts';

/** Empty for an image with no gaze map. */
export type BlurredAreas = Partial<Record<Condition, BlurredArea>>;

export default function measureBlurredAreas(
  settings: SpotlightSettings,
  { gaze }: { gaze: GridMap[] },
): BlurredAreas[] {
  const conditions = Object.entries(SPOTLIGHTS);
  return gaze.map(getSizedGazeMap).map((map) => {
    if (!map) return {};
    const areas = computeBlurredAreas(
      map,
      conditions.map(([, manipulation]) => manipulation),
      settings,
    );
    return Object.fromEntries(conditions.map(([condition], index) => [condition, areas[index]]));
  });
}
