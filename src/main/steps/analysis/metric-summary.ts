// Turns the images' scores into each metric's estimates, its ceiling-normalised scores, and the tests.
import { range } from 'es-toolkit';
import { createEqualWindows } from '../../gaze/dwell.ts';
import type { ProtocolParameter } from '../../gaze/protocol.ts';
import { runClusterTest } from '../../statistics/cluster-test.ts';
import { dropMissingScores } from '../../statistics/crossed-scores.ts';
import { mean } from '../../statistics/descriptive.ts';
import {
  alignMetricColumns,
  METRIC_NAMES,
  METRICS,
  ORIGINAL_METRIC_NAMES,
  type MetricName,
} from '../../metrics/registry.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { createSeededRandom } from '../../utils/random.ts';
import { checkImageOrder } from '../image-order.ts';
import type { ImageMetricScores } from './metric-scores.ts';
import { averageStoredScores, MetricTable, type MetricEstimates } from './metric-table.ts';
import { isBaseline, NON_NETWORK_BASELINES, type MapObserver } from './observers.ts';
import {
  buildCrossedFinding,
  correctTestFamily,
  type EstimateWithInterval,
  type TestSubject,
  type TestResult,
} from './test-results.ts';

/** The first observer minus the second. `overTime` lists the metrics that also get a cluster test over the time windows. */
export interface MetricComparison {
  observers: [string, string];
  metrics: MetricName[];
  overTime: MetricName[];
}

interface MetricSummaryParameters extends ProtocolParameter {
  observers: MapObserver[];
  comparisons: MetricComparison[];
  durationMs: number;
  draws: number;
  seed: number;
}

export interface MetricSummary extends ProtocolParameter {
  /** The metrics that were computed. Results that were saved without it have `ORIGINAL_METRIC_NAMES`. */
  metricNames?: readonly string[];
  observers: MapObserver[];
  /** Networks whose maps are too often empty to be compared. They are scored on the images that they have. */
  sparse: string[];
  /** The indices of the images that have gaze and a map from every network that is not in `sparse`. */
  commonImages: number[];
  /** The number of participants for each image. */
  viewersByImage: number[];
  isRebuilt: boolean;
  /** The estimates over the full viewing duration. */
  whole: Record<MetricName, MetricEstimates>;
  windows: { viewers: number; metrics: Record<MetricName, MetricEstimates> }[];
  /** `maps` is [image, map, metric], `bounds` is [image, chance or ceiling, metric] and `leaveOneOut` is [image, metric], scaled as in `SpanScores`. */
  byImage: Record<'maps' | 'bounds', Float32Array> & { leaveOneOut?: Float32Array };
  tests: TestResult[];
  /** Absent from results that were saved while intervals took the centre bias as given. */
  hasCentreJackknife?: true;
}

export const MAX_EMPTY_MAP_FRACTION = 0.1;
const METRIC_COUNT = METRIC_NAMES.length;

function computeCoverage(
  table: MetricTable,
  observers: MapObserver[],
  imageCount: number,
): Pick<MetricSummary, 'sparse' | 'commonImages'> {
  const networks = observers.flatMap(({ name }) =>
    isBaseline(name) ? [] : { name, scores: table.getScores(name, 'cc') },
  );
  const countScored = (subset: typeof networks, image: number): number =>
    dropMissingScores(subset.map(({ scores }) => scores[image])).length;
  const scored = range(imageCount).filter((image) => countScored(networks, image) > 0);
  const dense = networks.filter(
    ({ scores }) => dropMissingScores(scores).length >= (1 - MAX_EMPTY_MAP_FRACTION) * scored.length,
  );
  return {
    sparse: networks.filter((network) => !dense.includes(network)).map(({ name }) => name),
    commonImages: scored.filter((image) => countScored(dense, image) === dense.length),
  };
}

export function describeSubject(metric: MetricName, imageCount: number, { protocol }: ProtocolParameter): TestSubject {
  return {
    measure: metric,
    images: imageCount,
    ...(protocol && { protocol }),
    ...(METRICS[metric].kind === 'correlation' && { scale: 'r' }),
  };
}

export const formatComparison = ({ observers }: MetricComparison): string => observers.join(' - ');

