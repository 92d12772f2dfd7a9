// The alignment results that the leaderboard and guided-focus recipes share: metrics, error consistency and saliency checks.
import { range } from 'es-toolkit';
import type { Project } from '../../../project/project.ts';
import { computeDeletionArea, DELETION_FRACTIONS } from '../../../saliency/checks.ts';
import { computeCrossedEstimate } from '../../../statistics/crossed-estimate.ts';
import { IDENTITY_SCALE, createFixedScore } from '../../../statistics/crossed-scores.ts';
import { PROPORTION_RANGE, SIGNED_UNIT_RANGE, type Interval } from '../../../statistics/distributions.ts';
import { METRIC_NAMES, type MetricName } from '../../../metrics/registry.ts';
import { getMatrixRow } from '../../../utils/arrays.ts';
import { quoteName, formatTruncatedList } from '../../../../shared/format.ts';
import type { ConsistencyAnalysis } from '../../../steps/analysis/consistency.ts';
import {
  alignMetricSummary,
  MAX_EMPTY_MAP_FRACTION,
  type MetricSummary,
} from '../../../steps/analysis/metric-summary.ts';
import { averageStoredScores } from '../../../steps/analysis/metric-table.ts';
import { splitByObserver } from '../../../steps/analysis/observers.ts';
import {
  toEstimateWithInterval,
  limitEstimate,
  type EstimateWithInterval,
} from '../../../steps/analysis/test-results.ts';
import { getSavedRevision, type WithMethodRevision } from '../../../steps/method-revision.ts';
import type { SaliencyChecks } from '../../../steps/saliency/check-saliency.ts';
import type { StepKey } from '../../../pipeline/graph.ts';
import { loadResultByKey } from '../../../pipeline/step-results.ts';

export interface SaliencyCheckResult {
  name: string;
  byImage: SaliencyChecks;
  /** The rank correlations after randomising the head, the layers from the last stage on, and the whole network. */
  randomised: EstimateWithInterval[];
  deleted: Record<keyof SaliencyChecks['deleted'], EstimateWithInterval[]>;
  /** The area under the deletion curve for another image's map, minus that for the image's own map. */
  deletionGain: EstimateWithInterval;
  /** `undefined` if no image has a map in both the intact and the fully randomised network. */
  randomisationStatus: 'passed' | 'failed' | 'undefined';
  findsEvidence: boolean;
}

export interface AlignmentResults {
  metrics?: MetricSummary;
  consistency?: ConsistencyAnalysis;
  checks: SaliencyCheckResult[];
}

/** The manifest's step keys. `checks[].place` is an index into the step's output. */
export interface AlignmentStepKeys extends WithMethodRevision {
  metrics?: StepKey<MetricSummary>;
  consistency?: StepKey<ConsistencyAnalysis>;
  checks?: { name: string; key: StepKey<SaliencyChecks[]>; place: number }[];
}

/** A map whose rank correlation with a randomised network's map reaches this reflects the image rather than the weights. */
export const MAX_RANDOMISED_CORRELATION = 0.5;

function assessRandomisation(correlation: number): SaliencyCheckResult['randomisationStatus'] {
  if (Number.isNaN(correlation)) return 'undefined';
  return Math.abs(correlation) < MAX_RANDOMISED_CORRELATION ? 'passed' : 'failed';
}

