import { range } from 'es-toolkit';
import type { PlotSpec } from '../../../../shared/figures/spec.ts';
import type { SimilaritySplits } from '../../../steps/analysis/similarity-splits.ts';
import type { TimeCourse } from '../../../steps/analysis/time-course.ts';
import type { TradeOff } from '../../../steps/analysis/trade-off.ts';
import type { GuidedFocusSummary } from '../results.ts';
import type { Split } from '../../../steps/analysis/subgroups.ts';
import { formatCount } from '../../../../shared/format.ts';
import { formatOrUndefined } from '../../../reports/apa.ts';
import {
  addPanelLetters,
  createMark,
  PANEL_HEIGHT,
  buildObserverPoints,
  collectAxisValues,
  type TimeAxis,
  type FigureContent,
} from '../../shared/report/figure-parts.ts';
import { buildSubgroupPanels, buildTimeCoursePanels } from '../../shared/subgroups/panels.ts';

const SIMILARITY_LABEL = 'Similarity (r)';

const getConditionNames = ({ conditions }: GuidedFocusSummary): string[] =>
  conditions.map(({ condition }) => condition);

/** Corresponds to the paper's figure 3. */
export function buildSimilarityFigure(
  summary: GuidedFocusSummary,
  splits: Split[],
  analysis?: SimilaritySplits,
): FigureContent {
  const { conditions, variants, centreBiasBaseline, ceiling: noiseCeiling, comparedImages } = summary;
  const names = getConditionNames(summary);
  const points = buildObserverPoints(names, (observer, conditionIndex) => ({
    ...createMark(conditionIndex, conditions[conditionIndex].similarity, {
      title: observer,
      measure: 'similarity',
      observer,
    }),
    members: variants[conditionIndex].similarityByRun,
  }));
  const referenceLines = [
    { position: centreBiasBaseline, label: 'Centre bias' },
    { position: noiseCeiling, label: 'Ceiling' },
  ];
  const y = {
    label: SIMILARITY_LABEL,
    span: collectAxisValues(points.series, 0, 1, centreBiasBaseline),
    rules: referenceLines,
  };
  const overall: PlotSpec = { ...points, title: 'All test images', columns: 4, height: PANEL_HEIGHT, y };
  const panels = buildSubgroupPanels({ names, splits, label: SIMILARITY_LABEL }, analysis?.estimates ?? []);
  return {
    name: 'figure-3-similarity',
    topic: 'Similarity',
    title: 'Similarity to people',
    caption: `The correlation of the networks’ saliency maps with human gaze maps on ${formatCount(comparedImages, 'test image')}, averaged as Fisher’s z, with 95% intervals. Each small dot is a run. The lines mark the centre-bias baseline (${formatOrUndefined(centreBiasBaseline)}) and the noise ceiling (${formatOrUndefined(noiseCeiling)}), which is what a perfect model would score against these participants.`,
    legend: names,
    panels: addPanelLetters([[overall], ...panels]),
  };
}

/** Corresponds to the paper's figure 5. */
export function buildTimeCourseFigure(
  summary: GuidedFocusSummary,
  splits: Split[],
  { windows }: TimeCourse,
  timeAxis: TimeAxis,
): FigureContent {
  const names = getConditionNames(summary);
  return {
    name: 'figure-5-similarity-over-time',
    topic: 'Over time',
    title: 'Similarity over time',
    caption: `The correlation of the networks’ saliency maps with the gaze of each time window, with 95% bands. ${timeAxis.caption}`,
    legend: names,
    panels: addPanelLetters(buildTimeCoursePanels({ names, splits, label: SIMILARITY_LABEL }, windows, timeAxis)),
  };
}

/** Corresponds to the paper's figure 6. */
export function buildTradeOffFigures(
  { variants, comparedImages }: GuidedFocusSummary,
  analysis?: TradeOff,
): FigureContent[] {
  const points = variants
    .filter(({ ratio }) => ratio !== null)
    .map((variant, pointIndex) => ({ ...variant, pointIndex }));
  if (points.length === 0) return [];
  const curves = [...Map.groupBy(points, ({ condition }) => condition)];
  const ticks = range(6).map((fifth) => ({ position: fifth / 5, text: `${20 * fifth}%` }));
  const buildPanels = (measure: keyof TradeOff, title: string, label: string): PlotSpec[] => {
    const series = curves.map(([name, curvePoints]) => ({
      name,
      marks: curvePoints.map(({ name: observer, ratio, pointIndex, [measure]: value }) =>
        createMark(ratio ?? 0, analysis?.[measure][pointIndex] ?? { value, interval: [NaN, NaN] }, {
          title: observer,
          measure,
          observer,
        }),
      ),
    }));
    const x: PlotSpec['x'] = { label: 'Fine-tuning images manipulated', domain: [-0.02, 1.02], ticks };
    return [
      {
        kind: 'curves',
        title,
        columns: 6,
        height: PANEL_HEIGHT + 20,
        series,
        x,
        y: { label, span: collectAxisValues(series), rules: [] },
      },
    ];
  };
  const similarity = comparedImages > 0 ? buildPanels('similarity', 'Similarity to people', SIMILARITY_LABEL) : [];
  return [
    {
      name: 'figure-6-trade-off',
      topic: 'Trade-off',
      title: 'Trade-off',
      caption: `Means over ${formatCount(points[0].accuracyByRun.length, 'run')} as more of each category’s fine-tuning images are manipulated${analysis ? ', with 95% bands' : ''}. The vertical axes need not start at zero.`,
      legend: curves.map(([name]) => name),
      panels: addPanelLetters([buildPanels('accuracy', 'Accuracy', 'Accuracy'), similarity]),
    },
  ];
}
