// Encodes participants' responses as category indices.
import { uniq } from 'es-toolkit';
import { isMissing } from '../io/tables/numbers.ts';
import { getColumnKey } from '../io/tables/read-table.ts';

const NO_RESPONSE_CODE = -1;
export const OTHER_RESPONSE_CODE = -2;

export interface EncodedResponses {
  /**
   * For each trial, an index into the categories, `NO_RESPONSE_CODE` or `OTHER_RESPONSE_CODE`. Both codes are
   * incorrect.
   */
  answers: number[];
  /** The responses that match no category. */
  unknown: string[];
  /**
   * If there are unknown responses, the categories that were shown but never chosen. They may have another name or a
   * key.
   */
  unnamed: string[];
}

/** An exact match is preferred. Otherwise letter case, spaces and punctuation are ignored. */
export function encodeResponses(
  trials: { response: string | null; label: number }[],
  categories: string[],
): EncodedResponses {
  const normalizeName = (name: string): string => getColumnKey(name.normalize('NFKC')) || name;
  const encodeResponse = (response: string): number =>
    [categories.indexOf(response), categories.map(normalizeName).indexOf(normalizeName(response))].find(
      (index) => index >= 0,
    ) ?? (isMissing(response) || /^time.?out$/i.test(response) ? NO_RESPONSE_CODE : OTHER_RESPONSE_CODE);
  const codesByResponse = new Map(
    uniq(trials.map(({ response }) => response ?? '')).map((text) => [text, encodeResponse(text)]),
  );
  const responseCodes = trials.map(({ response }) => codesByResponse.get(response ?? '') ?? NO_RESPONSE_CODE);
  const unknownResponses = [...codesByResponse].flatMap(([text, code]) => (code === OTHER_RESPONSE_CODE ? [text] : []));
  const usedCodes = new Set(responseCodes);
  const unusedLabels = uniq(trials.map(({ label }) => label)).filter(
    (label) => unknownResponses.length > 0 && !usedCodes.has(label),
  );
  return { answers: responseCodes, unknown: unknownResponses, unnamed: unusedLabels.map((label) => categories[label]) };
}
