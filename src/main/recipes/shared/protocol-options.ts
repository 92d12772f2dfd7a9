// The options that `protocol: benchmark` implies.
import { combineErrors } from '../../utils/errors.ts';

const REQUIRED_VALUES: Record<string, [value: unknown, reason: string]> = {
  fit: ['whole', 'scores the whole image'],
  evenShare: [0, 'mixes no uniform distribution into a map'],
  gazeSigmaDegrees: [1, 'smooths gaze with a sigma of one degree'],
  metrics: [true, 'is a set of metrics'],
};

/**
 * Returns a study document with the values that its protocol requires, and throws if it sets others. `gazeSigmaPixels`,
 * if set, is taken as the size of one degree.
 */
export function applyProtocol(document: Record<string, unknown>): Record<string, unknown> {
  if (document.protocol !== 'benchmark') return document;
  const conflicts = Object.entries(REQUIRED_VALUES)
    .filter(([option, [value]]) => (document[option] ?? value) !== value)
    .map(
      ([option, [value, reason]]) =>
        `The option "${option}" cannot be ${JSON.stringify(document[option])} with "protocol: benchmark", which ${reason}. Omit it, or set it to ${JSON.stringify(value)}.`,
    );
  if (conflicts.length > 0) throw combineErrors(conflicts);
  const hasSigmaPixels = (document.gazeSigmaPixels ?? null) !== null;
  return { ...document, evenShare: 0, ...(!hasSigmaPixels && { gazeSigmaDegrees: 1 }) };
}
