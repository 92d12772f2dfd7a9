// Runs a leaderboard of imported maps under the benchmark protocol, and compares its export with pysaliency's scores.
import { expect } from 'vitest';
import pysaliencyScores from '../reference/oracles/benchmark.json' with { type: 'json' };
import { MAP_KINDS, writeBenchmarkCase, type BENCHMARK_DATA_SETS } from './benchmark-maps.ts';
import { toOptionArgs, type TestWorkspace } from './workspace.ts';

/**
 * The centre bias and leave-one-out are scored on coarser grids than the models. With few images they also depend on
 * the Gaussian's tails, which SciPy truncates.
 */
const getTolerance = (name: string, metric: string) => (metric !== 'nss' && MAP_KINDS.includes(name) ? 0.01 : 0.03);

/** Uses every `stride`th image. Prints each score minus pysaliency's, for docs/validation.md. */
export async function expectPysaliencyScores(
  workspace: TestWorkspace,
  dataSet: (typeof BENCHMARK_DATA_SETS)[number],
  stride: number,
) {
  const { name: directory, sigmaPixels } = dataSet;
  const project = `${directory}.likeness`;
  await writeBenchmarkCase(workspace.path(directory), dataSet, stride);
  await workspace.run('import', 'stimuli', project, `${directory}/images`);
  await workspace.run('import', 'gaze', project, `${directory}/fixations.csv`);
  for (const kind of MAP_KINDS)
    await workspace.run('import', 'maps', project, `${directory}/maps/${kind}`, '--name', kind);
  const options = { protocol: 'benchmark', gazeSigmaPixels: sigmaPixels, networks: [], maps: MAP_KINDS, windows: 1 };
  await workspace.run('run', project, 'leaderboard', ...toOptionArgs(options));
  await workspace.run('export', project, `${directory}/export`);
  const rows = workspace.csv(directory, 'export/leaderboard/metrics.csv').filter((row) => row.from_ms === null);
  const differences: Record<string, Record<string, number>> = {};
  for (const [name, scores] of Object.entries(pysaliencyScores[directory][stride])) {
    differences[name] = {};
    for (const [metric, expected] of Object.entries<number>(scores)) {
      const metricRows = rows.filter((row) => row.metric === metric);
      const actual =
        name === 'leaveOneOut' ? metricRows[0].leave_one_out : metricRows.find((row) => row.name === name).score;
      differences[name][metric] = Number((actual - expected).toFixed(4));
      expect.soft(Math.abs(actual - expected), `${metric} of ${name}`).toBeLessThan(getTolerance(name, metric));
    }
  }
  console.table(differences);
}
