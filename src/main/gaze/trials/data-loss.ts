import type { GazePositions } from '../positions.ts';
import { countOmittedSamples, computeDataLoss } from '../quality.ts';
import type { TrialInterval, GazeStream } from '../recording.ts';

/** Returns the fraction of the presentation time, or else of the trial, that has no gaze. It is NaN if that is unknown. */
export function computeTrialLoss(
  stream: GazeStream,
  gaze: GazePositions | null,
  trial: TrialInterval,
  sampleIntervalMs: number | null,
): number {
  const onset = trial.viewings.at(0)?.onset;
  const offset = trial.viewings.at(-1)?.offset ?? null;
  if (!gaze) return stream.gapsAreLoss && stream.events.length === 0 && onset !== undefined ? 1 : NaN;
  const start = onset ?? trial.start;
  const end = offset ?? trial.end;
  if (!stream.gapsAreLoss || !sampleIntervalMs) return computeDataLoss(gaze, start, end);
  const isRecordedToEnd = offset !== null || stream.gapsAreLoss === 'everywhere';
  return computeDataLoss(
    gaze,
    start,
    end,
    countOmittedSamples(gaze.time, start, isRecordedToEnd ? end : Infinity, sampleIntervalMs),
  );
}
