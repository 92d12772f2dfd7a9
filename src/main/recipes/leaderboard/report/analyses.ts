// Reports a leaderboard's subgroups and AOI indices.
import { formatTruncatedList } from '../../../../shared/format.ts';
import { createEqualWindows } from '../../../gaze/dwell.ts';
import type { CsvCell } from '../../../io/tables/write-csv.ts';
import { getMetric, METRIC_NAMES } from '../../../metrics/registry.ts';
import type { ReportTable } from '../../../reports/report-table.ts';
import { buildTestTable, type TestTable } from '../../../reports/test-tables.ts';
import { CENTRE_BIAS } from '../../../steps/analysis/observers.ts';
import type { RegionIndex } from '../../../steps/analysis/region-indices.ts';
import {
  HUMANS_LABEL,
  type EstimateWithInterval,
  type TestName,
  type TestResult,
} from '../../../steps/analysis/test-results.ts';
import { buildRegionEstimateRows, buildRegionsTable } from '../../shared/regions/csv-tables.ts';
import { buildRegionFigure } from '../../shared/regions/figure.ts';
import { describeRegionFindings, describeRegionMethods } from '../../shared/regions/text.ts';
import { buildEstimatesTable, buildSubgroupEstimateRows } from '../../shared/report/estimates-table.ts';
import { addPanelLetters, buildTimeAxis, type FigureContent } from '../../shared/report/figure-parts.ts';
import type { Sentences } from '../../shared/report/methods-parts.ts';
import { buildSubgroupPanels, buildTimeCoursePanels } from '../../shared/subgroups/panels.ts';
import type { LeaderboardResults } from '../results.ts';

/** Returns those of `names` that have an index of the region, followed by the participants. */
const selectRegionObservers = ({ observers }: RegionIndex, names: string[]): string[] =>
  [...names, HUMANS_LABEL].filter((name) => observers.includes(name));

export function listAnalysisTests({ subgroups, regions }: LeaderboardResults): TestResult[] {
  return [subgroups, ...regions].flatMap((analysis) => analysis?.tests ?? []);
}

/** Of the tests between two entries, the tables have only those with the entry `firstName`. */
export function buildAnalysisTestTables({ subgroups, regions }: LeaderboardResults, firstName?: string): TestTable[] {
  const references = [firstName, CENTRE_BIAS, HUMANS_LABEL, 'chance'];
  const selectTests = (tests: TestResult[], name: TestName): TestResult[] =>
    tests.filter(({ test, comparison }) => {
      const observers = comparison.split(' - ');
      return test === name && (observers.length < 2 || observers.some((observer) => references.includes(observer)));
    });
  const pairsSentence = 'tests.csv also has the other pairs of entries.';
  return [
    ...buildTestTable(selectTests(subgroups?.tests ?? [], 'crossed t'), {
      title: 'Within subgroups',
      topic: 'Subgroups',
      caption: `Paired by image, and allowing for chance differences between images and participants. Holm’s correction is applied over all the levels and comparisons of a split. ${pairsSentence}`,
    }),
    ...buildTestTable(selectTests(subgroups?.tests ?? [], 'ATS'), {
      title: 'Between subgroups',
      topic: 'Subgroups',
      caption:
        'Rank tests over images alone. They ignore chance differences between participants, so their p-values can be too small.',
    }),
    ...buildTestTable(
      selectTests(
        regions.flatMap(({ tests }) => tests),
        'bootstrap',
      ),
      {
        title: 'Tests of the indices',
        topic: 'Regions',
        caption: `Participants and images are random. An estimate is the ratio of two indices, and chance is 1. Holm’s correction is applied within each region: against chance, and between observers. ${pairsSentence}`,
      },
    ),
  ];
}

export function buildRegionFindings({ regions }: LeaderboardResults, names: string[]): string[] {
  return regions.map((region) => describeRegionFindings(region, selectRegionObservers(region, names))[0]);
}

export function buildRegionFigures({ study, regions }: LeaderboardResults, names: string[]): FigureContent[] {
  return regions.map((region) =>
    buildRegionFigure(region, buildTimeAxis(study, region.isRebuilt), selectRegionObservers(region, names)),
  );
}

