// A worker process. For each request it reads the input files, runs the task, and writes one output file.
import '../utils/disable-maglev.ts';
import { readFile, rm } from 'node:fs/promises';
import { flushCompileCache } from 'node:module';
import { compilationChannel, type CompilationEvent } from '../engine/compilation-events.ts';
import { createEngineLoadError } from '../engine/load-failure.ts';
import { getWorkerErrorCode } from '../jobs/worker-errors.ts';
import type { WorkerRequest, ExecutionInfo, WorkerMessage } from '../jobs/worker-messages.ts';
import { describeError, UserError } from '../utils/errors.ts';
import { logFailure } from '../utils/log.ts';
import type { CurvePoint, ProgressCallback } from '../utils/progress.ts';
import { openSerializedFile, deserialize, writeSerializedFile } from '../io/serialization.ts';
import { WORKER_TASKS } from './registry.ts';

const PROGRESS_INTERVAL_MS = 100;

function sendMessage(message: WorkerMessage): void {
  // A failed send means that the core has exited.
  process.send?.(message, (error) => error && process.exit(1));
}

async function startEngine(): Promise<ExecutionInfo> {
  try {
    const { device, build } = (await import('../engine/device.ts')).kernels;
    sendMessage({ type: 'loaded' });
    return { device, engine: build };
  } catch (error) {
    throw error instanceof UserError || isOutOfMemoryError(error) ? error : createEngineLoadError(error);
  }
}

/** Matches the out-of-memory messages of JavaScript, TensorFlow and sharp. */
function isOutOfMemoryError(error: unknown): boolean {
  return /allocation failed|OOM when allocating|out of memory|bad_alloc/i.test(describeError(error));
}

function createFailureMessage(error: unknown): WorkerMessage {
  if (error instanceof UserError || !isOutOfMemoryError(error))
    return { type: 'failed', message: describeError(error), code: getWorkerErrorCode(error) };
  return { type: 'failed', message: 'Memory ran out.', code: 'out-of-memory' };
}

let hasGpuPassedSelfTest: boolean | undefined;

/** Runs the self-test once, because a GPU that was requested by name has not been probed. */
async function assertSelfTestPasses({ device }: ExecutionInfo): Promise<void> {
  if (device === 'cpu') return;
  hasGpuPassedSelfTest ??= (await (await import('../engine/self-test.ts')).checkArithmetic()).passed;
  if (hasGpuPassedSelfTest) return;
  const gpuDescription = device === 'cuda' ? ` on the GPU ${process.env.CUDA_VISIBLE_DEVICES ?? 0}` : '';
  throw new UserError(
    `The device "${device}" fails its self-test${gpuDescription}. Update its driver, or choose the device "cpu".`,
  );
}

async function readInput(path: string, isLazy: boolean): Promise<unknown> {
  try {
    if (!isLazy) return deserialize(await readFile(path));
    openSerializedFile({ path });
    return { path };
  } catch (error) {
    if (isOutOfMemoryError(error)) throw error;
    await rm(path, { force: true });
    throw new UserError('A file in the cache was damaged, and has been removed. Run this again.');
  }
}

/** Limits the rate of progress messages. Curve points that were withheld are sent with the next message. */
function createProgressThrottle(): Disposable & { reportProgress: ProgressCallback; flush(): void } {
  let sentAt = 0;
  let fraction = 0;
  let points: CurvePoint[] = [];
  const flush = (): void => {
    sendMessage({ type: 'progress', fraction, points: points.length > 0 ? points : undefined });
    [sentAt, points] = [Date.now(), []];
  };
  const reportProgress: ProgressCallback = (progress) => {
    fraction = progress.fraction;
    points.push(...(progress.points ?? []));
    if (Date.now() - sentAt >= PROGRESS_INTERVAL_MS) flush();
  };
  const reportCompilation = (event: unknown): void =>
    sendMessage({ type: 'progress', fraction, isCompiling: (event as CompilationEvent).state === 'started' });
  compilationChannel.subscribe(reportCompilation);
  return { reportProgress, flush, [Symbol.dispose]: () => compilationChannel.unsubscribe(reportCompilation) };
}

async function handleRequest(
  { task, parameters, inputs, output, checkpoint }: WorkerRequest,
  ready: Promise<ExecutionInfo>,
): Promise<ExecutionInfo> {
  const executionInfo = await ready;
  if (task !== 'self-test') await assertSelfTestPasses(executionInfo);
  const values: Record<string, unknown> = {};
  for (const [name, paths] of Object.entries(inputs)) {
    const readNamedInput = (path: string): Promise<unknown> =>
      readInput(path, WORKER_TASKS[task].lazyInputs?.includes(name) ?? false);
    values[name] = await (Array.isArray(paths) ? Promise.all(paths.map(readNamedInput)) : readNamedInput(paths));
  }
  const { default: run } = await WORKER_TASKS[task].load();
  // Workers are killed, so Node would otherwise never save its compile cache.
  flushCompileCache();
  using progress = createProgressThrottle();
  const result = await run(parameters as never, values as never, progress.reportProgress, checkpoint);
  progress.flush();
  await writeSerializedFile(output, result);
  return executionInfo;
}

const ready = process.env.LIKENESS_ENGINE
  ? startEngine()
  : Promise.resolve({ device: 'cpu', engine: `Node ${process.versions.node}` });
// A failure to start is reported in response to the first request.
ready.catch(() => undefined);
process.on('disconnect', () => process.exit());
// Ctrl-C reaches the entire process group, and the core decides how to handle it.
process.on('SIGINT', () => undefined);
process.on('message', (request: WorkerRequest) => {
  handleRequest(request, ready).then(
    (executionInfo) => sendMessage({ type: 'done', ...executionInfo }),
    (error: unknown) => {
      logFailure(request.task, error);
      sendMessage(createFailureMessage(error));
    },
  );
});
