// Builds estimates.csv, which has one row for each estimate that a figure shows, with its confidence interval.
import type { CsvCell } from '../../../io/tables/write-csv.ts';
import type { ReportTable } from '../../../reports/report-table.ts';
import type { Split } from '../../../steps/analysis/subgroups.ts';
import type { EstimateWithInterval } from '../../../steps/analysis/test-results.ts';

/** `estimates` has one item for each of `observers`. `level` names a split and its level, and `time` is a window in ms. */
export function buildEstimateRows(
  measure: string,
  observers: string[],
  estimates: EstimateWithInterval[],
  level: CsvCell[] = [null, null],
  time: CsvCell[] = [null, null],
): CsvCell[][] {
  return estimates.map(({ value, interval, images }, observerIndex) => [
    measure,
    observers[observerIndex],
    ...level,
    ...time,
    value,
    ...interval,
    images,
  ]);
}

/** `estimates` is [split, level, observer]. */
export function buildSubgroupEstimateRows(
  measure: string,
  { observers, splits }: { observers: string[]; splits: Split[] },
  estimates: EstimateWithInterval[][][],
  time?: CsvCell[],
): CsvCell[][] {
  return splits.flatMap(({ name, levels }, splitIndex) =>
    levels.flatMap((level, levelIndex) =>
      buildEstimateRows(measure, observers, estimates[splitIndex][levelIndex], [name, level.name], time),
    ),
  );
}

export function buildEstimatesTable(rows: ReportTable['rows']): ReportTable {
  return {
    columns: [
      'measure',
      'condition',
      'split',
      'level',
      'from_ms',
      'to_ms',
      'estimate',
      'ci_low',
      'ci_high',
      'n_images',
    ],
    rows,
  };
}
