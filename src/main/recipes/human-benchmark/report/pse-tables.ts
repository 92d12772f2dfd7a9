// The PSEs, their tests and the ranking as formatted tables, for both the window and the report.
import { uniq } from 'es-toolkit';
import { NO_PSE_REASONS, type PsychometricCurve } from '../../../behaviour/curves.ts';
import { formatConditionTitle } from '../../../manipulations/conditions.ts';
import { mean } from '../../../statistics/descriptive.ts';
import type { PseCell } from '../../../steps/analysis/pse-comparison.ts';
import type { HumanBenchmarkResults } from '../results.ts';
import { formatCount, formatNumber } from '../../../../shared/format.ts';
import { ALPHA, formatList, formatPClause, formatPercent, formatPValue } from '../../../reports/apa.ts';
import { buildTextTable, type TestTable } from '../../../reports/test-tables.ts';
import {
  getEntryTitle,
  hasSeveralRuns,
  listConditionCells,
  formatConditionInSentence,
  createLevelFormatter,
  PART_TITLES,
  groupComparedConditions,
  type TitledCell,
} from './parts.ts';

const formatRange = (values: number[], format: (value: number) => string): string =>
  values.length > 1 ? `${format(Math.min(...values))} to ${format(Math.max(...values))}` : '';

const listNoPseReasons = (runs: PsychometricCurve[]): NonNullable<PsychometricCurve['noPse']>[] =>
  uniq(runs.flatMap(({ noPse }) => noPse ?? []));

/** Returns the APA-style sentence for one network in one condition. It is also exported, as the column `apa`. */
export function formatPseSentence(
  { condition, runs, pse, people, tests }: PseCell,
  title: string,
  formatLevel: (value: number) => string,
): string {
  const subject = `${title} (${formatConditionInSentence(condition)})`;
  if (Number.isNaN(pse))
    return `${subject} had no PSE: ${formatList(listNoPseReasons(runs).map((reason) => NO_PSE_REASONS[reason]))}.`;
  if (!tests || !people) return `${subject} had a PSE of ${formatLevel(pse)}.`;
  const { t, df, correctedP, z, zInterval } = tests.singleCase;
  const claim = correctedP < ALPHA ? `was ${z > 0 ? 'above' : 'below'}` : 'did not differ significantly from';
  const sample = `M = ${formatLevel(people.mean)}, SD = ${formatLevel(Math.sqrt(people.variance))}, n = ${people.n}`;
  return `The PSE of ${subject}, ${formatLevel(pse)}, ${claim} the people’s (${sample}; Crawford-Howell test, Bonferroni-corrected), t(${df}) = ${formatNumber(t)}, ${formatPClause(correctedP)}, z = ${formatNumber(z)}, 95% CI [${zInterval.map((bound) => formatNumber(bound)).join(', ')}].`;
}

export function buildPseTables(results: HumanBenchmarkResults): TestTable[] {
  const { comparison } = results;
  const formatLevel = createLevelFormatter(results);
  const createTestColumn =
    (format: (tests: NonNullable<PseCell['tests']>) => string) =>
    ({ tests }: TitledCell) =>
      tests ? format(tests) : '';
  const columns: Record<string, (row: TitledCell) => string> = {
    Condition: ({ condition }) => formatConditionTitle(condition),
    Network: ({ title }) => title,
    PSE: ({ pse, runs }) => (Number.isNaN(pse) ? `none: ${listNoPseReasons(runs).join(', ')}` : formatLevel(pse)),
    SD: ({ sd }) => (Number.isNaN(sd) ? '' : formatLevel(sd)),
    Runs: ({ runs }) => (runs.length > 1 ? `${runs.filter(({ noPse }) => !noPse).length}/${runs.length}` : ''),
    Fit: ({ runs, pse }) => (!Number.isNaN(pse) && runs.some(({ isPoor }) => isPoor) ? 'poor' : ''),
    Percentile: createTestColumn(({ singleCase }) => formatNumber(100 * singleCase.below, 0)),
    t: createTestColumn(({ singleCase }) => formatNumber(singleCase.t)),
    p: createTestColumn(({ singleCase }) => formatPValue(singleCase.correctedP)),
    'Equivalence p': createTestColumn(({ equivalence }) => formatPValue(equivalence.correctedP)),
    Verdict: createTestColumn(({ verdict }) => verdict),
    'Paper’s t': createTestColumn(({ paper }) => formatNumber(paper.t)),
    'Paper’s p': createTestColumn(({ paper }) => formatPValue(paper.correctedP)),
  };
  return groupComparedConditions(results).map(([part, names]) => {
    const rows = names.flatMap((name) => listConditionCells(results, name));
    const caption = [
      hasSeveralRuns(results) && 'A network’s PSE is the mean over the runs that have one, if most do.',
      rows.some(({ tests }) => tests) &&
        `t and p are from the Crawford-Howell single-case test of whether the network could belong to the participants’ population. Equivalence is to within ${formatLevel(comparison?.margin ?? NaN)} of the participants’ mean. The paper’s one-sample test would also reject most individual participants. Every p is Bonferroni-corrected for ${formatCount(rows.length, 'test')}.`,
    ];
    return {
      title: `PSEs: ${PART_TITLES[part].toLowerCase()}`,
      topic: 'PSE',
      caption: caption.filter(Boolean).join(' '),
      ...buildTextTable(rows, columns, (row) => ({
        sentence: formatPseSentence(row, row.title, formatLevel),
        stressed: row.tests?.verdict === 'differs' ? 'p' : undefined,
      })),
    };
  });
}

