import padjust from '@stdlib/stats-padjust';
import { dropMissingValues } from './descriptive.ts';

export type PValueCorrection = 'holm' | 'bonferroni' | 'bh';

/** As R's `p.adjust`. The p-value of an undefined test stays NaN, and still counts in `familySize`. */
export function adjustPValues(
  pValues: readonly number[],
  method: PValueCorrection,
  familySize = pValues.length,
): number[] {
  const definedValues = dropMissingValues(pValues);
  const corrected = definedValues.length > 0 ? padjust(definedValues, method, familySize) : [];
  let nextIndex = 0;
  return pValues.map((p) => (Number.isNaN(p) ? NaN : corrected[nextIndex++]));
}
