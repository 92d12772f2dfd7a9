// Recognises practice trials by the names of their loop, block or phase.
import { getColumnKey, type TableRow, type ParsedTable } from '../io/tables/read-table.ts';
import { findLoopColumns, type ExperimentProgram } from './experiment-logs.ts';
import type { ResponseColumnRole } from './response-mapping.ts';

const PHASE_COLUMNS = ['task', 'phase', 'testpart', 'trialpart', 'expstage', 'blocktype'];
/** Excludes "practiced" and "practical", which name conditions. */
const PRACTICE_WORD = /^prac(?!tic|tis)|practi[cs]e(?!d)/;
const TRAINING_WORD = /^training/;
/** A name such as "trials_after_practice" mentions practice but is not practice. */
const NEGATING_WORD = /^(no|not|non|pre|post|before|after|without)(practi[cs]e|training|$)/;

/** Returns whether a word of `name`, in snake case or camel case, matches one of `patterns` and no word negates it. */
function containsWord(name: string, patterns: RegExp[]): boolean {
  const words = name.split(/[^\p{L}]+|(?<=\p{Ll})(?=\p{Lu})/u).map((word) => word.toLowerCase());
  return (
    words.some((word) => patterns.some((pattern) => pattern.test(word))) &&
    !words.some((word) => NEGATING_WORD.test(word))
  );
}

/** Returns a predicate for the rows of `table` that are practice. */
export function createPracticeFilter(
  { header, position }: ParsedTable<ResponseColumnRole>,
  program: ExperimentProgram | null,
): (row: TableRow) => boolean {
  const findColumns = (isMatch: (key: string) => boolean): number[] =>
    program ? header.flatMap((name, index) => (isMatch(getColumnKey(name)) ? index : [])) : [];
  const phaseColumns = [position.block, ...findColumns((key) => PHASE_COLUMNS.includes(key))];
  const flagColumns = findColumns((key) => /^(is)?practi[cs]e(trial|block)?$/.test(key));
  const loopColumns = findLoopColumns(header).filter(
    (index) => program && containsWord(header[index], [PRACTICE_WORD, TRAINING_WORD]),
  );
  const isPracticeByPhase = new Map<string, boolean>();
  const isPracticePhase = (phase = ''): boolean =>
    isPracticeByPhase.getOrInsertComputed(
      phase,
      () => /^training$/i.test(phase) || containsWord(phase, [PRACTICE_WORD]),
    );
  return ({ cells }) =>
    phaseColumns.some((index) => isPracticePhase(cells[index])) ||
    loopColumns.some((index) => cells[index] !== '') ||
    flagColumns.some((index) => /^(1|true|yes)$/i.test(cells[index]));
}
