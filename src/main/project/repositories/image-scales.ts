// The visual angle at which each image was shown, from the recordings' viewing geometry and the image's placement.
import { selectBlockTrials, type TrialExposure } from '../../behaviour/exposure.ts';
import { getPlacedRectangle, type Placement, type Size } from '../../geometry/placement.ts';
import { mean } from '../../statistics/descriptive.ts';
import type { Project } from '../project.ts';
import { getCached } from '../query-cache.ts';

interface PresentationScale extends TrialExposure, Size {
  image: string;
  placement: string;
  screenPixelsPerDegree: number | null;
}

const SELECT_SCALES = `
  WITH geometry AS MATERIALIZED (SELECT id, details ->> 'pixelsPerDegree' AS screenPixelsPerDegree FROM recordings)
  SELECT image_id AS image, images.width, images.height, placement, screenPixelsPerDegree,
    used.participant, used.block, offset - onset AS shownMs
  FROM used_viewings AS used JOIN trials ON trials.id = trial_id JOIN geometry ON geometry.id = recording_id
    JOIN images ON images.id = image_id
  ORDER BY image_id, trial_id, used.position`;

/** Returns NaN if the recording has no viewing geometry. A stretched image gets the geometric mean of its two axes. */
function computeImagePixelsPerDegree({ placement, screenPixelsPerDegree, width, height }: PresentationScale): number {
  const placed = getPlacedRectangle(JSON.parse(placement) as Placement, { width, height });
  return (screenPixelsPerDegree ?? NaN) * Math.sqrt((width * height) / (placed.width * placed.height));
}

/**
 * Returns image pixels per degree by image id, as the mean over the presentations that `loadPresentationIds` selects.
 * An image is absent unless all of those presentations have a viewing geometry.
 */
export function loadImagePixelsPerDegree(project: Project, block: string | null): Map<string, number> {
  return getCached(project, ['pixels per degree', block], () => {
    const byImage = Map.groupBy(project.queryRows<PresentationScale>(SELECT_SCALES), ({ image }) => image);
    return new Map(
      [...byImage].flatMap(([image, presentations]) => {
        const values = selectBlockTrials(presentations, block, 'long').map(computeImagePixelsPerDegree);
        return values.length > 0 && values.every((value) => value > 0) ? [[image, mean(values)] as const] : [];
      }),
    );
  });
}
