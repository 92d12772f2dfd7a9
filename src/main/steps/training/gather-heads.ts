import type { TrainedHead } from '../../networks/training/train-heads.ts';

/** Returns each run's head for the training condition named `version`. */
export default function gatherHeads(
  { version }: { version: string },
  { runs }: { runs: Record<string, TrainedHead>[] },
): TrainedHead[] {
  return runs.map((heads) => heads[version]);
}
