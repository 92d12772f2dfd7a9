// Writes benchmark.json: pysaliency's scores on the real data sets, by data set and by the stride between images.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensurePython } from '../../../scripts/python.ts';
import { BENCHMARK_DATA_SETS, writeBenchmarkCase } from '../../helpers/benchmark-maps.ts';

const scores: Record<string, Record<number, unknown>> = {};
for (const dataSet of BENCHMARK_DATA_SETS) {
  for (const stride of [dataSet.subsetStride, 1]) {
    const directory = mkdtempSync(join(tmpdir(), 'likeness-oracle-'));
    await writeBenchmarkCase(directory, dataSet, stride);
    const args = [directory, String(dataSet.sigmaPixels), ...(stride > 1 ? ['--leave-one-out'] : [])];
    const output = execFileSync(ensurePython(), ['-B', join(import.meta.dirname, 'benchmark.py'), ...args]);
    (scores[dataSet.name] ??= {})[stride] = JSON.parse(output.toString());
    writeFileSync(join(import.meta.dirname, 'benchmark.json'), JSON.stringify(scores));
    rmSync(directory, { recursive: true });
  }
}
