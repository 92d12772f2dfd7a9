import type { Protocol } from '../gaze/protocol.ts';
import { SIGNED_UNIT_RANGE, UNBOUNDED_RANGE, type Interval } from '../statistics/distributions.ts';

export interface Metric {
  title: string;
  description: string;
  /** Determines how the noise ceiling is estimated. A `correlation` is averaged as Fisher's z, except under the benchmark protocol. */
  kind: 'correlation' | 'density' | 'fixations' | 'order';
  isLowerBetter?: true;
  /** The possible values, if the metric is bounded and is not a correlation. */
  range?: [min: number, max: number];
  /** Whether the score uses the gaze on the other images, whose sampling variance then enters its interval. */
  dependsOnCentre?: true;
  /** A new metric sets this to `METHOD_REVISION` + 1, which raises that revision. Earlier studies then keep their step keys. */
  firstRevision?: number;
}

// prettier-ignore
const METRIC_DEFINITIONS = {
  cc: { title: 'CC', kind: 'correlation', description: 'Pearson’s r with the gaze map' },
  'partial-r': { title: 'Partial r', kind: 'correlation', dependsOnCentre: true, description: 'r with the centre bias partialled out of both maps' },
  spearman: { title: 'Spearman', kind: 'correlation', description: 'the rank correlation with the gaze map' },
  nss: { title: 'NSS', kind: 'fixations', description: 'the standardised map’s mean at the gaze positions' },
  'auc-judd': { title: 'AUC-Judd', kind: 'order', range: [0, 1], description: 'how well the map separates the gaze positions from all other pixels' },
  'shuffled-auc': { title: 'Shuffled AUC', kind: 'fixations', dependsOnCentre: true, range: [0, 1], description: 'how well the map separates the gaze positions from those on other images' },
  kl: { title: 'KL', kind: 'density', isLowerBetter: true, range: [0, Infinity], description: 'the divergence of the gaze map from the map, in nats, where lower is better' },
  sim: { title: 'SIM', kind: 'density', range: [0, 1], description: 'the histogram intersection with the gaze map' },
  'information-gain': { title: 'Information gain', kind: 'fixations', dependsOnCentre: true, description: 'the log-likelihood above the centre bias, in bits per gaze position' },
} satisfies Record<string, Metric>;

export type MetricName = keyof typeof METRIC_DEFINITIONS;
export const METRICS: Record<MetricName, Metric> = METRIC_DEFINITIONS;
export const METRIC_NAMES = Object.keys(METRIC_DEFINITIONS) as MetricName[];

const BENCHMARK_VARIANTS: Partial<Record<MetricName, Partial<Metric>>> = {
  'auc-judd': { title: 'AUC', description: 'how well the map separates the fixations from all pixels' },
};

/** Returns a metric with the title and description that it has under `protocol`. */
export function getMetric(name: MetricName, protocol?: Protocol | null): Metric {
  return { ...METRICS[name], ...(protocol && BENCHMARK_VARIANTS[name]) };
}

/** The columns of scores that were saved or cached without `metricNames`. Never change this list. */
export const ORIGINAL_METRIC_NAMES: readonly string[] = [
  'cc',
  'partial-r',
  'spearman',
  'nss',
  'auc-judd',
  'shuffled-auc',
  'kl',
  'sim',
  'information-gain',
];

/** Returns the metrics that a study of `methodRevision` computes. */
export function listMetricNames(methodRevision: number): MetricName[] {
  return METRIC_NAMES.filter((name) => (METRICS[name].firstRevision ?? 1) <= methodRevision);
}

/** Returns the part of a step's key that names its metrics. It is undefined, and so not hashed, for the original ones. */
export function getMetricsKey(methodRevision: number): string | undefined {
  const key = listMetricNames(methodRevision).join();
  return key === ORIGINAL_METRIC_NAMES.join() ? undefined : key;
}

/** Converts `scores` from [row, savedNames] to [row, METRIC_NAMES]. A metric that was not saved is NaN. */
export function alignMetricColumns(scores: Float32Array, savedNames: readonly string[]): Float32Array {
  if (savedNames.join() === METRIC_NAMES.join()) return scores;
  const savedColumns = METRIC_NAMES.map((name) => savedNames.indexOf(name));
  return new Float32Array((scores.length / savedNames.length) * savedColumns.length).map((_, index) => {
    const column = savedColumns[index % savedColumns.length];
    return column < 0 ? NaN : scores[Math.floor(index / savedColumns.length) * savedNames.length + column];
  });
}

export function isMetricName(measure: string): measure is MetricName {
  return Object.hasOwn(METRICS, measure);
}

export function getMetricRange(metric: MetricName): Interval {
  const { kind, range = UNBOUNDED_RANGE } = METRICS[metric];
  return kind === 'correlation' ? SIGNED_UNIT_RANGE : range;
}

/** Returns -1 if lower values of `measure` are better, and otherwise 1, also for measures that are not metrics, such as accuracy. */
export const getMetricDirection = (measure: string): 1 | -1 =>
  isMetricName(measure) && METRICS[measure].isLowerBetter ? -1 : 1;
