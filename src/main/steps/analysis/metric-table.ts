// Converts one span's metric scores on a set of images to crossed scores, and estimates their means.
import { range } from 'es-toolkit';
import { createSplitHalfSampler } from '../../metrics/ceilings.ts';
import type { Protocol } from '../../gaze/protocol.ts';
import { computeFisherZ } from '../../statistics/correlation.ts';
import { computeCrossedEstimate, type CrossedEstimate } from '../../statistics/crossed-estimate.ts';
import {
  IDENTITY_SCALE,
  normalizeToCeiling,
  subtractScores,
  createFixedScore,
  INVERSE_FISHER_SCALE,
  averageOverRuns,
  type CrossedScore,
  type ScoreScale,
} from '../../statistics/crossed-scores.ts';
import { mean, sum } from '../../statistics/descriptive.ts';
import { getMetricRange, METRIC_NAMES, METRICS, type MetricName } from '../../metrics/registry.ts';
import type { ImageMetricScores } from './metric-scores.ts';
import { splitByObserver, CENTRE_BIAS, OTHER_GAZE, type MapObserver } from './observers.ts';
import { RESAMPLING_COUNTS, type SpanScores } from './span-scores.ts';
import { toEstimateWithInterval, limitEstimate, type EstimateWithInterval } from './test-results.ts';

export interface MetricEstimates {
  chance: number;
  ceiling: number;
  /** One participant against the rest. Only the full viewing duration has it, in a study with `leaveOneOut`. */
  leaveOneOut?: number;
  /** One entry for each observer. `shares` are normalised scores: 0 is chance and 1 is the noise ceiling. */
  scores: EstimateWithInterval[];
  shares: EstimateWithInterval[];
}

const METRIC_COUNT = METRIC_NAMES.length;
const isCorrelation = (metric: MetricName): boolean => METRICS[metric].kind === 'correlation';

export const getMetricScale = (metric: MetricName): ScoreScale =>
  isCorrelation(metric) ? INVERSE_FISHER_SCALE : IDENTITY_SCALE;

/** Returns the mean of scores that are stored as in `SpanScores`, with a correlation as r. */
export function averageStoredScores(scores: number[], metric: MetricName, protocol?: Protocol): number {
  const { transform } = getMetricScale(metric);
  return protocol ? mean(scores.map(transform)) : transform(mean(scores));
}

/** Reads one metric of one of the `blockCount` equal blocks of rows in `values`. */
function readColumn(values: Float32Array, block: number, blockCount: number, metric: MetricName): number[] {
  const rowCount = values.length / METRIC_COUNT / blockCount;
  const column = METRIC_NAMES.indexOf(metric);
  return range(rowCount).map((row) => values[(block * rowCount + row) * METRIC_COUNT + column]);
}

/** `halves` has each split's two scores in turn. Their difference is the first-order term, and their mean the second-order one. */
function splitIntoTerms(halves: number[]): Pick<CrossedScore, 'participantEffects' | 'curvature'> {
  const splits = range(halves.length / 2);
  const means = splits.map((split) => (halves[2 * split] + halves[2 * split + 1]) / 2);
  const centre = mean(means);
  return {
    participantEffects: splits.map((split) => (halves[2 * split] - halves[2 * split + 1]) / 2),
    curvature: means.map((value) => (value - centre) * Math.sqrt(splits.length / (splits.length - 1))),
  };
}

/**
 * If participants saw different images, a participant is not in the same half of a split for all of them, so the halves' difference
 * understates that participant's effect. Returns the factor that restores it, which is 1 in a complete design of even size.
 */
function computeSplitCorrection(participantsByImage: string[][], splitCount: number): number {
  const splitParticipants = createSplitHalfSampler();
  const images = participantsByImage.map((names) => names.map((participant) => ({ participant })));
  /** The variance of a weighted sum of groups' means, if each participant adds an independent effect of variance 1. */
  const computeVariance = (groups: (readonly [weight: number, members: { participant: string }[]])[]): number => {
    const weights = new Map<string, number>();
    for (const [weight, members] of groups)
      for (const { participant } of members)
        weights.set(participant, (weights.get(participant) ?? 0) + weight / members.length);
    return sum([...weights.values()].map((weight) => weight ** 2));
  };
  const splittable = images.filter(({ length }) => length > 1);
  const bySplit = range(splitCount).map((split) =>
    computeVariance(
      splittable.flatMap((participants) =>
        splitParticipants(participants, split).map((half, halfIndex) => [0.5 - halfIndex, half] as const),
      ),
    ),
  );
  return splittable.length > 0
    ? Math.sqrt(computeVariance(images.map((participants) => [1, participants])) / mean(bySplit))
    : 1;
}

export class MetricTable {
  readonly participantDf: number;
  private readonly spans: (SpanScores & { imageIndex: number })[];
  private readonly observers: MapObserver[];
  private readonly rows: number[][];
  private readonly splitCorrection: number;
  private readonly protocol?: Protocol;

