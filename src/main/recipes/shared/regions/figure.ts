import { chunk } from 'es-toolkit';
import type { PanelSpec, PlotSpec } from '../../../../shared/figures/spec.ts';
import { MEAN_MASK_SIZE } from '../../../geometry/grid.ts';
import type { RegionIndex } from '../../../steps/analysis/region-indices.ts';
import { HUMANS_LABEL } from '../../../steps/analysis/test-results.ts';
import { formatCount } from '../../../../shared/format.ts';
import {
  addPanelLetters,
  createMark,
  PANEL_HEIGHT,
  buildObserverPoints,
  collectAxisValues,
  type TimeAxis,
  type FigureContent,
} from '../report/figure-parts.ts';

export const isFaceRegion = ({ name }: RegionIndex): boolean => name.toLowerCase() === 'face';

/** With `legend`, only those observers are plotted, and the legend replaces their labels on the axis. */
export function buildRegionFigure(regionIndex: RegionIndex, timeAxis: TimeAxis, legend?: string[]): FigureContent {
  const { name: region, observers, estimates, windows, meanMask } = regionIndex;
  const query = { measure: 'region', region } as const;
  const points = buildObserverPoints(legend ?? observers, (observer, position) =>
    createMark(position, estimates[observers.indexOf(observer)], { ...query, title: observer, observer }),
  );
  const marks = windows.map((estimate, windowIndex) => {
    const { middle, title } = timeAxis.windows[windowIndex];
    return createMark(middle, estimate, {
      ...query,
      title: `${HUMANS_LABEL}, ${title}`,
      observer: HUMANS_LABEL,
      window: windowIndex,
    });
  });
  const overTime = [{ name: HUMANS_LABEL, marks }];
  const span = collectAxisValues([...points.series, ...overTime], 0.9, 1.1);
  const y: PlotSpec['y'] = {
    label: 'Inside over outside',
    isLog: true,
    span,
    rules: [{ position: 1, label: 'Chance' }],
  };
  const height = PANEL_HEIGHT + 10;
  const timePlot: PlotSpec = {
    kind: 'curves',
    title: 'People, over time',
    columns: 5,
    height,
    series: overTime,
    y,
    x: windows.length > 0 ? timeAxis.axis(windows.map(({ viewers }) => viewers)) : points.x,
  };
  const maskRows = chunk([...meanMask], MEAN_MASK_SIZE);
  const x = legend ? { ...points.x, ticks: [] } : points.x;
  return {
    name: `region-${region.replace(/[^\p{L}\p{N}_-]/gu, (character) => `~${character.codePointAt(0) ?? ''}`)}`,
    topic: 'Regions',
    title: isFaceRegion(regionIndex) ? 'Face detection index' : `Attention to “${region}”`,
    caption: `Mean attention inside the region divided by mean attention outside it, on ${formatCount(estimates.at(0)?.images ?? 0, 'test image')}, with 95% intervals. ${windows.length > 0 ? `${timeAxis.caption} ` : ''}The mean mask shows where in the image the region tends to lie.`,
    legend: legend ?? [],
    panels: addPanelLetters<PanelSpec>([
      [{ ...points, title: 'Overall', columns: 4, height, x, y }],
      windows.length > 0 ? [timePlot] : [],
      [{ kind: 'grid', title: 'Mean mask', columns: 3, height, cells: maskRows, top: Math.max(0.01, ...meanMask) }],
    ]),
  };
}
