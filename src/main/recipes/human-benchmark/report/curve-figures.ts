// The figures of psychometric curves, PSEs and the ranking.
import { range, uniq } from 'es-toolkit';
import type { PlotMarker, PlotSpec, PlotSeries } from '../../../../shared/figures/spec.ts';
import { interpolateLinear, listCurvePositions, type PsychometricCurve } from '../../../behaviour/curves.ts';
import { formatConditionTitle } from '../../../manipulations/conditions.ts';
import { mean, computeQuantiles } from '../../../statistics/descriptive.ts';
import { limitInterval, tQuantile, type Interval } from '../../../statistics/distributions.ts';
import { HUMANS_LABEL } from '../../../steps/analysis/test-results.ts';
import type { HumanBenchmarkResults } from '../results.ts';
import { formatCount } from '../../../../shared/format.ts';
import { formatList } from '../../../reports/apa.ts';
import {
  addPanelLetters,
  buildCategoricalAxis,
  collectAxisValues,
  type FigureContent,
} from '../../shared/report/figure-parts.ts';
import {
  getEntryTitle,
  listConditionCells,
  groupParticipants,
  formatConditionInSentence,
  PART_TITLES,
  groupComparedConditions,
} from './parts.ts';

const NO_INTERVAL: Interval = [NaN, NaN];
export const MAX_TICK_LABEL_LENGTH = 22;
const BAND_CAPTION = 'The band contains the central 95% of the participants’ curves';

/** The markers are the observers' mean response proportions, and the line is the mean of their fitted curves. */
function buildCurveSeries(name: string, curves: PsychometricCurve[], hasBand: boolean): PlotSeries {
  const countsByLevel = Map.groupBy(
    curves.flatMap(({ levels }) => levels),
    ({ x }) => x,
  );
  const marks = [...countsByLevel].map(([x, counts]) => ({
    x,
    value: mean(counts.map(({ k, n }) => k / n)),
    interval: NO_INTERVAL,
  }));
  const lines = curves.map(({ levels, line }) =>
    listCurvePositions(levels[0].x, levels[levels.length - 1].x).map((x, index): [number, number] => [x, line[index]]),
  );
  const line = listCurvePositions(Math.min(...countsByLevel.keys()), Math.max(...countsByLevel.keys())).map(
    (x): PlotMarker => {
      const proportions = lines.map((points) => interpolateLinear(points, x));
      const [low, high] = hasBand && curves.length > 1 ? computeQuantiles(proportions, [0.025, 0.975]) : NO_INTERVAL;
      return { x, value: mean(proportions), interval: [low, high] };
    },
  );
  return { name, marks, line };
}

function buildCurvePlot(title: string, series: PlotSeries[], yLabel: string, panelCount: number): PlotSpec {
  const levels = series.flatMap(({ marks }) => marks.map(({ x }) => x));
  const minLevel = Math.min(...levels);
  const maxLevel = Math.max(...levels);
  const ticks = range(5).map((quarter) => minLevel + (quarter * (maxLevel - minLevel)) / 4);
  return {
    kind: 'curves',
    title,
    series,
    columns: panelCount > 2 ? 4 : 6,
    height: panelCount > 2 ? 230 : 300,
    x: {
      label: 'Level',
      domain: [minLevel, maxLevel > minLevel ? maxLevel : minLevel + 1],
      ticks: uniq(ticks).map((position) => ({ position, text: String(Number(position.toPrecision(3))) })),
    },
    y: { label: yLabel, span: [0, 1], rules: [{ position: 0.5, label: '' }] },
  };
}

export function buildCurveFigures(results: HumanBenchmarkResults): FigureContent[] {
  const { manifest, comparison, study } = results;
  if (!comparison) return [];
  const groups = groupParticipants(results).filter(({ continuum }) => continuum === manifest.compared);
  return groupComparedConditions(results).map(([part, names]): FigureContent => {
    const conditions = manifest.conditions.filter(({ name }) => names.includes(name));
    const panels = conditions.map(({ name, reference }) => {
      const series = [
        ...groups.flatMap(({ condition, members }) =>
          condition === reference ? buildCurveSeries(HUMANS_LABEL, members, true) : [],
        ),
        ...listConditionCells(results, name).map(({ title, runs }) => buildCurveSeries(title, runs, false)),
      ];
      return [
        buildCurvePlot(formatConditionTitle(name), series, `P(${manifest.categories[comparison.upper]})`, names.length),
      ];
    });
    const mismatchedConditions = conditions.filter(({ name, reference }) => reference && reference !== name);
    const participantCaption = conditions.some(({ reference }) => reference !== null) && [
      `${BAND_CAPTION}.`,
      conditions.some(({ reference }) => reference === '') &&
        'Their responses name no condition, and are the same in each panel.',
      mismatchedConditions.length > 0 &&
        `Participants were tested in a different condition from the networks in ${mismatchedConditions.length === conditions.length ? 'every panel' : formatList(mismatchedConditions.map(({ name }) => formatConditionInSentence(name)))}.`,
    ];
    return {
      name: `curves-${part}`,
      topic: 'Curves',
      title: PART_TITLES[part],
      panels: addPanelLetters(panels),
      caption: [
        `Markers are means over participants or over ${manifest.importedPredictions ? 'a model’s runs' : formatCount(study.runs, 'run')}, and lines are the mean of their fitted curves.`,
        participantCaption,
      ]
        .flat()
        .filter(Boolean)
        .join(' '),
      legend: uniq(panels.flat().flatMap(({ series }) => series.map(({ name }) => name))),
    };
  });
}

