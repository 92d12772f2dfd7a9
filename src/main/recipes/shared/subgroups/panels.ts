// The panels that show a score within subgroups of the test images.
import { range } from 'es-toolkit';
import type { DrillDownQuery, PlotSeries, PlotSpec } from '../../../../shared/figures/spec.ts';
import { mean } from '../../../statistics/descriptive.ts';
import type { Split } from '../../../steps/analysis/subgroups.ts';
import type { EstimateWithInterval } from '../../../steps/analysis/test-results.ts';
import type { TimeWindowResult } from '../../../steps/analysis/time-course.ts';
import {
  buildCategoricalAxis,
  collectAxisValues,
  createMark,
  PANEL_HEIGHT,
  type TimeAxis,
} from '../report/figure-parts.ts';

const MAX_TIME_COURSE_LEVEL_COUNT = 24;

export interface SubgroupPlot {
  /** The plotted observers, in the order of the estimates. */
  names: string[];
  splits: Split[];
  /** The label of the vertical axis. */
  label: string;
}

export type WindowEstimates = Omit<TimeWindowResult, 'z'>;

/** `estimates` is [split, level, observer]. Returns a group of one panel for each split. */
export function buildSubgroupPanels(
  { names, splits, label }: SubgroupPlot,
  estimates: EstimateWithInterval[][][],
): PlotSpec[][] {
  const bySplit = estimates.map((levels, splitIndex) =>
    names.map((observer, observerIndex): PlotSeries => ({
      name: observer,
      marks: levels.map((levelEstimates, levelIndex) =>
        createMark(levelIndex, levelEstimates[observerIndex], {
          title: `${observer}, ${splits[splitIndex].levels[levelIndex].title}`,
          measure: 'similarity',
          observer,
          level: [splitIndex, levelIndex],
        }),
      ),
    })),
  );
  const y = { label, span: collectAxisValues(bySplit.flat(), 0), rules: [] };
  return bySplit.map((series, splitIndex): PlotSpec[] => {
    const { name, levels } = splits[splitIndex];
    const x = buildCategoricalAxis(levels.map((level) => level.name));
    const columns = levels.length <= 3 ? 4 : levels.length <= 8 && splitIndex % 3 === 0 ? 8 : 12;
    return [{ kind: 'bars', title: `By ${name}`, columns, height: PANEL_HEIGHT, series, x, y }];
  });
}

/** Returns a group with the panel of all test images, and then a group for each split with a panel for each level. */
export function buildTimeCoursePanels(
  { names, splits, label }: SubgroupPlot,
  windows: WindowEstimates[],
  timeAxis: TimeAxis,
): PlotSpec[][] {
  const buildCurves = (
    getEstimates: (window: WindowEstimates) => EstimateWithInterval[],
    subgroupTitle = '',
    level?: DrillDownQuery['level'],
  ): PlotSeries[] =>
    names.map((observer, observerIndex) => ({
      name: observer,
      marks: windows.map((result, windowIndex) => {
        const { middle, title: time } = timeAxis.windows[windowIndex];
        const title = [observer, subgroupTitle, time].filter(Boolean).join(', ');
        return createMark(middle, getEstimates(result)[observerIndex], {
          title,
          measure: 'similarity',
          observer,
          window: windowIndex,
          level,
        });
      }),
    }));
  const computeMeanParticipantCounts = (images: number[]): number[] => {
    const imagesWithGaze = images.filter((imageIndex) =>
      windows.some(({ viewersByImage }) => viewersByImage[imageIndex] > 0),
    );
    return windows.map(
      ({ viewersByImage }) => mean(imagesWithGaze.map((imageIndex) => viewersByImage[imageIndex])) || 0,
    );
  };
  const overallSeries = buildCurves(({ overall }) => overall);
  const overall: PlotSpec = {
    kind: 'curves',
    title: 'All test images',
    columns: 12,
    height: PANEL_HEIGHT,
    series: overallSeries,
    x: timeAxis.axis(computeMeanParticipantCounts(range(windows[0].viewersByImage.length))),
    y: { label, span: collectAxisValues(overallSeries, 0), rules: [] },
  };
  const bySplit = splits.map(({ levels }, splitIndex) => {
    if (levels.length > MAX_TIME_COURSE_LEVEL_COUNT) return [];
    const series = levels.map(({ title }, levelIndex) =>
      buildCurves((window) => window.splits[splitIndex][levelIndex], title, [splitIndex, levelIndex]),
    );
    const y = { ...overall.y, span: collectAxisValues(series.flat(), 0) };
    const size = { columns: levels.length % 3 === 0 && levels.length < 12 ? 4 : 3, height: 190 };
    return levels.map(({ title, images }, levelIndex): PlotSpec => ({
      kind: 'curves',
      title,
      ...size,
      y,
      series: series[levelIndex],
      x: timeAxis.axis(computeMeanParticipantCounts(images), true),
    }));
  });
  return [[overall], ...bySplit];
}
