// Builds the figures of metrics, error consistency and saliency checks, for every recipe that has them.
import type { PlotSpec, ReferenceLineSpec, PlotSeries } from '../../../../../shared/figures/spec.ts';
import { DELETION_FRACTIONS } from '../../../../saliency/checks.ts';
import { getMetric, METRIC_NAMES, type MetricName } from '../../../../metrics/registry.ts';
import type { ConsistencyAnalysis } from '../../../../steps/analysis/consistency.ts';
import type { MetricSummary } from '../../../../steps/analysis/metric-summary.ts';
import { CENTRE_BIAS, isBaseline, LEAVE_ONE_OUT } from '../../../../steps/analysis/observers.ts';
import { HUMANS_LABEL, type EstimateWithInterval } from '../../../../steps/analysis/test-results.ts';
import type { GazeStudyOptions } from '../../gaze-options.ts';
import type { SaliencyCheckResult, AlignmentResults } from '../results.ts';
import { formatCount } from '../../../../../shared/format.ts';
import { formatPercent } from '../../../../reports/apa.ts';
import {
  buildTimeAxis,
  addPanelLetters,
  createMark,
  buildCategoricalAxis,
  buildRowsPanels,
  buildObserverPoints,
  collectAxisValues,
  type FigureContent,
} from '../../report/figure-parts.ts';
import { LEAVE_ONE_OUT_CAPTION } from './tables.ts';

const CEILING_LABEL = 'Ceiling';

const findObserverIndex = ({ observers }: MetricSummary, name: string): number =>
  observers.findIndex((observer) => observer.name === name);

function buildMetricsFigure(metrics: MetricSummary, networks: string[]): FigureContent {
  const names = [...networks, ...metrics.observers.map(({ name }) => name).filter(isBaseline)];
  const panels = METRIC_NAMES.map((metric): PlotSpec[] => {
    const { scores, ceiling, chance, leaveOneOut = NaN } = metrics.whole[metric];
    const points = buildObserverPoints(names, (name, position) =>
      createMark(position, scores[findObserverIndex(metrics, name)]),
    );
    const referenceLines: ReferenceLineSpec[] = [
      { position: ceiling, label: CEILING_LABEL },
      ...(Number.isNaN(leaveOneOut) ? [] : [{ position: leaveOneOut, label: LEAVE_ONE_OUT, isSecondary: true }]),
      { position: chance, label: 'Chance' },
    ];
    const y = {
      label: getMetric(metric, metrics.protocol).title,
      span: collectAxisValues(points.series, ...referenceLines.map((line) => line.position)),
      rules: referenceLines,
    };
    return [{ ...points, x: { ...points.x, ticks: [] }, title: '', columns: 4, height: 220, y }];
  });
  return {
    name: 'metrics',
    topic: 'Metrics',
    title: 'Every metric',
    legend: names,
    panels: addPanelLetters(panels),
    caption: `Means over ${formatCount(metrics.commonImages.length, 'image')} with 95% intervals, in the legend’s order. The noise ceiling is what a perfect model would score against these participants, and chance is the score of a uniform map; information gain is relative to the centre bias. ${metrics.byImage.leaveOneOut ? `${LEAVE_ONE_OUT_CAPTION} It is the dotted line. ` : ''}For KL, lower is better.`,
  };
}

function buildMetricsOverTimeFigure(
  metrics: MetricSummary,
  networks: string[],
  study: GazeStudyOptions,
): FigureContent {
  const timeAxis = buildTimeAxis(study, metrics.isRebuilt);
  const names = [...networks, CENTRE_BIAS, CEILING_LABEL];
  const getEstimate = (
    name: string,
    metric: MetricName,
    windowIndex: number,
  ): Pick<EstimateWithInterval, 'value' | 'interval'> => {
    const { ceiling, scores } = metrics.windows[windowIndex].metrics[metric];
    return name === CEILING_LABEL ? { value: ceiling, interval: [NaN, NaN] } : scores[findObserverIndex(metrics, name)];
  };
  const panels = METRIC_NAMES.map((metric): PlotSpec[] => {
    const series = names.map((name): PlotSeries => ({
      name,
      marks: timeAxis.windows.map(({ middle }, windowIndex) =>
        createMark(middle, getEstimate(name, metric, windowIndex)),
      ),
    }));
    const y = { label: getMetric(metric, metrics.protocol).title, span: collectAxisValues(series), rules: [] };
    return [
      {
        kind: 'curves',
        title: '',
        columns: 4,
        height: 230,
        series,
        y,
        x: timeAxis.axis(
          metrics.windows.map(({ viewers }) => viewers),
          true,
        ),
      },
    ];
  });
  return {
    name: 'metrics-over-time',
    topic: 'Over time',
    title: 'Every metric over time',
    legend: names,
    panels: addPanelLetters(panels),
    caption: `With 95% bands. Each window has its own ceiling and its own centre bias. ${timeAxis.caption}`,
  };
}