const MAX_PLOTTED_GROUP_COUNT = 24;

export function buildParticipantFigure(results: HumanBenchmarkResults): FigureContent[] {
  const groups = groupParticipants(results).slice(0, MAX_PLOTTED_GROUP_COUNT);
  const panels = groups.map(({ title, members }) => [
    buildCurvePlot(
      `${title || 'All'} (n = ${members.length})`,
      [buildCurveSeries(HUMANS_LABEL, members, true)],
      'P(high-level response)',
      groups.length,
    ),
  ]);
  const caption = `Markers are the participants’ mean response proportions, and the line is the mean of their fitted curves. ${BAND_CAPTION}.`;
  return [
    { name: 'people', topic: 'People', title: 'People’s curves', caption, legend: [], panels: addPanelLetters(panels) },
  ];
}

export function buildPseFigure(results: HumanBenchmarkResults): FigureContent[] {
  const { manifest } = results;
  const { levels } = manifest.continuum ?? { levels: [] };
  const panels = groupComparedConditions(results).map(([part, names]): PlotSpec[] => {
    const cellsByCondition = names.map((name) => listConditionCells(results, name));
    const cellsByTitle = Map.groupBy(cellsByCondition.flat(), ({ title }) => title);
    const participantMarks = cellsByCondition.map(([{ people: moments }], x): PlotMarker => {
      const { mean: value = NaN, variance = NaN, n = 0 } = moments ?? {};
      const halfWidth = n > 1 ? tQuantile(0.975, n - 1) * Math.sqrt(variance * (1 + 1 / n)) : NaN;
      return { x, value, interval: limitInterval([value - halfWidth, value + halfWidth]) };
    });
    const series = [
      ...(participantMarks.some(({ value }) => !Number.isNaN(value))
        ? [{ name: HUMANS_LABEL, marks: participantMarks }]
        : []),
      ...[...cellsByTitle].map(([title, cells]) => ({
        name: title,
        marks: names.map((name, x) => {
          const { pse = NaN, runs = [] } = cells.find(({ condition }) => condition === name) ?? {};
          return { x, value: pse, interval: NO_INTERVAL, members: runs.length > 1 ? runs.map((run) => run.pse) : [] };
        }),
      })),
    ];
    const plot: PlotSpec = {
      kind: 'groups',
      title: PART_TITLES[part],
      series,
      height: names.length > 5 ? 320 : 260,
      columns: names.length <= 2 ? 4 : names.length <= 5 ? 8 : 12,
      x: { ...buildCategoricalAxis(names.map(formatConditionTitle)), maxTickLength: MAX_TICK_LABEL_LENGTH },
      y: { label: 'PSE', span: [levels[0], levels[levels.length - 1]], rules: [] },
    };
    return [plot];
  });
  const legend = uniq(panels.flat().flatMap(({ series }) => series.map(({ name }) => name)));
  const caption = [
    'A network’s marker is the mean over its runs, which are shown as dots. A network with no PSE has no marker.',
    legend.includes(HUMANS_LABEL) && 'The participants’ error bar is the 95% prediction interval for one participant.',
  ];
  const title = 'Points of subjective equality';
  return [
    {
      name: 'pse',
      topic: 'PSE',
      title,
      caption: caption.filter(Boolean).join(' '),
      legend,
      panels: addPanelLetters(panels),
    },
  ];
}

export function buildPseRankingFigure(results: HumanBenchmarkResults): FigureContent[] {
  const { ranking = [], ranked = [] } = results.comparison ?? {};
  const series = ranking.map(({ network, distance, distanceByRun }, x) => ({
    name: getEntryTitle(results, network),
    marks: [{ x, value: distance, interval: NO_INTERVAL, members: distanceByRun }],
  }));
  const plot: PlotSpec = {
    kind: 'points',
    title: 'Nearest to people first',
    series,
    columns: series.length > 4 ? 12 : 8,
    height: 300,
    x: { ...buildCategoricalAxis(series.map(({ name }) => name)), maxTickLength: MAX_TICK_LABEL_LENGTH },
    y: { label: 'Distance (participant SDs)', span: collectAxisValues(series, 0), rules: [] },
  };
  const caption = `Distance of a run’s PSE from the participants’ mean, in ${formatList(ranked.map(formatConditionInSentence))}. Dots are runs: where two networks’ runs overlap, another seed may reverse their order. A curve with no PSE is assigned the maximum distance.`;
  return [
    {
      name: 'ranking',
      topic: 'Ranking',
      title: 'Human-likeness',
      caption,
      legend: [],
      panels: series.length > 1 ? [plot] : [],
    },
  ];
}
