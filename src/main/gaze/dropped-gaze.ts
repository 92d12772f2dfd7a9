import { sumBy } from 'es-toolkit';
import type { FitParameter } from '../geometry/fit.ts';
import { sum } from '../statistics/descriptive.ts';
import { computeDwellByParticipant, type DwellSettings, type TimeWindow } from './dwell.ts';
import type { ImagePresentations } from './stored-gaze.ts';

/** The dwell time of all presentations in the analysed interval, in ms: on the image, and on it outside its central square. */
export interface DroppedDwell {
  total: number;
  dropped: number;
}

export function computeDroppedDwell(
  image: ImagePresentations,
  settings: DwellSettings,
  window?: TimeWindow,
): DroppedDwell {
  // A participant's repeated presentations would be averaged, so each presentation gets a name of its own.
  const viewings = image.viewings.map((presentation, index) => ({ ...presentation, participant: String(index) }));
  const sumDwell = ({ fit }: FitParameter): number =>
    sumBy(computeDwellByParticipant({ ...image, viewings }, { ...settings, fit }, window), ({ milliseconds }) =>
      sum(milliseconds),
    );
  const total = sumDwell({ fit: 'whole' });
  const dropped = total - sumDwell({});
  // The two sums add the same terms in different orders.
  return { total, dropped: dropped > 1e-9 * total ? dropped : 0 };
}
