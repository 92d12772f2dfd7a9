// No GPU is needed: each engine here runs on the CPU, under the name of a GPU that does not exist.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { expect, test, vi } from 'vitest';
import { getEngineEnvironment } from '../../src/main/engine/environment.ts';
import { selectFastestDevice } from '../../src/main/jobs/devices.ts';
import { parseGpuListing } from '../../src/main/jobs/gpus.ts';
import { PauseController } from '../../src/main/jobs/pause.ts';
import { WorkerPool } from '../../src/main/jobs/worker-pool.ts';
import { root } from '../helpers/workspace.ts';
import { killProcess, listDescendantWorkers } from '../helpers/processes.ts';
import { selfTestTask } from '../../src/main/engine/worker-tasks.ts';

const THREE_GPU_LISTING = ['a', 'b', 'c']
  .map((name, index) => `GPU ${index}: Model (X) (UUID: GPU-${name}1)\n`)
  .join('');
const MIG_LISTING = `${THREE_GPU_LISTING}  MIG 1g.5gb Device 0: (UUID: MIG-x)\n  MIG 1g.5gb Device 1: (UUID: MIG-y)\n`;

test.each([
  [THREE_GPU_LISTING, undefined, ['GPU-a1', 'GPU-b1', 'GPU-c1'], 0],
  [THREE_GPU_LISTING, '2, 0', ['2', '0'], 1],
  [THREE_GPU_LISTING, 'GPU-b', ['GPU-b'], 2],
  [THREE_GPU_LISTING, '0,-1,1', ['0'], 2],
  [THREE_GPU_LISTING, '1,7', ['1'], 2],
  [THREE_GPU_LISTING, '', [], 3],
  [MIG_LISTING, undefined, ['GPU-a1', 'GPU-b1', 'MIG-x', 'MIG-y'], 0],
  ['', '0', [], 0],
])('the usable GPUs are listed, case %#', (listing, visible, usable, hidden) =>
  expect(parseGpuListing(listing, visible)).toEqual({ usable, hidden }),
);

test('several GPUs are preferred to one device that is faster than each', () => {
  const createDeviceReport = (device: string, gigaflops: number, gpus?: number) => ({
    device,
    selfTest: 'passed',
    gigaflops,
    gpus,
  });
  expect(selectFastestDevice([createDeviceReport('cuda', 900, 2), createDeviceReport('webgpu', 1000)])).toBe('cuda');
});

test.runIf(process.platform === 'linux')('each GPU has one engine, also after a crash and a pause', async () => {
  const names = ['GPU-first', 'GPU-second'];
  const engines = names.map((name) => ({
    ...getEngineEnvironment('cpu'),
    CUDA_VISIBLE_DEVICES: name,
    NODE_COMPILE_CACHE: '',
  }));
  const pause = new PauseController();
  const entry = join(root, 'out', 'main', 'worker.js');
  const workers = new WorkerPool(entry, async () => engines, new AbortController().signal, pause);
  const listLiveWorkers = () =>
    listDescendantWorkers(process.pid, 'worker.js engine').map((pid) => ({
      pid,
      gpu: /CUDA_VISIBLE_DEVICES=([^\0]*)/.exec(readFileSync(`/proc/${pid}/environ`, 'utf8'))?.[1],
    }));
  const expectGpus = (expected: string[], killedPid?: number) =>
    vi.waitFor(
      () =>
        expect(
          listLiveWorkers()
            .flatMap(({ pid, gpu }) => (pid === killedPid ? [] : gpu))
            .sort(),
        ).toEqual(expected),
      { timeout: 600_000 },
    );
  try {
    workers.preloadEngine();
    const results = Promise.all(range(5).map(() => workers.runTask(selfTestTask, undefined)));
    await expectGpus(names);
    const { pid } = listLiveWorkers().find(({ gpu }) => gpu === names[1]);
    killProcess(pid);
    await expectGpus(names, pid);

    const resume = new AbortController();
    pause.pauseUntil(resume.signal);
    await expectGpus([]);
    resume.abort();
    expect((await results).map(({ passed }) => passed)).toEqual(range(5).map(() => true));
    await expectGpus(names);
  } finally {
    await workers.close();
  }
  expect(listLiveWorkers()).toEqual([]);
});