export function buildPseRankingTable(results: HumanBenchmarkResults): TestTable[] {
  const { comparison, networks, manifest } = results;
  if (!comparison) return [];
  const rows = comparison.ranking.map((rank) => ({
    ...rank,
    title: getEntryTitle(results, rank.network),
    accuracies: networks.find(({ network }) => network === rank.network)?.accuracies,
    cells: comparison.cells.filter(({ network }) => network === rank.network),
  }));
  type Row = (typeof rows)[number];
  const createVerdictCountColumn =
    (verdict: string | undefined) =>
    ({ cells }: Row) =>
      String(cells.filter(({ tests, pse }) => (verdict ? tests?.verdict === verdict : Number.isNaN(pse))).length);
  const columns: Record<string, (row: Row) => string> = {
    Rank: ({ rank }) => formatNumber(rank, 0),
    Network: ({ title }) => title,
    Distance: ({ distance }) => formatNumber(distance),
    'Over runs': ({ distanceByRun }) => formatRange(distanceByRun, formatNumber),
    'Curves with a PSE': ({ curvesWithPse, distanceByRun }) =>
      `${curvesWithPse} of ${comparison.ranked.length * distanceByRun.length}`,
    Accuracy: ({ accuracies }) => (accuracies && manifest.test.length > 0 ? formatPercent(mean(accuracies)) : ''),
    Equivalent: createVerdictCountColumn('equivalent'),
    Undecided: createVerdictCountColumn('undecided'),
    Differs: createVerdictCountColumn('differs'),
    'No PSE': createVerdictCountColumn(undefined),
  };
  const caption = `The ranking uses only the distance of a run’s PSE from the participants’ mean, in participant SDs, averaged over runs and over ${formatList(comparison.ranked.map(formatConditionInSentence))}. A curve with no PSE is assigned the maximum distance. The last four columns count all ${formatCount(manifest.conditions.length, 'condition')}${manifest.importedPredictions ? ', or those that an imported model has' : ''}. Slopes and saliency maps do not affect the ranking.`;
  return [{ title: 'Ranking by human-likeness', caption, ...buildTextTable(rows, columns) }];
}

export function buildNetworkAccuracyTable({ networks, manifest }: HumanBenchmarkResults): TestTable[] {
  const columns: Record<string, (row: HumanBenchmarkResults['networks'][number]) => string> = {
    Network: ({ title }) => title,
    'Test accuracy': ({ accuracies }) => (manifest.test.length > 0 ? formatPercent(mean(accuracies)) : ''),
    'Over runs': ({ accuracies }) => (manifest.test.length > 0 ? formatRange(accuracies, formatPercent) : ''),
    'Validation accuracy': ({ curves }) =>
      formatPercent(mean(curves.map((runCurves) => runCurves.validationAccuracy[runCurves.bestEpoch - 1]))),
    'Best epoch': ({ curves }) => curves.map(({ bestEpoch }) => bestEpoch).join(', '),
  };
  const caption = `The ${formatCount(manifest.test.length, 'test image')} took no part in training. Each run’s epoch was selected on the validation set, so validation accuracy is biased upward.`;
  return [{ title: 'Accuracy', topic: 'Ranking', caption, ...buildTextTable(networks, columns) }];
}

const MAX_LISTED_FIT_COUNT = 500;

export function buildParticipantFitTable(results: HumanBenchmarkResults): TestTable[] {
  const { people, study } = results;
  const formatLevel = createLevelFormatter(results);
  const formatSignificantDigits = (value: number): string =>
    Number.isFinite(value) ? value.toPrecision(3).replace('-', '−') : formatNumber(value);
  const createEstimateColumn =
    (name: keyof PsychometricCurve['intervals'], format: (value: number) => string) => (curve: PsychometricCurve) => {
      if (Number.isNaN(curve[name])) return '';
      const limits = curve.intervals[name].map((limit) => (Number.isNaN(limit) ? 'undefined' : format(limit)));
      return format(curve[name]) + (curve.intervals[name].every(Number.isNaN) ? '' : ` [${limits.join(', ')}]`);
    };
  const columns: Record<string, (fit: HumanBenchmarkResults['people'][number]) => string> = {
    Participant: ({ name }) => name,
    Continuum: ({ continuum }) => continuum,
    Condition: ({ condition }) => condition,
    Trials: ({ levels }) => String(levels.reduce((total, { n }) => total + n, 0)),
    'PSE [95% CI]': (fit) => (fit.noPse ? `none: ${fit.noPse}` : createEstimateColumn('pse', formatLevel)(fit)),
    Slope: createEstimateColumn('slope', formatSignificantDigits),
    ...(study.lapses && {
      'Low lapse': createEstimateColumn('guess', formatNumber),
      'High lapse': createEstimateColumn('lapse', formatNumber),
    }),
    Deviance: ({ deviance }) => (Number.isNaN(deviance) ? '' : formatNumber(deviance, 1)),
    'Fit p': ({ fitP }) => (Number.isNaN(fitP) ? '' : formatPValue(fitP)),
    Flag: ({ isPoor, isStep }) => (isStep ? 'a step' : isPoor ? 'poor fit' : ''),
  };
  const truncationNote =
    people.length > MAX_LISTED_FIT_COUNT
      ? ` These are the first ${MAX_LISTED_FIT_COUNT}; psychometric.csv has all.`
      : '';
  const caption = `Intervals, which are bias-corrected, and the fit’s p come from ${formatCount(study.bootstrapDraws, 'parametric bootstrap resample')} of each fitted curve. For a step function, the interval spans the two adjacent levels.${truncationNote}`;
  return [
    {
      title: 'People’s fits',
      topic: 'People',
      caption,
      ...buildTextTable(people.slice(0, MAX_LISTED_FIT_COUNT), columns),
    },
  ];
}
