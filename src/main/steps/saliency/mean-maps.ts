import type { RunExplanation } from './explain.ts';

/** Returns the mean maps and probabilities over the runs, in the form of a single run. */
export default function averageRunMaps(_parameters: object, inputs: { runs: RunExplanation[][] }): RunExplanation[] {
  const runs = inputs.runs.flat();
  const averagePart = (part: 'maps' | 'probabilities'): Float32Array =>
    runs[0][part].map((_, index) => runs.reduce((total, run) => total + run[part][index], 0) / runs.length);
  return [{ probabilities: averagePart('probabilities'), maps: averagePart('maps'), mapSizes: runs[0].mapSizes }];
}
