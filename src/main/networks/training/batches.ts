import { chunk, range } from 'es-toolkit';
import type { Random } from '../../utils/random.ts';

/** Drops an incomplete last batch unless it is the only one, as MATLAB does: a step on a few images is mostly noise. */
export function splitIntoFullBatches(rows: number[], batchSize: number): number[][] {
  return chunk(rows, batchSize).filter((batch, index) => index === 0 || batch.length === batchSize);
}

/** Returns about as many rows, equally many per class: large classes are undersampled and small ones oversampled. */
export function balanceClasses(rows: number[], labels: readonly number[], random: Random): number[] {
  const rowsByClass = [...Map.groupBy(rows, (row) => labels[row]).values()];
  return rowsByClass.flatMap((members) => {
    const order = random.shuffle(members);
    return range(Math.ceil(rows.length / rowsByClass.length)).map((index) => order[index % order.length]);
  });
}

const PREFETCH_BATCH_COUNT = 2;

/** Loads the next batches while the engine processes the current one. */
export async function* prefetchBatches<Loaded>(
  batches: number[][],
  load: (row: number) => Promise<Loaded>,
): AsyncGenerator<[rows: number[], loaded: Loaded[]]> {
  const pendingBatches: Promise<Loaded[]>[] = [];
  for (const [index, rows] of batches.entries()) {
    for (const next of batches.slice(index + pendingBatches.length, index + 1 + PREFETCH_BATCH_COUNT)) {
      const promise = Promise.all(next.map(load));
      // A rejection is thrown later, when this batch is awaited.
      promise.catch(() => undefined);
      pendingBatches.push(promise);
    }
    yield [rows, await pendingBatches.splice(0, 1)[0]];
  }
}
