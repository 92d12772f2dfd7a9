import type { HeatmapSpec, PlotSpec } from '../../../../shared/figures/spec.ts';
import { sum } from '../../../statistics/descriptive.ts';
import type { BehaviourAnalysis } from '../../../steps/analysis/behaviour.ts';
import { HUMANS_LABEL } from '../../../steps/analysis/test-results.ts';
import { formatCount } from '../../../../shared/format.ts';
import {
  addPanelLetters,
  createMark,
  PANEL_HEIGHT,
  buildCategoricalAxis,
  buildObserverPoints,
  type FigureContent,
} from '../../shared/report/figure-parts.ts';

/** Corresponds to the paper's figure 2. */
export function buildAccuracyFigure(
  {
    observers,
    overall,
    members,
    byCategory,
  }: Pick<BehaviourAnalysis, 'observers' | 'overall' | 'members' | 'byCategory'>,
  categories: string[],
  findCategoryLevel: (category: string) => [number, number],
): FigureContent {
  const y = { label: 'Accuracy', span: [0, 1], rules: [{ position: 1 / categories.length, label: 'Chance' }] };
  const overallPlot: PlotSpec = {
    title: 'All test images',
    columns: 4,
    height: PANEL_HEIGHT + 20,
    y,
    ...buildObserverPoints(observers, (observer, observerIndex) => ({
      ...createMark(observerIndex, overall[observerIndex], { title: observer, measure: 'accuracy', observer }),
      members: members[observerIndex],
    })),
  };
  const categoryPlot: PlotSpec = {
    ...overallPlot,
    kind: 'bars',
    title: 'By category',
    columns: 8,
    x: buildCategoricalAxis(categories),
    y: { ...y, rules: [] },
    series: observers.map((observer, observerIndex) => ({
      name: observer,
      marks: byCategory.map((estimates, label) => {
        const title = `${observer}, ${categories[label]}`;
        const level = findCategoryLevel(categories[label]);
        return createMark(label, estimates[observerIndex], { title, measure: 'accuracy', observer, level });
      }),
    })),
  };
  return {
    name: 'figure-2-accuracy',
    topic: 'Accuracy',
    title: 'Accuracy',
    caption: `Mean accuracy on ${formatCount(overall[0].images, 'test image')}, with 95% intervals. Each small dot is a run${observers.includes(HUMANS_LABEL) ? ' or a participant' : ''}.`,
    legend: observers,
    panels: addPanelLetters([[overallPlot], byCategory.length > 0 ? [categoryPlot] : []]),
  };
}

const MAX_CONFUSION_CATEGORY_COUNT = 40;

export function buildConfusionFigures(
  { observers, confusions }: BehaviourAnalysis,
  categories: string[],
): FigureContent[] {
  if (categories.length > MAX_CONFUSION_CATEGORY_COUNT) return [];
  const panels = observers.map((observer, observerIndex): HeatmapSpec[] => {
    const columns = confusions[observerIndex].some((counts) => counts.at(-1)) ? [...categories, '(none)'] : categories;
    const cells = confusions[observerIndex].map((counts) =>
      columns.map((_, responseIndex) => counts[responseIndex] / sum(counts)),
    );
    const names = { rows: categories, columns, rowAxisLabel: 'True category', columnAxisLabel: 'Response' };
    const query = { title: observer, measure: 'accuracy', observer } as const;
    const size = {
      columns: categories.length <= 6 && observers.length === 3 ? 4 : 6,
      height: categories.length <= 6 ? 250 : 380,
    };
    return [{ kind: 'grid', title: observer, ...size, cells, top: 1, names, drillDown: query }];
  });
  const caption =
    'The percentage of each category’s test images that received each response, over all runs or participants.';
  return [
    {
      name: 'confusions',
      topic: 'Accuracy',
      title: 'Confusions',
      caption,
      legend: [],
      panels: addPanelLetters(panels),
    },
  ];
}
