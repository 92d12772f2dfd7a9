// Builds the exported tables of metrics, error consistency and saliency checks. docs/reference.md describes their columns.
import { createEqualWindows } from '../../../../gaze/dwell.ts';
import { TRAINABLE_PARTS } from '../../../../networks/model-info.ts';
import { DELETION_FRACTIONS } from '../../../../saliency/checks.ts';
import { METRIC_NAMES } from '../../../../metrics/registry.ts';
import type { ConsistencyAnalysis } from '../../../../steps/analysis/consistency.ts';
import { type MetricSummary } from '../../../../steps/analysis/metric-summary.ts';
import { getMetricScale } from '../../../../steps/analysis/metric-table.ts';
import { isBaseline, LEAVE_ONE_OUT } from '../../../../steps/analysis/observers.ts';
import type { EstimateWithInterval } from '../../../../steps/analysis/test-results.ts';
import { getMatrixRow } from '../../../../utils/arrays.ts';
import type { GazeStudyOptions } from '../../gaze-options.ts';
import {
  getMetricBoundsByImage,
  getMetricScoresByRun,
  type SaliencyCheckResult,
  type AlignmentResults,
} from '../results.ts';
import type { CsvCell } from '../../../../io/tables/write-csv.ts';
import { roundToFloat32Digits, type ReportTable } from '../../../../reports/report-table.ts';

export const buildEstimateCells = ({ value, interval }: EstimateWithInterval): CsvCell[] => [value, ...interval];
export const getEstimateColumns = (name: string): string[] => [name, `${name}_low`, `${name}_high`];

function buildMetricTables(
  metrics: MetricSummary,
  { gazeMs, windows }: GazeStudyOptions,
  paths: string[],
): Record<string, ReportTable> {
  const timeWindows = createEqualWindows(gazeMs, windows);
  const timeRanges = [
    { time: [null, null], resultsByMetric: metrics.whole },
    ...metrics.windows.map((windowResult, windowIndex) => ({
      time: timeWindows[windowIndex],
      resultsByMetric: windowResult.metrics,
    })),
  ];
  const formatScores = (scores: Float32Array): number[] =>
    METRIC_NAMES.map((metric, metricIndex) =>
      roundToFloat32Digits(getMetricScale(metric).transform(scores[metricIndex])),
    );
  const commonImageIndices = new Set(metrics.commonImages);
  const { leaveOneOut } = metrics.byImage;
  function* generateImageRows(): Generator<CsvCell[]> {
    for (const { name, runs } of metrics.observers)
      for (const [imageIndex, scoresByRun] of getMetricScoresByRun(metrics, name).entries())
        for (const [runIndex, scores] of scoresByRun.entries())
          yield [
            name,
            runs > 0 ? runIndex + 1 : null,
            paths[imageIndex],
            Number(commonImageIndices.has(imageIndex)),
            ...formatScores(scores),
          ];
    const buildReferenceRow = (name: string, imageIndex: number, scores: Float32Array): CsvCell[] => [
      name,
      null,
      paths[imageIndex],
      Number(commonImageIndices.has(imageIndex)),
      ...formatScores(scores),
    ];
    for (const [imageIndex, bounds] of getMetricBoundsByImage(metrics).entries()) {
      yield buildReferenceRow('Chance', imageIndex, bounds[0]);
      yield buildReferenceRow('Ceiling', imageIndex, bounds[1]);
      if (leaveOneOut)
        yield buildReferenceRow(LEAVE_ONE_OUT, imageIndex, getMatrixRow(leaveOneOut, imageIndex, METRIC_NAMES.length));
    }
  }
  return {
    'metrics.csv': {
      columns: [
        'name',
        'baseline',
        'metric',
        'from_ms',
        'to_ms',
        ...getEstimateColumns('score'),
        ...getEstimateColumns('share'),
        'chance',
        'ceiling',
        'n_images',
        ...(leaveOneOut ? ['leave_one_out'] : []),
      ],
      rows: timeRanges.flatMap(({ time, resultsByMetric }) =>
        metrics.observers.flatMap(({ name }, observerIndex) =>
          METRIC_NAMES.map((metric) => {
            const { scores, shares, chance, ceiling } = resultsByMetric[metric];
            return [
              name,
              Number(isBaseline(name)),
              metric,
              ...time,
              ...buildEstimateCells(scores[observerIndex]),
              ...buildEstimateCells(shares[observerIndex]),
              chance,
              ceiling,
              scores[observerIndex].images,
              ...(leaveOneOut ? [resultsByMetric[metric].leaveOneOut ?? null] : []),
            ];
          }),
        ),
      ),
    },
    'details/metrics.csv': {
      columns: ['name', 'run', 'image', 'compared', ...METRIC_NAMES.map((name) => name.replace('-', '_'))],
      rows: generateImageRows(),
    },
  };
}

function buildConsistencyTable({ people, peopleOnAll, networks }: ConsistencyAnalysis): ReportTable {
  const buildHumanRow = (name: string, kappa: EstimateWithInterval): CsvCell[] => [
    'human',
    name,
    ...buildEstimateCells(kappa),
    null,
    null,
    null,
    kappa.images,
  ];
  return {
    columns: ['observer', 'name', ...getEstimateColumns('kappa'), ...getEstimateColumns('share'), 'n_images'],
    rows: [
      buildHumanRow('test images', people),
      buildHumanRow('all images', peopleOnAll),
      ...networks.map(({ name, kappa, share }) => [
        'network',
        name,
        ...buildEstimateCells(kappa),
        ...buildEstimateCells(share),
        kappa.images,
      ]),
    ],
  };
}

function buildChecksTable(checks: SaliencyCheckResult[]): ReportTable {
  return {
    columns: ['name', 'check', 'step', ...getEstimateColumns('value'), 'n_images'],
    rows: checks.flatMap(({ name, randomised, deleted, deletionGain }) => {
      const buildRow = (check: string, step: CsvCell, estimate: EstimateWithInterval): CsvCell[] => [
        name,
        check,
        step,
        ...buildEstimateCells(estimate),
        estimate.images,
      ];
      return [
        ...randomised.map((estimate, partIndex) => buildRow('randomisation', TRAINABLE_PARTS[partIndex], estimate)),
        ...Object.entries(deleted).flatMap(([order, curve]) =>
          curve.map((estimate, stepIndex) =>
            buildRow(`deletion by ${order} map`, DELETION_FRACTIONS[stepIndex], estimate),
          ),
        ),
        buildRow('deletion gain', null, deletionGain),
      ];
    }),
  };
}

export function buildAlignmentCsvTables(
  { metrics, consistency, checks }: AlignmentResults,
  study: GazeStudyOptions,
  images: { path: string }[],
): Record<string, ReportTable> {
  return {
    ...(metrics &&
      buildMetricTables(
        metrics,
        study,
        images.map(({ path }) => path),
      )),
    ...(consistency && { 'error-consistency.csv': buildConsistencyTable(consistency) }),
    ...(checks.length > 0 && { 'saliency-checks.csv': buildChecksTable(checks) }),
  };
}
