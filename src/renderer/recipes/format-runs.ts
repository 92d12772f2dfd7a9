import { formatCount } from '../../shared/format.ts';

/** Returns the summary of a study that trains `runCount` runs of each of `variants`. */
export function formatRunSummary(variants: string[], runCount: number): string {
  return variants.length > 0 ? `${variants.join(', ')} · ${formatCount(runCount, 'run')} each` : 'participants only';
}
