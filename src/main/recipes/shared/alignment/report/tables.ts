// Builds the text tables of metrics, error consistency and saliency checks, for the window and the report.
import { MIN_SHARED_TRIAL_COUNT } from '../../../../metrics/error-consistency.ts';
import { getMetric, METRIC_NAMES, type MetricName } from '../../../../metrics/registry.ts';
import type { ConsistencyAnalysis } from '../../../../steps/analysis/consistency.ts';
import type { MetricSummary } from '../../../../steps/analysis/metric-summary.ts';
import { LEAVE_ONE_OUT } from '../../../../steps/analysis/observers.ts';
import type { EstimateWithInterval } from '../../../../steps/analysis/test-results.ts';
import { MAX_RANDOMISED_CORRELATION, type SaliencyCheckResult, type AlignmentResults } from '../results.ts';
import { formatCount, formatNumber } from '../../../../../shared/format.ts';
import { formatPercent } from '../../../../reports/apa.ts';
import { buildTextTable, type TestTable } from '../../../../reports/test-tables.ts';

export const formatIntegerPercent = (fraction: number): string =>
  Number.isNaN(fraction) ? '–' : `${formatNumber(100 * fraction, 0)}%`;

export function formatWithInterval(
  { value, interval }: EstimateWithInterval,
  format: (value: number) => string = formatNumber,
): string {
  return interval.some(Number.isNaN)
    ? format(value)
    : `${format(value)} [${format(interval[0])}, ${format(interval[1])}]`;
}

export const LEAVE_ONE_OUT_CAPTION = `“${LEAVE_ONE_OUT}” is the score of the other participants’ gaze map against one participant’s gaze, so its correlations, KL and SIM have a noisier target than the models’ have.`;

type MetricRow = [name: string, formatCell: (metric: MetricName) => string];

function buildMetricColumns(
  rows: MetricRow[],
  protocol: MetricSummary['protocol'],
): Pick<TestTable, 'columns' | 'rows'> {
  const columns = METRIC_NAMES.map(
    (metric) => [getMetric(metric, protocol).title, ([, formatCell]: MetricRow) => formatCell(metric)] as const,
  );
  return buildTextTable(rows, { Map: ([name]) => name, ...Object.fromEntries(columns) });
}

function buildMetricTables({ observers, whole, byImage, protocol }: MetricSummary): TestTable[] {
  const buildRows = (formatCell: (metric: MetricName, observerIndex: number) => string): MetricRow[] =>
    observers.map(({ name }, observerIndex) => [name, (metric) => formatCell(metric, observerIndex)]);
  const bounds = (['chance', 'ceiling'] as const).map((bound): MetricRow => [
    bound === 'chance' ? 'Chance' : 'Ceiling',
    (metric) => formatNumber(whole[metric][bound], 3),
  ]);
  const descriptions = METRIC_NAMES.map((metric) => getMetric(metric, protocol)).map(
    ({ title, description }) => `${title} is ${description}.`,
  );
  if (byImage.leaveOneOut) {
    bounds.push([LEAVE_ONE_OUT, (metric) => formatNumber(whole[metric].leaveOneOut ?? NaN, 3)]);
    descriptions.push(LEAVE_ONE_OUT_CAPTION);
  }
  return [
    {
      title: 'Scores',
      topic: 'Metrics',
      caption: descriptions.join(' '),
      ...buildMetricColumns(
        [
          ...buildRows((metric, observerIndex) => formatNumber(whole[metric].scores[observerIndex].value, 3)),
          ...bounds,
        ],
        protocol,
      ),
    },
    {
      title: 'Shares of the ceiling',
      topic: 'Metrics',
      caption:
        'Each score is normalised so that chance is 0% and the noise ceiling is 100%. metrics.csv has the intervals.',
      ...buildMetricColumns(
        buildRows((metric, observerIndex) => formatIntegerPercent(whole[metric].shares[observerIndex].value)),
        protocol,
      ),
    },
  ];
}