  constructor(images: ImageMetricScores[], spanIndex: number, observers: MapObserver[], protocol?: Protocol) {
    this.protocol = protocol;
    this.spans = images.map(({ spans, imageIndex = 0 }) => ({ ...spans[spanIndex], imageIndex }));
    this.observers = observers;
    this.rows = splitByObserver(observers, range((this.spans.at(0)?.maps.length ?? 0) / METRIC_COUNT));
    const participantCount = new Set(this.spans.flatMap(({ participants }) => participants)).size;
    const { splitCount } = RESAMPLING_COUNTS[spanIndex === 0 ? 'fullDuration' : 'window'];
    this.participantDf = 1 / (1 / (participantCount - 1) + 1 / splitCount);
    this.splitCorrection = computeSplitCorrection(
      this.spans.map(({ participants }) => participants),
      splitCount,
    );
  }

  /** `correlationScale` says how a correlation is given: as Fisher's z, to be averaged, or as r, to be compared. */
  getScores(name: string, metric: MetricName, correlationScale: 'z' | 'r' = 'z'): CrossedScore[] {
    const observerIndex = this.observers.findIndex((candidate) => candidate.name === name);
    const isZ = isCorrelation(metric) && correlationScale === 'z';
    const convert = (values: number[]): number[] => (isZ ? values.map(computeFisherZ) : values);
    const column = METRIC_NAMES.indexOf(metric);
    const dependsOnCentre = name === CENTRE_BIAS || METRICS[metric].dependsOnCentre;
    return this.spans.map((span) => {
      const stored = this.rows[observerIndex].map((row) => span.maps[row * METRIC_COUNT + column]);
      const { value, runs } = averageOverRuns(isCorrelation(metric) && !isZ ? stored.map(Math.tanh) : stored, []);
      // Half of the participants give a noisier gaze map, which attenuates r by a factor that follows from the ceiling.
      const ceiling = Math.tanh(readColumn(span.bounds, 1, 2, metric)[0]);
      const sensitivity =
        (isCorrelation(metric) ? Math.sqrt(2 - ceiling ** 2) : 1) /
        (isZ ? INVERSE_FISHER_SCALE.computeDerivative(value) : 1);
      const halves = readColumn(span.halves, observerIndex, this.observers.length, metric);
      return {
        value,
        runs: this.observers[observerIndex].runs > 0 ? runs : [],
        ...splitIntoTerms(halves.map((score) => this.splitCorrection * sensitivity * score)),
        centre: dependsOnCentre ? this.getCentreEffects(span, observerIndex, metric, convert) : undefined,
      };
    });
  }

  /** Returns the first observer's scores minus the second's, with correlations as r. */
  getDifferences([later, earlier]: [string, string], metric: MetricName): CrossedScore[] {
    return subtractScores(this.getScores(later, metric, 'r'), this.getScores(earlier, metric, 'r'));
  }

  estimate(scores: CrossedScore[]): CrossedEstimate {
    return computeCrossedEstimate(scores, this.participantDf);
  }

  estimateMetrics(): Record<MetricName, MetricEstimates> {
    return Object.fromEntries(METRIC_NAMES.map((metric) => [metric, this.estimateMetric(metric)])) as Record<
      MetricName,
      MetricEstimates
    >;
  }

  estimateMetric(metric: MetricName): MetricEstimates {
    const scale = this.protocol ? IDENTITY_SCALE : getMetricScale(metric);
    const { transform: convertBound } = this.protocol ? getMetricScale(metric) : IDENTITY_SCALE;
    const [chanceScores, ceilings] = [0, 1].map((row) =>
      this.spans.map(({ bounds }) => createFixedScore(convertBound(readColumn(bounds, row, 2, metric)[0]))),
    );
    // The centre bias moves these ceilings as it moves the score of the gaze map itself.
    if (METRICS[metric].kind === 'fixations' && METRICS[metric].dependsOnCentre)
      for (const [image, span] of this.spans.entries())
        ceilings[image].centre = this.getCentreEffects(span, this.observers.length, metric);
    const [chance, ceiling] = [chanceScores, ceilings].map((bound) =>
      scale.transform(mean(bound.map(({ value }) => value))),
    );
    const isCeilingBetterThanChance = METRICS[metric].isLowerBetter ? ceiling < chance : ceiling > chance;
    const estimates = this.observers.map(({ name }) => {
      const scores = this.getScores(name, metric, this.protocol ? 'r' : 'z');
      const normalizedScores = isCeilingBetterThanChance
        ? normalizeToCeiling(scores, chanceScores, ceilings, scale)
        : [];
      // Each image is in two of this baseline's scores, as gaze and as prediction, which at most doubles their mean's variance.
      const designEffect = name === OTHER_GAZE ? 2 : 1;
      return [scores, normalizedScores].map((crossed) =>
        computeCrossedEstimate(crossed, this.participantDf, designEffect),
      );
    });
    return {
      chance,
      ceiling,
      scores: estimates.map(([score]) =>
        limitEstimate(toEstimateWithInterval(score, scale.transform), getMetricRange(metric)),
      ),
      shares: estimates.map(([, normalizedScore]) => toEstimateWithInterval(normalizedScore, IDENTITY_SCALE.transform)),
    };
  }

  private getCentreEffects(
    { centreJackknife, imageIndex }: MetricTable['spans'][number],
    block: number,
    metric: MetricName,
    convert = (values: number[]): number[] => values,
  ): CrossedScore['centre'] {
    const [full, ...reduced] = convert(readColumn(centreJackknife, block, this.observers.length + 1, metric));
    return { group: imageIndex % reduced.length, effects: reduced.map((value) => full - value) };
  }
}
