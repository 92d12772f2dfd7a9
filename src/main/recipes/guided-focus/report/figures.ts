import type { FigureSpec } from '../../../../shared/figures/spec.ts';
import { CONDITIONS } from '../../../manipulations/index.ts';
import type { GuidedFocusResults } from '../results.ts';
import { buildAlignmentFigures } from '../../shared/alignment/report/figures.ts';
import { buildSweepFigure } from './supervision.ts';
import { buildAccuracyFigure, buildConfusionFigures } from './accuracy-figures.ts';
import { buildTimeAxis } from '../../shared/report/figure-parts.ts';
import { buildRegionFigure, isFaceRegion } from '../../shared/regions/figure.ts';
import { buildSimilarityFigure, buildTimeCourseFigure, buildTradeOffFigures } from './similarity-figures.ts';

/** Returns the figures for which the study has data, in the paper's order. */
export function buildGuidedFocusFigures(
  { study, manifest, summary, analyses, alignment, sweep }: GuidedFocusResults,
  watermark: string,
): FigureSpec[] {
  const { splits = [], categories } = manifest;
  const { behaviour, timeCourse, regions = [] } = analyses;
  const timeAxis = buildTimeAxis(study, regions.some(({ isRebuilt }) => isRebuilt) || (timeCourse?.isRebuilt ?? false));
  const accuracyData = behaviour ?? {
    observers: summary.conditions.map(({ condition }) => condition),
    overall: summary.conditions.map(({ accuracy }) => ({ ...accuracy, images: summary.test.length })),
    members: summary.variants.map(({ accuracyByRun }) => accuracyByRun),
    byCategory: [],
  };
  const conditions = summary.conditions.map(({ condition }) => condition);
  const findCategoryLevel = (category: string): [number, number] => [
    splits.length - 1,
    splits[splits.length - 1].levels.findIndex(({ name }) => name === category),
  ];
  return [
    ...(accuracyData.observers.length > 0 ? [buildAccuracyFigure(accuracyData, categories, findCategoryLevel)] : []),
    ...(summary.comparedImages > 0 ? [buildSimilarityFigure(summary, splits, analyses.splits)] : []),
    ...regions.map((regionIndex) => ({
      ...buildRegionFigure(regionIndex, timeAxis),
      ...(isFaceRegion(regionIndex) && { name: 'figure-4-face-index' }),
    })),
    ...(timeCourse ? [buildTimeCourseFigure(summary, splits, timeCourse, timeAxis)] : []),
    ...buildTradeOffFigures(summary, analyses.tradeOff),
    ...(behaviour ? buildConfusionFigures(behaviour, categories) : []),
    ...(sweep ? [buildSweepFigure(sweep)] : []),
    ...buildAlignmentFigures(
      alignment,
      study,
      conditions,
      conditions.filter((name) => !CONDITIONS[name].controlFor),
    ),
  ]
    .filter(({ panels }) => panels.length > 0)
    .map((figure) => ({ ...figure, watermark }));
}
