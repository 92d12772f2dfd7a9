// Summarises a human benchmark's results in a few sentences.
import { mean } from '../../../statistics/descriptive.ts';
import type { PseCell } from '../../../steps/analysis/pse-comparison.ts';
import type { HumanBenchmarkResults } from '../results.ts';
import { formatCount, formatNumber } from '../../../../shared/format.ts';
import { formatList, formatPercent } from '../../../reports/apa.ts';
import {
  groupParticipants,
  formatConditionInSentence,
  createLevelFormatter,
  PART_TITLES,
  getEntryTitle,
  groupComparedConditions,
} from './parts.ts';

const MAX_REPORTED_GROUP_COUNT = 6;

function describeParticipants(results: HumanBenchmarkResults): string[] {
  const formatLevel = createLevelFormatter(results);
  return groupParticipants(results)
    .slice(0, MAX_REPORTED_GROUP_COUNT)
    .map(({ title, members, pse }) => {
      const groupLabel = `${formatCount(members.length, 'participant')}${title && ` (${title})`}`;
      if (pse.n === 0) return `Of ${groupLabel}, none had a PSE.`;
      const sdClause = pse.n > 1 ? `, SD = ${formatLevel(Math.sqrt(pse.variance))}` : '';
      return `The PSE of ${pse.n < members.length ? `${pse.n} of ` : ''}${groupLabel} was M = ${formatLevel(pse.mean)}${sdClause}.`;
    });
}

function describeAccuracy({ networks, manifest }: HumanBenchmarkResults): string[] {
  if (manifest.test.length === 0) return [];
  const accuracyTexts = networks.map(({ title, accuracies }) => `${title} ${formatPercent(mean(accuracies))}`);
  return [
    `On ${formatCount(manifest.test.length, 'test image')} of ${manifest.categories.join(' and ')}, accuracy was: ${accuracyTexts.join(', ')}.`,
  ];
}

function describeRanking(results: HumanBenchmarkResults): string[] {
  const { comparison } = results;
  const [first, second] = comparison?.ranking ?? [];
  if (!comparison || comparison.ranking.length < 2) return [];
  const conditionList = formatList(comparison.ranked.map(formatConditionInSentence));
  if (Number.isNaN(first.rank)) return [`No network had a PSE in ${conditionList}, so none is ranked.`];
  const hasOverlap = Math.max(...first.distanceByRun) >= Math.min(...second.distanceByRun);
  return [
    `${getEntryTitle(results, first.network)} was nearest to the participants in ${conditionList}: its PSE lay ${formatNumber(first.distance)} participant SDs from their mean${hasOverlap ? `, though its runs overlap with those of ${getEntryTitle(results, second.network)}` : ''}.`,
  ];
}

const OUTCOMES: [(cell: PseCell) => boolean, string][] = [
  [({ tests }) => tests?.verdict === 'equivalent', 'equivalent to the participants’ PSE'],
  [({ tests }) => tests?.verdict === 'undecided', 'neither different nor equivalent'],
  [({ tests }) => tests?.verdict === 'differs', 'different from the participants’ PSE'],
  [({ tests, pse }) => !tests && !Number.isNaN(pse), 'with a PSE'],
  [({ pse }) => Number.isNaN(pse), 'with no PSE'],
];

function describeConditionGroups(results: HumanBenchmarkResults): string[] {
  return groupComparedConditions(results).map(([part, names]) => {
    const cells = results.comparison?.cells.filter(({ condition }) => names.includes(condition)) ?? [];
    const counts = OUTCOMES.flatMap(([predicate, text]) =>
      cells.some(predicate) ? `${cells.filter(predicate).length} ${text}` : [],
    );
    return `${PART_TITLES[part]}, ${formatCount(cells.length, 'network curve')}: ${formatList(counts)}.`;
  });
}

export const buildHumanBenchmarkFindings = (results: HumanBenchmarkResults): string[] =>
  [describeParticipants, describeAccuracy, describeRanking, describeConditionGroups].flatMap((describe) =>
    describe(results),
  );