function runClusterTests(
  { comparisons, durationMs, draws: resampleCount, seed, protocol }: MetricSummaryParameters,
  windows: MetricTable[],
  onProgress: ProgressCallback,
): TestResult[] {
  const times = createEqualWindows(durationMs, windows.length);
  return METRIC_NAMES.flatMap((metric, metricIndex) => {
    onProgress({ fraction: metricIndex / METRIC_COUNT });
    const tested = windows.length > 1 ? comparisons.filter(({ overTime }) => overTime.includes(metric)) : [];
    return tested.flatMap((comparison) => {
      const scores = windows.map((table) => table.getDifferences(comparison.observers, metric));
      const participantDf = mean(windows.map((table) => table.participantDf));
      const findings = runClusterTest(scores, participantDf, resampleCount, createSeededRandom(seed, 'clusters')).map(
        ({ first, end, mass, p }) => ({
          comparison: formatComparison(comparison),
          statisticName: 'mass',
          statistic: mass,
          p,
          time: [times[first][0], times[end - 1][1]] as [number, number],
          difference: mean(scores.slice(first, end).flatMap((windowScores) => windowScores.map(({ value }) => value))),
        }),
      );
      // A cluster's p is already corrected for the other clusters, but not yet for the other comparisons.
      return findings.flatMap((finding) =>
        correctTestFamily(describeSubject(metric, scores[0].length, { protocol }), 'cluster', [finding], tested.length),
      );
    });
  });
}

export default function summarizeMetrics(
  settings: MetricSummaryParameters,
  { groups }: { groups: ImageMetricScores[][] },
  onProgress: ProgressCallback,
): MetricSummary {
  const { protocol } = settings;
  const images = checkImageOrder(groups.flat());
  const observers = [...settings.observers, ...NON_NETWORK_BASELINES];
  const { sparse, commonImages } = computeCoverage(new MetricTable(images, 0, observers), observers, images.length);
  const common = commonImages.map((image) => images[image]);
  const [fullDuration, ...windows] = images[0].spans.map(
    (_, span) => new MetricTable(common, span, observers, protocol),
  );
  const tests = METRIC_NAMES.flatMap((metric) => {
    const findings = settings.comparisons
      .filter(({ metrics }) => metrics.includes(metric))
      .map((comparison) =>
        buildCrossedFinding(
          formatComparison(comparison),
          fullDuration.estimate(fullDuration.getDifferences(comparison.observers, metric)),
        ),
      );
    return correctTestFamily(describeSubject(metric, common.length, settings), 'crossed t', findings);
  });
  const concatRows = (part: 'maps' | 'bounds'): Float32Array =>
    concatFloat32(images.map(({ spans }) => spans[0][part]));
  const estimates = fullDuration.estimateMetrics();
  const leaveOneOutRows = images.flatMap(({ leaveOneOut }) => (leaveOneOut ? [leaveOneOut] : []));
  if (leaveOneOutRows.length > 0)
    for (const [column, metric] of METRIC_NAMES.entries()) {
      const scores = commonImages.map((imageIndex) => leaveOneOutRows[imageIndex][column]);
      estimates[metric].leaveOneOut = averageStoredScores(scores, metric, protocol);
    }
  return {
    ...(protocol && { protocol }),
    metricNames: METRIC_NAMES,
    observers,
    sparse,
    commonImages,
    isRebuilt: images.some(({ isRebuilt }) => isRebuilt),
    hasCentreJackknife: true,
    viewersByImage: images.map(({ spans }) => spans[0].participants.length),
    whole: estimates,
    windows: windows.map((table, window) => ({
      viewers: mean(common.map(({ spans }) => spans[window + 1].participants.length)) || 0,
      metrics: table.estimateMetrics(),
    })),
    byImage: {
      maps: concatRows('maps'),
      bounds: concatRows('bounds'),
      ...(leaveOneOutRows.length > 0 && { leaveOneOut: concatFloat32(leaveOneOutRows) }),
    },
    tests: [...tests, ...runClusterTests(settings, windows, onProgress)],
  };
}

/** Returns a saved summary with an entry and a column for every current metric. A metric that it lacks is NaN. */
export function alignMetricSummary(summary: MetricSummary): MetricSummary {
  const { metricNames = ORIGINAL_METRIC_NAMES, observers, whole: fullDuration, windows, byImage } = summary;
  const missing = observers.map((): EstimateWithInterval => ({ value: NaN, interval: [NaN, NaN], images: 0 }));
  const defaults = Object.fromEntries(
    METRIC_NAMES.map((name) => [name, { chance: NaN, ceiling: NaN, scores: missing, shares: missing }]),
  );
  return {
    ...summary,
    metricNames,
    whole: { ...defaults, ...fullDuration },
    windows: windows.map((window) => ({ ...window, metrics: { ...defaults, ...window.metrics } })),
    byImage: {
      maps: alignMetricColumns(byImage.maps, metricNames),
      bounds: alignMetricColumns(byImage.bounds, metricNames),
      leaveOneOut: byImage.leaveOneOut && alignMetricColumns(byImage.leaveOneOut, metricNames),
    },
  };
}
