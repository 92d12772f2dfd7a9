// The timings on a GPU. Each section prints one table.
import { mkdtempDisposableSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { chunk } from 'es-toolkit';
import type { Precision } from '../../src/main/engine/environment.ts';
import type { NetworkName } from '../../src/main/networks/architectures/index.ts';
import {
  getPaperBatchSize,
  prepareLikeness,
  preparePyTorch,
  type Measurement,
  type NetworkTiming,
  type NetworkWorkload,
} from '../networks/protocol.ts';

export interface BenchSelection {
  networks: NetworkName[];
  precisions: Precision[];
}

type Row = Record<string, string | number>;

const python = process.env.LIKENESS_PYTHON ?? 'python3';
const EXPLAINED_NETWORKS: NetworkName[] = ['alexnet', 'resnet18', 'resnet50'];
const MISSING: NetworkTiming = { seconds: NaN, decoding: NaN, megabytes: NaN, firstStepSeconds: NaN };
/** Every prepared process holds its network in the GPU's memory. */
const CONCURRENCY = Number(process.env.LIKENESS_BENCH_CONCURRENCY) || Math.ceil(availableParallelism() / 4);

export function reportFailure(description: string, error: unknown): void {
  const { stderr, message } = error as Error & { stderr?: string };
  const output = (stderr ?? message).trim();
  console.log(`${description}: not run. ${/^[\w.]*(Error|OutOfMemory).*$/m.exec(output)?.[0] ?? output.slice(-500)}`);
}

/** Several processes start and compile at once. They are then timed one after another. */
async function timeAll(
  label: string,
  workloads: NetworkWorkload[],
  prepare: (workload: NetworkWorkload) => Promise<Measurement>,
): Promise<NetworkTiming[]> {
  const timings: NetworkTiming[] = [];
  for (const group of chunk(workloads, CONCURRENCY)) {
    const measurements = group.map(prepare);
    await Promise.allSettled(measurements);
    for (const [index, { network, mode, precision = 'float32' }] of group.entries()) {
      const description = `${label}, ${mode}, ${network}, ${precision}`;
      const timing = await measurements[index]
        .then((measure) => measure())
        .catch((error: unknown) => reportFailure(description, error));
      if (timing) console.error(`${description}: ${roundSignificant(1000 * timing.seconds)} ms`);
      timings.push(timing ?? MISSING);
    }
  }
  return timings;
}

const timeLikeness = (workloads: NetworkWorkload[]): Promise<NetworkTiming[]> =>
  timeAll('Likeness', workloads, (workload) => prepareLikeness('cuda', workload));
const timePeer = (workloads: NetworkWorkload[]): Promise<NetworkTiming[]> =>
  timeAll('PyTorch', workloads, (workload) => preparePyTorch(python, 'cuda', workload));

function roundSignificant(value = NaN): number {
  return Number(value.toPrecision(3));
}

function listWorkloads(
  networks: NetworkName[],
  mode: NetworkWorkload['mode'],
  precision?: Precision,
  batch?: number,
): NetworkWorkload[] {
  return networks.map((network) => ({ network, mode, precision, batch: batch ?? getPaperBatchSize(network) }));
}

function printTable(title: string, workloads: NetworkWorkload[], getRow: (index: number) => Row): void {
  console.log(title);
  console.table(
    Object.fromEntries(workloads.map(({ network, batch }, index) => [`${network}, ${batch}`, getRow(index)])),
  );
}

async function compareWithPeer(title: string, workloads: NetworkWorkload[]): Promise<void> {
  const ours = await timeLikeness(workloads);
  const peer = await timePeer(workloads);
  const ratios = workloads.map((_, index) => peer[index].seconds / ours[index].seconds);
  printTable(title, workloads, (index) => ({
    Likeness: roundSignificant(1000 * ours[index].seconds),
    PyTorch: roundSignificant(1000 * peer[index].seconds),
    ratio: roundSignificant(ratios[index]),
  }));
  const geometricMean = ratios.reduce((product, ratio) => product * ratio, 1) ** (1 / ratios.length);
  console.log(`Geometric mean ${roundSignificant(geometricMean)}, minimum ${roundSignificant(Math.min(...ratios))}.`);
}

export const SECTIONS: Record<string, (selection: BenchSelection) => Promise<void>> = {
  async training({ networks, precisions }) {
    for (const precision of precisions)
      await compareWithPeer(
        `Training in ${precision}, beside eager PyTorch (ms a step)`,
        listWorkloads(networks, 'training', precision),
      );
  },

  async 'torch-compile'({ networks, precisions }) {
    for (const precision of precisions) {
      const workloads = listWorkloads(networks, 'training', precision).map((workload) => ({
        ...workload,
        compiled: true,
      }));
      const timings = await timePeer(workloads);
      printTable(`Training in ${precision} with torch.compile`, workloads, (index) => ({
        'ms a step': roundSignificant(1000 * timings[index].seconds),
        'first step (s)': roundSignificant(timings[index].firstStepSeconds),
      }));
    }
  },

  'grad-cam': ({ networks }) =>
    compareWithPeer(
      'Grad-CAM of 360 images in tf32, beside pytorch-grad-cam (ms)',
      listWorkloads(
        networks.filter((network) => EXPLAINED_NETWORKS.includes(network)),
        'grad-cam',
        'tf32',
        24,
      ),
    ),

  /** Times one network at a time, first with an empty cache and then with a warm one. */
  async compilation({ networks }) {
    using home = mkdtempDisposableSync(join(tmpdir(), 'likeness-bench-'));
    const workloads = listWorkloads(networks, 'training', 'tf32');
    const timings: NetworkTiming[] = [];
    for (const workload of workloads.flatMap((item) => [item, item]))
      timings.push(
        ...(await timeAll('Compiling', [workload], () =>
          prepareLikeness('cuda', workload, { XDG_CACHE_HOME: home.path }),
        )),
      );
    printTable('Compiling a training step in tf32 (s)', workloads, (index) => ({
      'first compilation': roundSignificant(timings[2 * index].compileSeconds),
      'first step': roundSignificant(timings[2 * index].firstStepSeconds),
      'loading from the cache': roundSignificant(timings[2 * index + 1].compileSeconds),
      'first step, cached': roundSignificant(timings[2 * index + 1].firstStepSeconds),
    }));
  },

  async epoch({ precisions }) {
    for (const precision of precisions) {
      const workloads = listWorkloads(['resnet50'], 'epoch', precision);
      const [{ seconds }] = await timeLikeness(workloads);
      console.log(`An epoch of ResNet-50 on 20,000 images from disk, in ${precision}: ${roundSignificant(seconds)} s.`);
    }
  },

  async webgpu({ networks }) {
    const workloads = listWorkloads(networks, 'training');
    const timings = await timeAll('WebGPU', workloads, (workload) => prepareLikeness('webgpu', workload));
    printTable('Training on WebGPU (ms a step)', workloads, (index) => ({
      total: roundSignificant(1000 * timings[index].seconds),
      JavaScript: roundSignificant(1000 * (timings[index].javascriptSeconds ?? NaN)),
    }));
  },
};