function summariseChecks(name: string, byImage: SaliencyChecks, methodRevision: number): SaliencyCheckResult {
  const estimateMean = (values: number[], valueRange: Interval): EstimateWithInterval => {
    const estimate = toEstimateWithInterval(
      computeCrossedEstimate(values.map(createFixedScore), 0),
      IDENTITY_SCALE.transform,
    );
    // A saved study keeps the intervals that it was exported with.
    return methodRevision === 1 ? estimate : limitEstimate(estimate, valueRange);
  };
  const { own: sameImageCurves, other: otherImageCurves } = byImage.deleted;
  const validImageIndices = range(sameImageCurves.length).filter(
    (imageIndex) => !Number.isNaN(sameImageCurves[imageIndex][0] + otherImageCurves[imageIndex][0]),
  );
  const estimateCurve = (curves: number[][]): EstimateWithInterval[] =>
    DELETION_FRACTIONS.map((_, stepIndex) =>
      estimateMean(
        validImageIndices.map((imageIndex) => curves[imageIndex][stepIndex]),
        PROPORTION_RANGE,
      ),
    );
  const randomised = byImage.randomised.map((correlations) => estimateMean(correlations, SIGNED_UNIT_RANGE));
  const deletionGain = estimateMean(
    validImageIndices.map(
      (imageIndex) =>
        computeDeletionArea(otherImageCurves[imageIndex]) - computeDeletionArea(sameImageCurves[imageIndex]),
    ),
    SIGNED_UNIT_RANGE,
  );
  return {
    name,
    byImage,
    randomised,
    deletionGain,
    deleted: { own: estimateCurve(sameImageCurves), other: estimateCurve(otherImageCurves) },
    randomisationStatus: assessRandomisation(randomised[randomised.length - 1].value),
    findsEvidence: deletionGain.interval[0] > 0,
  };
}

export function loadAlignmentResults(project: Project, keys: AlignmentStepKeys): AlignmentResults {
  const { metrics, consistency, checks = [] } = keys;
  return {
    ...(metrics && { metrics: alignMetricSummary(loadResultByKey(project, metrics)) }),
    ...(consistency && { consistency: loadResultByKey(project, consistency) }),
    checks: checks.map(({ name, key, place: outputIndex }) =>
      summariseChecks(name, loadResultByKey(project, key)[outputIndex], getSavedRevision(keys)),
    ),
  };
}

/** Returns the scores of the observer `name` as [image][run][metric], with correlations as Fisher's z. */
export function getMetricScoresByRun(
  { observers, byImage, viewersByImage }: MetricSummary,
  name: string,
): Float32Array[][] {
  const mapCount = byImage.maps.length / METRIC_NAMES.length / viewersByImage.length || 0;
  const rowIndices = splitByObserver(observers, range(mapCount))[
    observers.findIndex((observer) => observer.name === name)
  ];
  return viewersByImage.map((_, imageIndex) =>
    rowIndices.map((rowIndex) => getMatrixRow(byImage.maps, imageIndex * mapCount + rowIndex, METRIC_NAMES.length)),
  );
}

/** Returns [image][chance, noise ceiling][metric], with correlations as Fisher's z. */
export function getMetricBoundsByImage({ byImage: { bounds }, viewersByImage }: MetricSummary): Float32Array[][] {
  return viewersByImage.map((_, imageIndex) =>
    [0, 1].map((rowIndex) => getMatrixRow(bounds, 2 * imageIndex + rowIndex, METRIC_NAMES.length)),
  );
}

export function computeMetricScoresByImage(metrics: MetricSummary, name: string, metric: MetricName): number[] {
  const metricIndex = METRIC_NAMES.indexOf(metric);
  return getMetricScoresByRun(metrics, name).map((runs) =>
    averageStoredScores(
      runs.map((scores) => scores[metricIndex]),
      metric,
      metrics.protocol,
    ),
  );
}

export function buildAlignmentNotes({ metrics, checks }: AlignmentResults): string[] {
  const listNames = (status: SaliencyCheckResult['randomisationStatus']): string =>
    formatTruncatedList(
      checks.filter((check) => check.randomisationStatus === status).map(({ name }) => quoteName(name)),
    );
  return [
    metrics?.protocol &&
      'Under the benchmark protocol, scores use every fixation of the whole viewing time and a σ of one degree. "gazeMs" and "gazeClock" define only the time windows, and "gazeSigma" is not used.',
    metrics?.sparse.length &&
      `Over ${100 * MAX_EMPTY_MAP_FRACTION}% of the maps are empty for ${formatTruncatedList(metrics.sparse.map(quoteName))}. Their metrics rest on the other images, and are not comparable with the rest.`,
    listNames('failed') &&
      `The maps of ${listNames('failed')} fail the randomisation check: they stay much the same when all weights are made random, so they show the image more than the network.`,
    listNames('undefined') &&
      `The randomisation check is undefined for ${listNames('undefined')}: no checked image has a map with both the trained and the random weights.`,
  ].filter((note): note is string => Boolean(note));
}