function buildConsistencyTable({ networks, people, peopleOnAll }: ConsistencyAnalysis): TestTable {
  const rows: (Pick<ConsistencyAnalysis['networks'][number], 'name' | 'kappa'> &
    Partial<ConsistencyAnalysis['networks'][number]>)[] = [
    { name: 'People, with each other', kappa: people },
    ...(peopleOnAll.images > people.images ? [{ name: 'People, on all the images', kappa: peopleOnAll }] : []),
    ...networks,
  ];
  return {
    title: 'Error consistency with people',
    topic: 'Errors',
    caption: `Two observers whose accuracies are far apart cannot reach a high κ. n counts images. An observer who shares fewer than ${MIN_SHARED_TRIAL_COUNT} with every participant has no κ, and no row.`,
    ...buildTextTable(
      rows.filter(({ kappa }) => kappa.images > 0),
      {
        Observer: ({ name }) => name,
        Accuracy: ({ accuracy }) => (accuracy === undefined ? '' : formatPercent(accuracy)),
        'κ [95% CI]': ({ kappa }) => formatWithInterval(kappa, (value) => formatNumber(value, 3)),
        'Share of the ceiling': ({ share }) => (share ? formatWithInterval(share, formatIntegerPercent) : ''),
        n: ({ kappa }) => String(kappa.images),
      },
    ),
  };
}

/** The result of a check for a model that has no network to check. */
export const NOT_APPLICABLE = 'not applicable';

function buildChecksTable(checks: SaliencyCheckResult[], importedNames: string[]): TestTable {
  const formatCell =
    (format: (check: SaliencyCheckResult) => string, importedText = '') =>
    (row: SaliencyCheckResult | string): string =>
      typeof row === 'string' ? importedText : format(row);
  const importedCaption =
    importedNames.length > 0 ? 'The checks need the network, so they do not apply to imported maps.' : '';
  return {
    title: 'Checks of the method',
    topic: 'Checks',
    caption:
      checks.length === 0
        ? importedCaption
        : `On ${formatCount(checks[0].byImage.deleted.own.length, 'image')}. Maps pass the randomisation check if their rank correlation with a fully randomised network’s is under ${MAX_RANDOMISED_CORRELATION} in absolute value. The check is undefined if all of that network’s maps are empty; n counts the images with both maps. Maps find the evidence if the deletion curve lies reliably below that of other images’ maps; with few images, a valid method may not show it. ${importedCaption}`.trim(),
    ...buildTextTable([...checks, ...importedNames], {
      Map: (row) => (typeof row === 'string' ? row : row.name),
      'All weights random [95% CI]': formatCell(({ randomised }) =>
        formatWithInterval(randomised[randomised.length - 1]),
      ),
      n: formatCell(({ randomised }) => String(randomised[randomised.length - 1].images)),
      'Randomisation check': formatCell(({ randomisationStatus }) => randomisationStatus, NOT_APPLICABLE),
      'Deletion gain [95% CI]': formatCell(({ deletionGain }) =>
        formatWithInterval(deletionGain, (value) => formatNumber(value, 3)),
      ),
      'Finds the evidence': formatCell(
        ({ findsEvidence, deletionGain }) =>
          findsEvidence ? 'yes' : Number.isNaN(deletionGain.interval[0]) ? 'undefined' : 'not shown',
        NOT_APPLICABLE,
      ),
    }),
  };
}

/** `importedNames` are the observers whose maps were imported. */
export function buildAlignmentTables(
  { metrics, consistency, checks }: AlignmentResults,
  importedNames: string[] = [],
): TestTable[] {
  const tables = [
    ...(metrics ? buildMetricTables(metrics) : []),
    ...(consistency ? [buildConsistencyTable(consistency)] : []),
    buildChecksTable(checks, importedNames),
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}
