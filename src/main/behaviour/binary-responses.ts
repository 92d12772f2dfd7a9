// Determines which of two responses, whatever their names or keys, corresponds to a continuum's high levels.
import { mean, sum } from '../statistics/descriptive.ts';
import type { LevelCounts } from '../statistics/psychometric.ts';
import { UserError } from '../utils/errors.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import { isMissing } from '../io/tables/numbers.ts';

export interface ResponseCount {
  level: number;
  response: string | null;
  count: number;
}

export interface BinaryResponseCoding {
  /** `upper` and `lower` are null if no participant gave that response. */
  upper: string | null;
  lower: string | null;
  /** Accidental responses with another key, which are excluded. */
  strays: string[];
}

/** A larger fraction of stray responses indicates a third alternative. */
const MAX_STRAY_FRACTION = 0.05;
const DEFAULT_UPPER_PATTERN = /^(1|true|yes)$/;

/**
 * Returns null for a missing response or a timeout. "1.0" becomes "1": an integer column with gaps is often saved as
 * floats.
 */
export function normalizeResponse(response: string | null): string | null {
  const normalized = (response ?? '')
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^(-?\d+)[.,]0+$/, '$1');
  return (isMissing(normalized) && !/^[.-]$/.test(normalized)) || /^time.?out$/.test(normalized) ? null : normalized;
}

/**
 * `upperName` is the upper response if the user specified it, and `endCategories` are the continuum's. If neither
 * matches, the upper response is the one with the higher mean level. The PSE does not depend on which response is the
 * upper one.
 */
export function inferBinaryCoding(
  responseCounts: ResponseCount[],
  upperName: string | null,
  endCategories: string[] = [],
): BinaryResponseCoding {
  const summaries = [...Map.groupBy(responseCounts, ({ response }) => normalizeResponse(response))]
    .flatMap(([answer, group]) => {
      const count = sum(group.map((responseCount) => responseCount.count));
      const level = sum(group.map((responseCount) => responseCount.count * responseCount.level)) / count;
      return answer === null ? [] : [{ answer, count, level }];
    })
    .sort((a, b) => b.count - a.count);
  const answers = summaries.map(({ answer }) => answer);
  if (sum(summaries.slice(2).map(({ count }) => count)) > MAX_STRAY_FRACTION * sum(summaries.map(({ count }) => count)))
    throw new UserError(
      `a continuum has two responses, and these are ${answers.length}: ${formatTruncatedList(answers)}.`,
    );
  const pair = answers.slice(0, 2);
  const requestedUpper = normalizeResponse(upperName);
  if (requestedUpper !== null && pair.length === 2 && !pair.includes(requestedUpper))
    throw new UserError(
      `the upper response is specified as "${requestedUpper}", and the responses are ${pair.join(' and ')}.`,
    );
  const [low, high] = endCategories.map(normalizeResponse);
  const upperByName = pair.every((answer) => answer === low || answer === high) ? high : undefined;
  const meanLevel = mean(summaries.slice(0, 2).map(({ level }) => level));
  const upperByLevel = summaries.slice(0, 2).find(({ level }) => level > meanLevel)?.answer;
  const upper =
    requestedUpper ?? upperByName ?? upperByLevel ?? pair.find((answer) => DEFAULT_UPPER_PATTERN.test(answer)) ?? null;
  return { upper, lower: pair.find((answer) => answer !== upper) ?? null, strays: answers.slice(2) };
}

/** Returns the level `x`, the number `k` of upper responses and the number `n` of valid responses. */
export function countUpperResponses(responseCount: ResponseCount, { upper, lower }: BinaryResponseCoding): LevelCounts {
  const answer = normalizeResponse(responseCount.response);
  const n = answer !== null && (answer === upper || answer === lower) ? responseCount.count : 0;
  return { x: responseCount.level, k: answer === upper ? n : 0, n };
}

/** Sums the counts by level, and returns the levels that have responses in ascending order. */
export function poolLevels(levels: LevelCounts[]): LevelCounts[] {
  return [...Map.groupBy(levels, ({ x }) => x)]
    .map(([x, group]) => ({ x, k: sum(group.map(({ k }) => k)), n: sum(group.map(({ n }) => n)) }))
    .filter(({ n }) => n > 0)
    .sort((a, b) => a.x - b.x);
}
