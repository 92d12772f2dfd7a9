// Estimates the metrics within each subgroup of the images, and tests one metric there.
import type { MetricName } from '../../metrics/registry.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { checkImageOrder } from '../image-order.ts';
import type { ImageMetricScores } from './metric-scores.ts';
import { describeSubject, formatComparison, type MetricComparison, type MetricSummary } from './metric-summary.ts';
import { MetricTable, type MetricEstimates } from './metric-table.ts';
import { isBaseline } from './observers.ts';
import { runSubgroupRankTests } from './paper-tests.ts';
import type { Split } from './subgroups.ts';
import { correctTestFamily, buildCrossedFinding, type TestResult } from './test-results.ts';
import type { TimeWindowResult } from './time-course.ts';

interface MetricSplitParameters {
  splits: Split[];
  /** The metric that is tested, and that is estimated in each time window. */
  metric: MetricName;
  comparisons: MetricComparison[];
}

/** Each list of estimates is in the order of the summary's observers. */
export interface MetricSplits {
  metric: MetricName;
  /** [split, level], over the full viewing duration. */
  estimates: Record<MetricName, MetricEstimates>[][];
  windows: Omit<TimeWindowResult, 'z'>[];
  tests: TestResult[];
}

/** The rank test's time grows with the cube of the number of levels times the number of models. */
const MAX_RANK_TEST_CELL_COUNT = 400;

function runRankTests(
  { name, levels }: Split,
  tables: MetricTable[],
  metric: MetricName,
  { observers, sparse }: MetricSummary,
): TestResult[] {
  const names = observers
    .map((observer) => observer.name)
    .filter((other) => !isBaseline(other) && !sparse.includes(other));
  if (names.length === 0 || names.length * levels.length > MAX_RANK_TEST_CELL_COUNT) return [];
  const rows = tables.map((table) => {
    const columns = names.map((observer) => table.getScores(observer, metric));
    return columns[0].map((_, imageIndex) => columns.map((scores) => scores[imageIndex].value));
  });
  return runSubgroupRankTests(
    metric,
    name,
    rows.filter(({ length }) => length > 1),
    'entry',
  );
}

export default function analyseMetricSplits(
  { splits, metric, comparisons }: MetricSplitParameters,
  { groups, summary }: { groups: ImageMetricScores[][]; summary: MetricSummary },
  onProgress: ProgressCallback,
): MetricSplits {
  const images = checkImageOrder(groups.flat());
  const commonImages = new Set(summary.commonImages);
  const levelImages = splits.map(({ levels }) =>
    levels.map((level) => level.images.filter((index) => commonImages.has(index)).map((index) => images[index])),
  );
  const buildTables = (spanIndex: number): MetricTable[][] =>
    levelImages.map((levels) =>
      levels.map((members) => new MetricTable(members, spanIndex, summary.observers, summary.protocol)),
    );
  const fullDuration = buildTables(0);
  const tests = splits.flatMap((split, splitIndex) => {
    if (split.isExploratory) return [];
    const tables = fullDuration[splitIndex];
    const findings = tables.flatMap((table, levelIndex) =>
      comparisons.map((comparison) => ({
        ...buildCrossedFinding(
          formatComparison(comparison),
          table.estimate(table.getDifferences(comparison.observers, metric)),
        ),
        subset: split.levels[levelIndex].title,
      })),
    );
    const subject = describeSubject(metric, commonImages.size, summary);
    return [
      ...correctTestFamily(subject, 'crossed t', findings),
      ...runRankTests(split, tables, metric, summary).map((test) => ({ ...subject, ...test })),
    ];
  });
  return {
    metric,
    estimates: fullDuration.map((tables) => tables.map((table) => table.estimateMetrics())),
    windows: summary.windows.map(({ metrics }, windowIndex, { length }) => {
      onProgress({ fraction: windowIndex / length });
      return {
        viewersByImage: Int32Array.from(images, ({ spans }) => spans[windowIndex + 1].participants.length),
        overall: metrics[metric].scores,
        splits: buildTables(windowIndex + 1).map((tables) =>
          tables.map((table) => table.estimateMetric(metric).scores),
        ),
      };
    }),
    tests,
  };
}
