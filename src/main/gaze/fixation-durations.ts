// Assigns durations to the fixations of a file that has none.
import { median } from '../statistics/descriptive.ts';
import { formatCount } from '../../shared/format.ts';
import type { GazeMapping } from './mapping.ts';
import type { GazeStream } from './recording.ts';

/** A typical fixation duration in scene perception. */
const DEFAULT_DURATION_MS = 250;

export const NEXT_ONSET = 'next onset';
/** A duration in ms, or `NEXT_ONSET`. The value is saved with the recording. */
export type AssumedDuration = number | typeof NEXT_ONSET;

/**
 * A fixation lasts until the next one's onset, and a trial's last for the median of those. Without onsets, every
 * fixation lasts `fixationDurationMs`. Returns what was assumed, and a warning unless the mapping gave that duration.
 */
export function fillFixationDurations(
  streams: GazeStream[],
  { fixationDurationMs }: GazeMapping,
): { assumedDuration?: AssumedDuration; warnings: string[] } {
  const fixations = streams.flatMap(({ events }) =>
    events.flatMap((event, index) =>
      Number.isNaN(event.duration) ? [{ event, stepMs: (events.at(index + 1)?.start ?? NaN) - event.start }] : [],
    ),
  );
  if (fixations.length === 0) return { warnings: [] };
  const medianStepMs = median(fixations.map(({ stepMs }) => (stepMs > 0 ? stepMs : NaN)));
  for (const { event, stepMs } of fixations)
    event.duration = stepMs > 0 ? stepMs : (fixationDurationMs ?? (medianStepMs || DEFAULT_DURATION_MS));
  const assumedDuration = medianStepMs ? NEXT_ONSET : (fixationDurationMs ?? DEFAULT_DURATION_MS);
  if (fixationDurationMs) return { assumedDuration, warnings: [] };
  const subject = `it gives no duration for ${formatCount(fixations.length, 'fixation')}`;
  const warning = medianStepMs
    ? `${subject}, so each lasts until the next onset.`
    : `${subject}, so each counts as ${DEFAULT_DURATION_MS} ms. Set another duration in the mapping.`;
  return { assumedDuration, warnings: [warning] };
}
