// Scores the gaze map of all other participants against each participant's gaze on one image.
import { createMapScorer, type MetricScores } from '../../metrics/map-metrics.ts';
import { METRIC_NAMES, METRICS, type MetricName } from '../../metrics/registry.ts';
import { averageCorrelations } from '../../statistics/correlation.ts';
import { mean } from '../../statistics/descriptive.ts';
import { createSeededRandom } from '../../utils/random.ts';
import type { GazeSpan } from '../gaze/gaze-spans.ts';
import { createGazeRankedMap, createTarget, buildMetricRow, type ScoringContext } from './span-scores.ts';

/** With more participants, a random sample of this size is held out, so that the time does not grow quadratically. */
const MAX_HELD_OUT_COUNT = 64;

/** Returns the mean over the held-out participants as a row of `SpanScores`. It is NaN with fewer than two participants. */
export function scoreLeaveOneOut(
  context: ScoringContext | null,
  { span, imageIndex, evenShare: uniformWeight }: { span: GazeSpan; imageIndex: number; evenShare: number },
): Float32Array {
  if (!context) return new Float32Array(buildMetricRow());
  const { participantDwells, protocol } = span;
  const heldOutDwells = createSeededRandom('leave-one-out', imageIndex)
    .shuffle(participantDwells)
    .slice(0, MAX_HELD_OUT_COUNT);
  const scores = heldOutDwells.flatMap((heldOut) => {
    const rest = participantDwells.filter((dwell) => dwell !== heldOut);
    const prediction = createGazeRankedMap(span, rest, uniformWeight);
    const target = createTarget(span, [heldOut], context.otherImages, uniformWeight);
    return prediction && target ? createMapScorer(prediction, context.otherImages)(target) : [];
  });
  const averageScores = (metric: MetricName): number =>
    (METRICS[metric].kind === 'correlation' && !protocol ? averageCorrelations : mean)(
      scores.map((row) => row[metric]),
    );
  const means = Object.fromEntries(METRIC_NAMES.map((metric) => [metric, averageScores(metric)])) as MetricScores;
  return new Float32Array(buildMetricRow(means));
}
