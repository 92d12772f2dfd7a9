import { afterAll, test } from 'vitest';
import { expectPysaliencyScores } from '../helpers/benchmark-comparison.ts';
import { BENCHMARK_DATA_SETS } from '../helpers/benchmark-maps.ts';
import { TestWorkspace } from '../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

test.each(BENCHMARK_DATA_SETS)('on a subset of $name, imported maps score as in pysaliency', (dataSet) =>
  expectPysaliencyScores(workspace, dataSet, dataSet.subsetStride),
);
