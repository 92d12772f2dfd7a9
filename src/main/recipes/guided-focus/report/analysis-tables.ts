// Builds the exported tables of responses, subgroups, time windows and regions. docs/reference.md describes their columns.
import { createEqualWindows } from '../../../gaze/dwell.ts';
import { computeResponseAccuracy, groupByParticipant } from '../../../steps/analysis/behaviour.ts';
import { buildRegionEstimateRows, buildRegionsTable } from '../../shared/regions/csv-tables.ts';
import {
  buildEstimateRows,
  buildEstimatesTable,
  buildSubgroupEstimateRows,
} from '../../shared/report/estimates-table.ts';
import { createSubpixelRegionPredicate, getWindowScores, type GuidedFocusResults } from '../results.ts';
import type { CsvCell } from '../../../io/tables/write-csv.ts';
import { roundToFloat32Digits, type ReportTable } from '../../../reports/report-table.ts';

/** Yields one row for each estimate that a figure shows, with its confidence interval. */
function* generateEstimateRows({ study, manifest, summary, analyses }: GuidedFocusResults): Generator<CsvCell[]> {
  const { behaviour, timeCourse, tradeOff, regions = [] } = analyses;
  const conditions = summary.conditions.map(({ condition }) => condition);
  const timeWindows = createEqualWindows(study.gazeMs, study.windows);
  const subgroups = { observers: conditions, splits: manifest.splits ?? [] };

  if (behaviour) {
    yield* buildEstimateRows('accuracy', behaviour.observers, behaviour.overall);
    for (const [label, estimates] of behaviour.byCategory.entries())
      yield* buildEstimateRows('accuracy', behaviour.observers, estimates, ['category', manifest.categories[label]]);
  }
  yield* buildEstimateRows(
    'similarity',
    conditions,
    summary.conditions.map(({ similarity }) => ({ ...similarity, images: summary.comparedImages })),
  );
  if (analyses.splits) yield* buildSubgroupEstimateRows('similarity', subgroups, analyses.splits.estimates);
  for (const [windowIndex, { overall, splits }] of timeCourse?.windows.entries() ?? []) {
    yield* buildEstimateRows('similarity', conditions, overall, undefined, timeWindows[windowIndex]);
    yield* buildSubgroupEstimateRows('similarity', subgroups, splits, timeWindows[windowIndex]);
  }
  yield* buildRegionEstimateRows(regions, timeWindows);
  const tradeOffNames = summary.variants.slice(conditions.length).map(({ name }) => name);
  for (const [measure, estimates] of Object.entries(tradeOff ?? {}))
    yield* buildEstimateRows(measure, tradeOffNames, estimates);
}

function* generateWindowRows(results: GuidedFocusResults): Generator<CsvCell[]> {
  const { study, summary, analyses } = results;
  const timeWindows = createEqualWindows(study.gazeMs, study.windows);
  for (const [conditionIndex, { condition }] of summary.conditions.entries()) {
    for (const [windowIndex, { viewersByImage }] of analyses.timeCourse?.windows.entries() ?? []) {
      for (const [imageIndex, { path }] of summary.test.entries()) {
        for (const [runIndex, z] of getWindowScores(results, windowIndex, imageIndex, conditionIndex).entries()) {
          const runNumber = study.similarityOf === 'runs' ? runIndex + 1 : null;
          yield [
            condition,
            runNumber,
            path,
            timeWindows[windowIndex][0],
            timeWindows[windowIndex][1],
            viewersByImage[imageIndex],
            roundToFloat32Digits(z),
          ];
        }
      }
    }
  }
}

export function buildHumanAccuracyRows({ analyses }: GuidedFocusResults): CsvCell[][] {
  return [...groupByParticipant(analyses.behaviour?.decisions ?? [])].map(([name, responses]) => {
    const testResponses = responses.filter(({ image }) => image >= 0);
    return [
      'human',
      name,
      null,
      null,
      computeResponseAccuracy(testResponses),
      testResponses.length,
      computeResponseAccuracy(responses),
      responses.length,
    ];
  });
}

/** A table without rows is still exported, with its header, so that no stale file remains from an earlier export. */
export function buildAnalysisTables(results: GuidedFocusResults): Record<string, ReportTable> {
  const { categories } = results.manifest;
  const { observers = [], confusions = [], decisions = [] } = results.analyses.behaviour ?? {};
  return {
    'estimates.csv': buildEstimatesTable(generateEstimateRows(results)),
    'confusions.csv': {
      columns: ['condition', 'category', 'answer', 'count'],
      rows: confusions.flatMap((matrix, observerIndex) =>
        matrix.flatMap((counts, label) =>
          counts.map((count, responseIndex) => [
            observers[observerIndex],
            categories[label],
            categories.at(responseIndex),
            count,
          ]),
        ),
      ),
    },
    'details/windows.csv': {
      columns: ['condition', 'run', 'image', 'from_ms', 'to_ms', 'viewers', 'fisher_z'],
      rows: generateWindowRows(results),
    },
    'details/regions.csv': buildRegionsTable(results.analyses.regions ?? [], {
      test: results.summary.test,
      timeWindows: createEqualWindows(results.study.gazeMs, results.study.windows),
      runCount: results.study.runs,
      isSubpixel: createSubpixelRegionPredicate(results),
    }),
    'details/responses.csv': {
      columns: ['participant', 'image', 'is_test', 'block', 'category', 'response', 'correct', 'rt_ms'],
      rows: decisions.map(({ participant, path, image, block, label, response, answer, responseMs }) => [
        participant,
        path,
        Number(image >= 0),
        block,
        categories[label],
        response,
        Number(answer === label),
        responseMs,
      ]),
    },
  };
}