function buildConsistencyFigure({ networks, people, participants }: ConsistencyAnalysis): FigureContent {
  const rows = [{ name: HUMANS_LABEL, ...people }, ...networks.map(({ name, kappa }) => ({ name, ...kappa }))];
  return {
    name: 'error-consistency',
    topic: 'Errors',
    title: 'Error consistency',
    legend: [],
    panels: buildRowsPanels('With people', rows, 'Error consistency (κ)', []),
    caption: `Cohen’s κ on correct and incorrect responses, as a mean over pairs with each of ${formatCount(participants, 'participant')}, with 95% intervals. At 0, errors coincide only as often as the two accuracies imply. The κ between participants is the ceiling.`,
  };
}

const DELETION_ORDER_LABELS = { own: 'Its own map', other: 'Another image’s map' };

function buildCheckFigures(checks: SaliencyCheckResult[]): FigureContent[] {
  const series = checks.map(({ name, randomised }) => ({
    name,
    marks: randomised.map((estimate, partIndex) => createMark(partIndex, estimate)),
  }));
  const randomisation: PlotSpec = {
    kind: 'groups',
    title: 'Made random',
    columns: 12,
    height: 240,
    series,
    x: { ...buildCategoricalAxis(['The last layer', 'From the last stage on', 'All weights']), maxTickLength: 30 },
    y: { label: 'Rank correlation', span: collectAxisValues(series, 0, 1), rules: [] },
  };
  const ticks = [0, 0.25, 0.5].map((fraction) => ({ position: fraction, text: formatPercent(fraction) }));
  const deletions = checks.map(({ name, deleted }): PlotSpec => {
    const curves = (['own', 'other'] as const).map((order) => ({
      name: DELETION_ORDER_LABELS[order],
      marks: deleted[order].map((estimate, stepIndex) => createMark(DELETION_FRACTIONS[stepIndex], estimate)),
    }));
    return {
      kind: 'curves',
      title: name,
      columns: 4,
      height: 210,
      series: curves,
      x: { label: 'Pixels deleted', domain: [0, DELETION_FRACTIONS[DELETION_FRACTIONS.length - 1]], ticks },
      y: { label: 'Probability', span: [0, 1], rules: [] },
    };
  });
  const legend = Object.values(DELETION_ORDER_LABELS);
  return [
    {
      name: 'randomisation',
      topic: 'Checks',
      title: 'Weight randomisation',
      legend: checks.map(({ name }) => name),
      panels: checks.length > 0 ? [randomisation] : [],
      caption:
        'Each map against the same method’s map in a network with random weights, with 95% intervals. If a method depends on the learned weights, the correlation should fall. Where the random network’s maps are all empty, no point is drawn.',
    },
    {
      name: 'deletion',
      topic: 'Checks',
      title: 'Deletion curves',
      legend,
      palette: legend,
      panels: deletions,
      caption:
        'The explained class’s probability as the most salient pixels are blanked, with 95% bands. A faithful map brings it down sooner than another image’s does.',
    },
  ];
}

/** `networks` names the networks to plot, and `timeCourseNetworks` those whose time courses are also plotted. */
export function buildAlignmentFigures(
  { metrics, consistency, checks }: AlignmentResults,
  study: GazeStudyOptions,
  networks: string[],
  timeCourseNetworks: string[],
): FigureContent[] {
  return [
    ...(metrics ? [buildMetricsFigure(metrics, networks)] : []),
    ...(metrics && study.windows > 1 ? [buildMetricsOverTimeFigure(metrics, timeCourseNetworks, study)] : []),
    ...(consistency ? [buildConsistencyFigure(consistency)] : []),
    ...buildCheckFigures(checks.filter(({ name }) => networks.includes(name))),
  ];
}
