// The parts of the inspector model that the two recipes with gaze share.
import { getMetric, METRIC_NAMES } from '../../metrics/registry.ts';
import { HUMANS_LABEL } from '../../steps/analysis/test-results.ts';
import { gazeOptions, type GazeOptions } from './gaze-options.ts';
import { computeMetricScoresByImage, type AlignmentResults } from './alignment/results.ts';
import type { InspectorModel, InspectorScore, InspectorTile } from '../inspector-model.ts';

export const HUMAN_GAZE_TILE: InspectorTile = { title: HUMANS_LABEL, address: null };

export function selectInspectorGazeOptions(study: GazeOptions & { windows: number }): InspectorModel['gaze'] {
  return { ...gazeOptions.parse(study), windows: study.windows };
}

export function buildMetricScores({ metrics }: AlignmentResults, name: string): InspectorScore[] {
  if (!metrics?.observers.some((observer) => observer.name === name)) return [];
  return METRIC_NAMES.map((metric) => ({
    group: name,
    ...getMetric(metric, metrics.protocol),
    values: () => computeMetricScoresByImage(metrics, name, metric),
  }));
}
