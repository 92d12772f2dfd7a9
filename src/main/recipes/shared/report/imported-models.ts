// The methods sentences on imported models.
import { formatCount, quoteName } from '../../../../shared/format.ts';
import type { ModelDetails } from '../../../project/repositories/imported-models.ts';

export function describeImportedMaps(name: string, details: ModelDetails): string {
  const { source, values, shiftedCount, stretchedCount } = details;
  return [
    `The maps of ${name} were computed outside Likeness, and imported from ${quoteName(source)}.`,
    values === 'log-density' && 'They were log densities, and were exponentiated.',
    shiftedCount && `In ${formatCount(shiftedCount, 'map')} with negative values, the minimum was subtracted.`,
    stretchedCount && `The aspect ratio of ${formatCount(stretchedCount, 'map')} was changed to that of the image.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function describeImportedPredictions(name: string, { source, values, runs = [] }: ModelDetails): string {
  const isResponses = values === 'responses';
  return `The ${isResponses ? 'responses' : 'class probabilities'} of ${name} (${formatCount(runs.length, 'run')}) were computed outside Likeness and imported from ${quoteName(source)}, and ${isResponses ? 'each response was taken as a probability of 1' : 'were normalised over the study’s categories'}.`;
}
