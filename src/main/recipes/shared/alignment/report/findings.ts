import { getMetricDirection } from '../../../../metrics/registry.ts';
import type { ConsistencyAnalysis } from '../../../../steps/analysis/consistency.ts';
import type { TestResult } from '../../../../steps/analysis/test-results.ts';
import { ALPHA, formatPClause } from '../../../../reports/apa.ts';
import { formatNumber } from '../../../../../shared/format.ts';
import { formatWithInterval } from './tables.ts';

/** Describes a test of the difference between two observers, as in "better than gaze-zero (corrected p = .002)". */
export function describeTestOutcome({ comparison, measure, difference, correctedP }: TestResult): string {
  const isBetter = getMetricDirection(measure) * difference > 0;
  const [, other] = comparison.split(' - ');
  return `${correctedP < ALPHA ? (isBetter ? 'better than' : 'worse than') : 'not reliably different from'} ${other.replace('Centre bias', 'the centre bias')} (corrected ${formatPClause(correctedP)})`;
}

export function describeErrorConsistency(consistency?: ConsistencyAnalysis): string[] {
  if (!consistency || Number.isNaN(consistency.people.value)) return [];
  const networks = consistency.networks
    .filter(({ kappa }) => !Number.isNaN(kappa.value))
    .sort((a, b) => b.kappa.value - a.kappa.value);
  const highestClause = networks
    .slice(0, 1)
    .map(({ name, kappa }) => `; the highest between them and a network was ${formatNumber(kappa.value)}, for ${name}`);
  return [
    `The participants’ error consistency with each other was κ = ${formatWithInterval(consistency.people)}${highestClause.join('')}.`,
  ];
}