/** `names` are the entries to plot, and `timeCourseNames` those whose time courses are also plotted. */
export function buildSubgroupFigures(
  { study, manifest: { splits = [] }, alignment: { metrics }, subgroups }: LeaderboardResults,
  names: string[],
  timeCourseNames: string[],
): FigureContent[] {
  if (!metrics || !subgroups) return [];
  const { metric, estimates, windows } = subgroups;
  const label = getMetric(metric, metrics.protocol).title;
  const selectEstimates = (observers: string[], all: EstimateWithInterval[]): EstimateWithInterval[] =>
    observers.map((name) => all[metrics.observers.findIndex((observer) => observer.name === name)]);
  const legend = [...names, CENTRE_BIAS];
  const timeCourseLegend = [...timeCourseNames, CENTRE_BIAS];
  const timeAxis = buildTimeAxis(study, metrics.isRebuilt);
  const levelEstimates = estimates.map((levels) =>
    levels.map((level) => selectEstimates(legend, level[metric].scores)),
  );
  const windowEstimates = windows.map((window) => ({
    ...window,
    overall: selectEstimates(timeCourseLegend, window.overall),
    splits: window.splits.map((levels) => levels.map((level) => selectEstimates(timeCourseLegend, level))),
  }));
  const timeCoursePanels = buildTimeCoursePanels({ names: timeCourseLegend, splits, label }, windowEstimates, timeAxis);
  return [
    {
      name: 'subgroups',
      topic: 'Subgroups',
      title: `${label} within subgroups`,
      caption: 'Means over the images of each subgroup, with 95% intervals. The centre bias is that of all images.',
      legend,
      panels: addPanelLetters(buildSubgroupPanels({ names: legend, splits, label }, levelEstimates)),
    },
    {
      name: 'subgroups-over-time',
      topic: 'Subgroups',
      title: `${label} within subgroups, over time`,
      caption: `With 95% bands. ${timeAxis.caption}`,
      legend: timeCourseLegend,
      panels: study.windows > 1 ? addPanelLetters(timeCoursePanels) : [],
    },
  ];
}

function* generateEstimateRows(results: LeaderboardResults): Generator<CsvCell[]> {
  const { study, manifest, alignment, subgroups, regions } = results;
  const timeWindows = createEqualWindows(study.gazeMs, study.windows);
  if (subgroups && alignment.metrics) {
    const layout = { observers: alignment.metrics.observers.map(({ name }) => name), splits: manifest.splits ?? [] };
    for (const metric of METRIC_NAMES.filter((name) => Object.hasOwn(subgroups.estimates[0][0], name))) {
      const scores = subgroups.estimates.map((levels) => levels.map((level) => level[metric].scores));
      yield* buildSubgroupEstimateRows(metric, layout, scores);
    }
    for (const [windowIndex, { splits }] of subgroups.windows.entries())
      yield* buildSubgroupEstimateRows(subgroups.metric, layout, splits, timeWindows[windowIndex]);
  }
  yield* buildRegionEstimateRows(regions, timeWindows);
}

/** A table without rows is still exported, with its header, so that no stale file remains from an earlier export. */
export function buildAnalysisCsvTables(results: LeaderboardResults): Record<string, ReportTable> {
  const { study, manifest, regions } = results;
  return {
    'estimates.csv': buildEstimatesTable(generateEstimateRows(results)),
    'details/regions.csv': buildRegionsTable(regions, {
      test: manifest.test,
      timeWindows: createEqualWindows(study.gazeMs, study.windows),
      runCount: 0,
      isSubpixel: ({ area, mapPixelCounts }, observer, { observers }) =>
        mapPixelCounts && observer !== HUMANS_LABEL ? area * mapPixelCounts[observers.indexOf(observer)] < 1 : null,
    }),
  };
}

export function describeAnalysisMethods({
  manifest: { splits = [] },
  alignment,
  subgroups,
  regions,
}: LeaderboardResults): Sentences {
  const testedSplits = splits.filter(({ isExploratory }) => !isExploratory).map(({ name }) => name);
  return [
    subgroups &&
      `The metrics were also estimated within subgroups of the images, by ${formatTruncatedList(
        splits.map(({ name }) => name),
        20,
      )}, with the centre bias of all images.`,
    subgroups &&
      testedSplits.length > 0 &&
      `For ${formatTruncatedList(testedSplits, 20)}, ${getMetric(subgroups.metric, alignment.metrics?.protocol).title} was tested within each subgroup as on all images, with Holm’s correction over the subgroups and comparisons of each split.`,
    subgroups?.tests.some(({ test }) => test === 'ATS') &&
      'The effects of subgroup and entry, and their interaction, were tested over images by the rank-based ANOVA-type statistic (Brunner, Domhof and Langer 2002).',
    describeRegionMethods(regions),
    regions.length > 0 &&
      'The intervals and tests of the indices’ logarithms treat participants and images as crossed random factors (Cameron, Gelbach and Miller 2011), with Holm’s correction within each region.',
  ];
}
