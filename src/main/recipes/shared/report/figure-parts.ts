// The building blocks that the recipes' figures share.
import { range } from 'es-toolkit';
import type {
  DrillDownQuery,
  FigureSpec,
  PlotMarker,
  PlotSpec,
  ForestPlotSpec,
  ReferenceLineSpec,
  PlotSeries,
  AxisTick,
} from '../../../../shared/figures/spec.ts';
import { createEqualWindows } from '../../../gaze/dwell.ts';
import type { EstimateWithInterval } from '../../../steps/analysis/test-results.ts';
import type { GazeStudyOptions } from '../gaze-options.ts';

export type FigureContent = Omit<FigureSpec, 'watermark'>;

export const PANEL_HEIGHT = 250;

export function createMark(
  x: number,
  { value, interval }: Pick<EstimateWithInterval, 'value' | 'interval'>,
  query?: DrillDownQuery,
): PlotMarker {
  return { x, value, interval, drillDown: query };
}

/** Returns every plotted value, which the axis range must include. */
export function collectAxisValues(series: PlotSeries[], ...extraValues: number[]): number[] {
  const marks = series.flatMap((oneSeries) => oneSeries.marks);
  return [...extraValues, ...marks.flatMap(({ value, interval, members = [] }) => [value, ...interval, ...members])];
}

/** Returns an axis with `names[i]` at position i, and at most 50 tick labels. */
export function buildCategoricalAxis(names: string[]): PlotSpec['x'] {
  const tickStride = Math.ceil(names.length / 50);
  return {
    domain: [-0.5, names.length - 0.5],
    ticks: names.map((text, position) => ({ position, text })).filter(({ position }) => position % tickStride === 0),
  };
}

/** Returns a plot with one point for each observer, at its index on a categorical axis. */
export function buildObserverPoints(
  observers: string[],
  createObserverMark: (observer: string, observerIndex: number) => PlotMarker,
): Pick<PlotSpec, 'kind' | 'x' | 'series'> {
  const series = observers.map((name, observerIndex) => ({ name, marks: [createObserverMark(name, observerIndex)] }));
  return { kind: 'points', x: buildCategoricalAxis(observers), series };
}

/** Returns one panel, or none if no row has a value. */
export function buildRowsPanels(
  title: string,
  allRows: ForestPlotSpec['rows'],
  label: string,
  referenceLines: ReferenceLineSpec[],
): ForestPlotSpec[] {
  const rows = allRows.filter(({ value }) => !Number.isNaN(value));
  const span = [
    0,
    ...referenceLines.map(({ position }) => position),
    ...rows.flatMap(({ value, interval }) => [value, ...interval]),
  ];
  return rows.length > 0
    ? [{ kind: 'rows', title, columns: 12, rows, axis: { label, span, rules: referenceLines } }]
    : [];
}

export function addPanelLetters<Panel extends { letter?: string }>(groups: Panel[][]): Panel[] {
  return groups
    .filter(({ length }) => length > 0)
    .flatMap(([first, ...rest], groupIndex) => [{ ...first, letter: String.fromCharCode(65 + groupIndex) }, ...rest]);
}

/** The time at which feedforward processing is thought to end. */
const RECURRENCE_MS = 150;

export interface TimeAxis {
  windows: { middle: number; title: string }[];
  /** `participantCounts` has one value for each window. */
  axis(participantCounts: number[], isSmall?: boolean): PlotSpec['x'];
  caption: string;
}

export function buildTimeAxis(
  { gazeMs, gazeClock, windows: windowCount }: GazeStudyOptions,
  isRebuilt: boolean,
): TimeAxis {
  const formatMs = (ms: number): string => String(Number(ms.toFixed(1)));
  const windows = createEqualWindows(gazeMs, windowCount).map(([from, to]) => ({
    middle: (from + to) / 2,
    title: `${formatMs(from)} to ${formatMs(to)} ms`,
  }));
  const name = gazeClock === 'onset' ? 'from onset' : 'on image';
  const showsRecurrenceLine = !isRebuilt && RECURRENCE_MS < gazeMs;
  return {
    windows,
    axis(participantCounts, isSmall = false) {
      const intervalCount = isSmall ? 2 : 5;
      const participantCountTicks = windows.map(({ middle }, windowIndex): AxisTick => ({
        position: middle,
        text: participantCounts[windowIndex].toFixed(0),
      }));
      const tickStride = Math.ceil(windowCount / (isSmall ? 4 : 10));
      return {
        label: `${isRebuilt ? 'Rebuilt time' : 'Time'} ${name} (ms)`,
        domain: [0, gazeMs],
        ticks: range(intervalCount + 1).map((tickIndex) => ({
          position: (tickIndex * gazeMs) / intervalCount,
          text: formatMs((tickIndex * gazeMs) / intervalCount),
        })),
        participantCountTicks: participantCountTicks.filter(
          (_, windowIndex) => windowIndex % tickStride === (tickStride > 1 ? 1 : 0),
        ),
        ...(showsRecurrenceLine && { rule: { position: RECURRENCE_MS, label: isSmall ? '' : `${RECURRENCE_MS} ms` } }),
      };
    },
    caption: [
      `The clock runs ${gazeClock === 'onset' ? 'from the image’s onset' : 'only while gaze is on the image'}, in ${windowCount} windows of ${formatMs(gazeMs / windowCount)} ms; above the plot is the mean number of participants per image.`,
      isRebuilt && 'The recordings have no onsets, so times were rebuilt from the fixations’ durations.',
      showsRecurrenceLine && `The dotted line marks ${RECURRENCE_MS} ms.`,
    ]
      .filter(Boolean)
      .join(' '),
  };
}
