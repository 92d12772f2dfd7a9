// Warnings about a recording's trials. Code tests `code`; only the formatted text is saved.
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { definesImages } from '../mapping-fields.ts';
import type { GazeMapping } from '../mapping.ts';
import type { GazeTrial } from '../recording.ts';
import { MISSING_RESOURCES_WARNING } from './resources.ts';
import type { PlacementIssue } from './stimulus-placement.ts';

export type TrialWarning =
  | { code: 'truncated-trial'; label: string }
  | { code: 'truncated-file' }
  | { code: 'late-image-message'; trialCount: number }
  | { code: 'missing-resources'; fileNames: string[] }
  | { code: 'missing-placement'; trialCount: number }
  | { code: 'missing-images' };

/** Returns the warnings about images. `issues` has one element per trial, and `missingFiles` names resource files. */
export function listImageWarnings(
  trials: GazeTrial[],
  issues: PlacementIssue[],
  missingFiles: string[],
  mapping: GazeMapping,
): TrialWarning[] {
  const lateCount = issues.filter((issue) => issue === 'named late').length;
  const unplacedCount = issues.filter((issue) => issue === 'no placement').length;
  const fileNames = missingFiles.filter((name) => /\.vcl$/i.test(name));
  const warnings: TrialWarning[] = lateCount > 0 ? [{ code: 'late-image-message', trialCount: lateCount }] : [];
  if (fileNames.length > 0 && !definesImages(mapping)) warnings.push({ code: 'missing-resources', fileNames });
  else if (unplacedCount > 0) warnings.push({ code: 'missing-placement', trialCount: unplacedCount });
  else if (trials.every(({ viewings }) => viewings.length === 0)) warnings.push({ code: 'missing-images' });
  return warnings;
}

/** Returns text that continues the prefix "FILE: ". It is saved, and exported in the quality table's `reasons` column. */
export function formatTrialWarning(warning: TrialWarning): string {
  switch (warning.code) {
    case 'truncated-trial':
      return `it is truncated in trial ${warning.label}, which was left out.`;
    case 'truncated-file':
      return 'it is truncated, or its recording was never closed.';
    case 'late-image-message':
      return `in ${formatCount(warning.trialCount, 'trial')} the image is named only after the recording ends, so it is taken as shown throughout.`;
    case 'missing-resources':
      return `${MISSING_RESOURCES_WARNING}: ${formatTruncatedList(warning.fileNames, 1)}. Name the experiment’s directory in the mapping.`;
    case 'missing-placement':
      return `for ${formatCount(warning.trialCount, 'trial')} it names an image but not where it was. Give its placement in the mapping.`;
    case 'missing-images':
      return 'it does not say which image was shown, or where. Give that in the mapping, and import it again.';
  }
}
