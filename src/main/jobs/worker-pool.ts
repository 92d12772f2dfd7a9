import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { getUsableCoreCount } from '../engine/environment.ts';
import { findLowerBound } from '../utils/arrays.ts';
import { logMessage, redactMessage } from '../utils/log.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { deserialize } from '../io/serialization.ts';
import { PauseController } from './pause.ts';
import type { WorkerRequest, ExecutionInfo } from './worker-messages.ts';
import type { TaskOutput, TaskParameters, WorkerTask } from '../utils/worker-task.ts';
import { WorkerCrash, WorkerProcess } from './worker-process.ts';

/** The capacity for one worker: a CPU core or a GPU. A worker that exits is replaced in the same slot. */
interface WorkerSlot {
  getEnvironment(): Promise<NodeJS.ProcessEnv>;
  worker?: Promise<WorkerProcess>;
}

interface WorkerQueue {
  /** A stack, so that the most recently used slot is taken first. */
  freeSlots: WorkerSlot[];
  waitingRequests: { rank: number; resolve(slot: WorkerSlot): void }[];
}

/** The work that the engine is about to receive. */
export interface Workload {
  /** The estimated duration on the CPU on which the steps' cost models were fitted. */
  referenceSeconds: number;
  /** The number of distinct pairs of task and network, each of which a GPU has to compile. */
  kindCount: number;
}

const MAX_CPU_WORKER_COUNT = 4;

/**
 * The workers of one job. There is one engine worker for TensorFlow, which uses every core itself, or one for each GPU.
 * The CPU workers run all other tasks.
 */
export class WorkerPool {
  private readonly entry: string;
  private readonly scratchDirectory = mkdtempSync(join(tmpdir(), 'likeness-'));
  private readonly startedWorkers: WorkerProcess[] = [];
  private readonly queues: Record<'engine' | 'cpu', WorkerQueue>;
  private readonly stopController = new AbortController();
  private readonly signal: AbortSignal;
  private readonly pause: PauseController;
  /** The CPU slots that are withheld to leave the engine a core. */
  private readonly reservedSlots: WorkerSlot[] = [];
  /** The default is for small work that declares no workload, such as explaining one image. */
  private workload: Workload = { referenceSeconds: 0, kindCount: 1 };

  /** `getEngineEnvironments` returns an environment for each engine that may run concurrently. It is called only if an engine is needed. */
  constructor(
    entry: string,
    getEngineEnvironments: (workload: Workload) => Promise<NodeJS.ProcessEnv[]>,
    cancelSignal: AbortSignal,
    pause = new PauseController(),
  ) {
    this.entry = entry;
    this.pause = pause;
    let firstEngine: Promise<NodeJS.ProcessEnv> | undefined;
    const createEngineSlots = async (): Promise<NodeJS.ProcessEnv> => {
      const [first, ...others] = await getEngineEnvironments(this.workload);
      for (const other of others)
        this.releaseSlot(this.queues.engine, { getEnvironment: () => Promise.resolve(other) }, true);
      return first;
    };
    // Laboratories can often download weights only through a proxy.
    const getCpuEnvironment = (): Promise<NodeJS.ProcessEnv> =>
      Promise.resolve({ NODE_USE_ENV_PROXY: '1', LIKENESS_ENGINE: undefined });
    this.queues = {
      engine: { freeSlots: [{ getEnvironment: () => (firstEngine ??= createEngineSlots()) }], waitingRequests: [] },
      cpu: {
        freeSlots: range(Math.min(MAX_CPU_WORKER_COUNT, getUsableCoreCount())).map(() => ({
          getEnvironment: getCpuEnvironment,
        })),
        waitingRequests: [],
      },
    };
    this.signal = AbortSignal.any([cancelSignal, this.stopController.signal]);
    this.signal.addEventListener('abort', () => this.startedWorkers.forEach((worker) => worker.kill()));
  }

  /** Returns a new path for a temporary file, which is deleted when the pool closes. */
  createScratchPath(): string {
    return join(this.scratchDirectory, randomUUID());
  }

