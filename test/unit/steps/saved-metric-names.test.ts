import { expect, test } from 'vitest';
import {
  alignMetricColumns,
  getMetricsKey,
  listMetricNames,
  METRIC_NAMES,
  ORIGINAL_METRIC_NAMES,
} from '../../../src/main/metrics/registry.ts';
import { alignMetricSummary } from '../../../src/main/steps/analysis/metric-summary.ts';

function createSummary(savedNames: readonly string[]) {
  const estimate = { value: 0.5, interval: [0.4, 0.6], images: 2 };
  const metrics = Object.fromEntries(
    savedNames.map((name) => [name, { chance: 0, ceiling: 1, scores: [estimate], shares: [estimate] }]),
  );
  const scores = Float32Array.from({ length: 2 * savedNames.length }, (_, index) => index);
  return {
    observers: [{ name: 'A', runs: 0 }],
    whole: metrics,
    windows: [{ viewers: 3, metrics }],
    byImage: { maps: scores, bounds: scores },
  };
}

function getColumn(scores: Float32Array, metric: string): number[] {
  return [...scores].filter((_, index) => METRIC_NAMES[index % METRIC_NAMES.length] === metric);
}

test('method revisions 1 and 2 compute the original nine metrics, which add nothing to step keys', () => {
  for (const methodRevision of [1, 2]) {
    expect(listMetricNames(methodRevision)).toEqual(ORIGINAL_METRIC_NAMES);
    expect(getMetricsKey(methodRevision)).toBeUndefined();
  }
});

test('columns are matched by metric name, and a saved metric that no longer exists is dropped', () => {
  const scores = alignMetricColumns(Float32Array.of(1, 2, 3, 4, 5, 6), ['kl', 'removed', 'cc']);
  expect(scores).toHaveLength(2 * METRIC_NAMES.length);
  expect(getColumn(scores, 'kl')).toEqual([1, 4]);
  expect(getColumn(scores, 'cc')).toEqual([3, 6]);
  expect(getColumn(scores, 'nss')).toEqual([NaN, NaN]);
});

test('a summary that was saved without metricNames has the original metrics', () => {
  const summary = alignMetricSummary(createSummary(ORIGINAL_METRIC_NAMES));
  expect(summary.metricNames).toEqual(ORIGINAL_METRIC_NAMES);
  expect(getColumn(summary.byImage.maps, 'information-gain')).toEqual([8, 17]);
});

test('a metric that a saved summary lacks is NaN overall, in each window and for each image', () => {
  const metricNames = ['cc', 'kl'];
  const { whole: overall, windows, byImage } = alignMetricSummary({ ...createSummary(metricNames), metricNames });
  for (const metrics of [overall, windows[0].metrics]) {
    expect(metrics.kl.scores[0].value).toBe(0.5);
    expect(metrics.nss).toMatchObject({ ceiling: NaN, scores: [{ value: NaN, images: 0 }] });
  }
  for (const scores of [byImage.maps, byImage.bounds]) {
    expect(getColumn(scores, 'kl')).toEqual([1, 3]);
    expect(getColumn(scores, 'nss')).toEqual([NaN, NaN]);
  }
});
