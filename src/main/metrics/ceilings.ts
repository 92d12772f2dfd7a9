// Noise ceilings: what the population's gaze map would score against the sampled participants, on every metric.
import { applySpearmanBrown } from '../statistics/correlation.ts';
import { mean } from '../statistics/descriptive.ts';
import { createMapScorer, type MetricScores, type GazeTarget, type OtherImagesGaze } from './map-metrics.ts';
import { METRIC_NAMES, METRICS, type Metric } from './registry.ts';
import { createSeededRandom } from '../utils/random.ts';
import type { ParticipantDwell } from '../gaze/dwell.ts';

/** Returns a function that splits participants into halves. For one `split`, a participant stays in the same half across images where possible. */
export function createSplitHalfSampler(): <Member extends Pick<ParticipantDwell, 'participant'>>(
  members: readonly Member[],
  split: number,
) => Member[][] {
  const sortKeysBySplit: Map<string, number>[] = [];
  return (members, split) => {
    const sortKeys = (sortKeysBySplit[split] ??= new Map());
    const drawSortKey = (participant: string): number =>
      createSeededRandom('halves', `${split} ${participant}`).uniform();
    const keyed = members.map((member) => ({
      member,
      sortKey: sortKeys.getOrInsertComputed(member.participant, drawSortKey),
    }));
    const order = keyed.sort((a, b) => a.sortKey - b.sortKey).map(({ member }) => member);
    return [order.slice(0, order.length >> 1), order.slice(order.length >> 1)];
  };
}

/** The ceiling for each kind of metric, from one half's score against the other half and the pooled map's score against a half. */
const CEILINGS: Record<Metric['kind'], (betweenHalves: number, pooledToHalf: number) => number> = {
  correlation: (betweenHalves) => Math.sqrt(applySpearmanBrown(Math.max(0, betweenHalves), 2)),
  // A half is as far from the pooled sample as the pooled sample is from the population.
  density: (_betweenHalves, pooledToHalf) => pooledToHalf,
  // A map's score is inflated on its own participants by about as much as it is deflated on others.
  fixations: (betweenHalves, pooledToHalf) => (pooledToHalf + betweenHalves) / 2,
  // Half of the participants already rank the pixels in nearly the correct order.
  order: (betweenHalves) => betweenHalves,
};

/** Every ceiling is NaN if `splits` is empty. */
export function computeNoiseCeilings(
  pooled: GazeTarget,
  splits: GazeTarget[][],
  otherImages: OtherImagesGaze,
): MetricScores {
  const pooledToHalf = splits.flat().map(createMapScorer(pooled.map, otherImages));
  const betweenHalves = splits.flatMap((pair) =>
    pair.map(({ map }, halfIndex) => createMapScorer(map, otherImages, false)(pair[1 - halfIndex])),
  );
  return Object.fromEntries(
    METRIC_NAMES.map((name) => {
      const [first, second] = [betweenHalves, pooledToHalf].map((scoreList) =>
        mean(scoreList.map((scores) => scores[name])),
      );
      return [name, CEILINGS[METRICS[name].kind](first, second)];
    }),
  ) as MetricScores;
}