  /** Starts loading TensorFlow while the engine's first inputs are computed, and reserves a core for it. */
  preloadEngine(workload = this.workload): void {
    this.workload = workload;
    const { engine, cpu } = this.queues;
    const surplusSlotCount = cpu.freeSlots.length - Math.max(1, getUsableCoreCount() - 1);
    this.reservedSlots.push(...cpu.freeSlots.splice(0, Math.max(0, surplusSlotCount)));
    const slot = engine.freeSlots.at(-1);
    // A failure to start is reported to the caller that takes the slot.
    if (slot) (slot.worker ??= this.startWorker(slot)).catch(() => undefined);
  }

  /** Returns the engine's reserved core to the CPU workers. */
  releaseEngineCore(): void {
    for (const slot of this.reservedSlots.splice(0)) this.releaseSlot(this.queues.cpu, slot, true);
  }

  /**
   * `createRequest` is called only when a worker is free, so that inputs do not accumulate on disk. The waiting request with
   * the lowest `rank` runs first. A request whose worker crashes is retried once.
   */
  async run(
    usesEngine: boolean,
    createRequest: () => Promise<WorkerRequest>,
    onProgress: ProgressCallback,
    rank = 0,
  ): Promise<ExecutionInfo> {
    const queue = usesEngine ? this.queues.engine : this.queues.cpu;
    const slot =
      queue.freeSlots.pop() ??
      (await new Promise<WorkerSlot>((resolve) =>
        queue.waitingRequests.splice(
          findLowerBound(queue.waitingRequests.length, (index) => queue.waitingRequests[index].rank > rank),
          0,
          { rank, resolve },
        ),
      ));
    try {
      this.signal.throwIfAborted();
      const request = await createRequest();
      return await this.runInSlot(slot, request, onProgress).catch((error: unknown) => {
        if (error instanceof WorkerCrash) return this.runInSlot(slot, request, onProgress);
        throw error;
      });
    } finally {
      this.releaseSlot(queue, slot);
    }
  }

  async runTask<Definition extends WorkerTask>(
    task: Definition,
    parameters: TaskParameters<Definition>,
    onProgress: ProgressCallback = () => undefined,
  ): Promise<TaskOutput<Definition>> {
    const request = {
      task: task.name,
      parameters,
      inputs: {},
      output: this.createScratchPath(),
      checkpoint: this.createScratchPath(),
    };
    await this.run(task.engine, () => Promise.resolve(request), onProgress);
    const output = await readFile(request.output);
    await rm(request.output);
    return deserialize(output) as TaskOutput<Definition>;
  }

  stop(): void {
    this.stopController.abort();
  }

  async close(): Promise<void> {
    this.stop();
    await Promise.all(this.startedWorkers.map((worker) => worker.exited));
    await rm(this.scratchDirectory, { recursive: true, force: true, maxRetries: 3 });
  }

  private async startWorker(slot: WorkerSlot): Promise<WorkerProcess> {
    const environment = await slot.getEnvironment();
    this.signal.throwIfAborted();
    return this.startedWorkers[this.startedWorkers.push(new WorkerProcess(this.entry, environment)) - 1];
  }

  private releaseSlot(queue: WorkerQueue, slot: WorkerSlot, isCold = false): void {
    const next = queue.waitingRequests.shift();
    if (next) next.resolve(slot);
    else if (isCold) queue.freeSlots.unshift(slot);
    else queue.freeSlots.push(slot);
  }

  /** A pause kills the worker, which frees its memory and its GPU on every system. The task then resumes from its checkpoint. */
  private async runInSlot(
    slot: WorkerSlot,
    request: WorkerRequest,
    onProgress: ProgressCallback,
  ): Promise<ExecutionInfo> {
    await this.pause.waitUntilResumed(this.signal);
    this.signal.throwIfAborted();
    if (!(await slot.worker)?.isAlive) slot.worker = undefined;
    const worker = await (slot.worker ??= this.startWorker(slot));
    const interruption = new AbortController();
    interruption.signal.addEventListener('abort', () => {
      worker.kill();
      slot.worker = undefined;
    });
    const removePauseListener = this.pause.addStartListener(() => interruption.abort());
    if (this.pause.isPaused) interruption.abort();
    try {
      return await worker.run(request, onProgress);
    } catch (error) {
      if (interruption.signal.aborted) return await this.runInSlot(slot, request, onProgress);
      if (error instanceof WorkerCrash && !this.signal.aborted)
        logMessage(`worker ended in ${request.task}: ${redactMessage(error.message)}`);
      throw error;
    } finally {
      removePauseListener();
    }
  }
}
