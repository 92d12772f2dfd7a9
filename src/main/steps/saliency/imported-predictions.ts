import type { RunExplanation } from './explain.ts';

/** Saves a model's predictions with a study, whose results then remain complete if the import is replaced or removed. */
export default function collectImportedPredictions(
  _parameters: object,
  { runs }: { runs: RunExplanation[][] },
): RunExplanation[] {
  return runs.flat();
}
