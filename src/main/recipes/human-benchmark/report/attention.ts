// The attention measures at each network's last stage, as a figure and as tables.
import { upperFirst, uniq } from 'es-toolkit';
import type { PlotSpec, PlotSeries } from '../../../../shared/figures/spec.ts';
import { UNIFORM_BASELINE_NAME } from '../../../../shared/figures/style.ts';
import { formatConditionTitle } from '../../../manipulations/conditions.ts';
import { mean } from '../../../statistics/descriptive.ts';
import {
  LEFT_BIAS,
  INSIDE_APERTURE,
  ATTENTION_SHIFT,
  UNDER_COVER,
  type AttentionRow,
} from '../../../steps/analysis/attention.ts';
import type { BenchmarkEntry, HumanBenchmarkResults } from '../results.ts';
import { formatNumber } from '../../../../shared/format.ts';
import {
  addPanelLetters,
  buildCategoricalAxis,
  collectAxisValues,
  type FigureContent,
} from '../../shared/report/figure-parts.ts';
import { buildTextTable, type TestTable } from '../../../reports/test-tables.ts';
import { MAX_TICK_LABEL_LENGTH } from './curve-figures.ts';
import { PART_TITLES, groupConditions } from './parts.ts';

type AttentionMeasure = AttentionRow['measures'][number];

function getLastStageMeasures({ attention }: BenchmarkEntry, condition: string): AttentionMeasure[] {
  const lastLayer = attention?.rows.at(-1)?.layer;
  return (
    attention?.rows.flatMap((row) => (row.layer === lastLayer && row.condition === condition ? row.measures : [])) ?? []
  );
}

/** Returns the mean over runs of the measure `name` at the last stage. */
function computeMeanMeasure(network: BenchmarkEntry, condition: string, name: string): AttentionMeasure {
  const runMeasures = getLastStageMeasures(network, condition).filter((measure) => measure.name === name);
  const [value, uniformValue] = (['value', 'even'] as const).map((field) =>
    mean(runMeasures.map((measure) => measure[field])),
  );
  return { name, value, even: uniformValue, isBelowCell: runMeasures.some(({ isBelowCell }) => isBelowCell) };
}

const listEntriesWithMaps = ({ entries }: HumanBenchmarkResults): BenchmarkEntry[] =>
  entries.filter(({ attention }) => attention);

const listMeasureNames = ({ entries }: HumanBenchmarkResults, conditions: string[]): string[] =>
  uniq(
    entries.flatMap((network) =>
      conditions.flatMap((condition) => getLastStageMeasures(network, condition).map(({ name }) => name)),
    ),
  );

function buildBarPlot(
  results: HumanBenchmarkResults,
  title: string,
  label: string,
  bars: { tick: string; condition: string; name: string }[],
): PlotSpec[] {
  const networks = listEntriesWithMaps(results);
  const measuresByNetwork = networks.map((network) =>
    bars.map(({ condition, name }) => computeMeanMeasure(network, condition, name)),
  );
  const buildSeries = (name: string, values: number[]): PlotSeries => ({
    name,
    marks: values.map((value, x) => ({ x, value, interval: [NaN, NaN] })),
  });
  const series = [
    ...networks.map((network, networkIndex) =>
      buildSeries(
        network.title,
        measuresByNetwork[networkIndex].map(({ value }) => value),
      ),
    ),
    buildSeries(
      UNIFORM_BASELINE_NAME,
      bars.map((_, x) => mean(measuresByNetwork.map((measures) => measures[x].even))),
    ),
  ];
  const plot: PlotSpec = {
    kind: 'bars',
    title,
    series,
    columns: bars.length > 5 ? 12 : 6,
    height: bars.length > 4 ? 290 : 230,
    x: { ...buildCategoricalAxis(bars.map(({ tick }) => tick)), maxTickLength: MAX_TICK_LABEL_LENGTH },
    y: { label, span: collectAxisValues(series, 0), rules: [] },
  };
  return bars.length > 0 ? [plot] : [];
}

export function buildAttentionFigure(results: HumanBenchmarkResults): FigureContent[] {
  const conditions = results.manifest.conditions.map(({ name }) => name);
  const referenceConditions = groupConditions(results.manifest).at(0)?.[1].slice(0, 2) ?? [];
  const listBars = (name: string): Parameters<typeof buildBarPlot>[3] =>
    conditions.flatMap((condition) =>
      listMeasureNames(results, [condition]).includes(name)
        ? { tick: formatConditionTitle(condition), condition, name }
        : [],
    );
  const panels = [
    ...referenceConditions.map((condition) => {
      const regions = listMeasureNames(results, [condition]).filter(
        (name) => ![LEFT_BIAS, ATTENTION_SHIFT, INSIDE_APERTURE, UNDER_COVER].includes(name),
      );
      return buildBarPlot(
        results,
        `Facial regions: ${formatConditionTitle(condition).toLowerCase()}`,
        'Proportion of attention',
        regions.map((name) => ({ tick: upperFirst(name), condition, name })),
      );
    }),
    buildBarPlot(results, 'Bias toward the image’s left', 'Left − right', listBars(LEFT_BIAS)),
    buildBarPlot(results, 'Shift from the plain face', 'Proportion shifted', listBars(ATTENTION_SHIFT)),
    buildBarPlot(results, 'Inside the aperture', 'Proportion of attention', listBars(INSIDE_APERTURE)),
  ];
  return [
    {
      name: 'attention',
      topic: 'Attention',
      title: 'Where attention lies',
      panels: addPanelLetters(panels),
      caption: `Each network’s last stage, averaged over levels and runs. “${UNIFORM_BASELINE_NAME}” is the value for a uniform map; for the shift, it is the mean over the networks.`,
      legend: [...listEntriesWithMaps(results).map(({ title }) => title), UNIFORM_BASELINE_NAME],
    },
  ];
}

export function buildAttentionTables(results: HumanBenchmarkResults): TestTable[] {
  return groupConditions(results.manifest).map(([part, conditions]) => {
    const rows = conditions.flatMap((condition) =>
      results.entries.flatMap((network) =>
        getLastStageMeasures(network, condition).length > 0 ? { network, condition } : [],
      ),
    );
    const createCellFormatter =
      (name: string) =>
      ({ network, condition }: (typeof rows)[number]) => {
        const { value, even: uniformValue, isBelowCell } = computeMeanMeasure(network, condition, name);
        return Number.isNaN(value)
          ? '–'
          : `${formatNumber(value)} (${formatNumber(uniformValue)})${isBelowCell ? '†' : ''}`;
      };
    const measures = listMeasureNames(results, conditions).map(
      (name) => [upperFirst(name), createCellFormatter(name)] as const,
    );
    return {
      title: `Attention: ${PART_TITLES[part].toLowerCase()}`,
      topic: 'Attention',
      caption:
        'Proportions of the last stage’s saliency map, averaged over levels and runs, with the value for a uniform map in brackets. Left is the image’s left. The shift is measured from the unoccluded face, and between the grey and colour conditions for those two. † The region is smaller than one pixel of the map.',
      ...buildTextTable(rows, {
        Condition: ({ condition }) => formatConditionTitle(condition),
        Network: ({ network }) => network.title,
        ...Object.fromEntries(measures),
      }),
    };
  });
}
