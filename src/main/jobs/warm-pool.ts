import type { DeviceChoice } from '../engine/environment.ts';
import type { WorkerPool } from './worker-pool.ts';

/** Idle workers are stopped after this time, because a loaded network occupies much memory. */
const IDLE_TIMEOUT_MS = 2 * 60_000;
/** Cancelled work may run for this long, which costs less than loading the engine again. */
const CANCELLATION_TIMEOUT_MS = 1000;

/** Keeps workers alive between requests, so that only the first request waits for the engine to load. */
export class WarmWorkerPool {
  private readonly createPool: (device: DeviceChoice) => WorkerPool;
  private current: { device: DeviceChoice; workers: WorkerPool } | null = null;
  private lastRequest: Promise<unknown> = Promise.resolve();
  private closeTimer?: NodeJS.Timeout;

  constructor(createPool: (device: DeviceChoice) => WorkerPool) {
    this.createPool = createPool;
  }

  /** Runs `work` after all earlier requests have finished. */
  use<Result>(
    device: DeviceChoice,
    signal: AbortSignal | undefined,
    work: (workers: WorkerPool) => Promise<Result>,
  ): Promise<Result> {
    const result = this.lastRequest.then(async () => {
      signal?.throwIfAborted();
      clearTimeout(this.closeTimer);
      if (this.current?.device !== device) await this.close();
      this.current ??= { device, workers: this.createPool(device) };
      const handleAbort = (): void => this.scheduleClose(CANCELLATION_TIMEOUT_MS);
      signal?.addEventListener('abort', handleAbort);
      return work(this.current.workers).finally(() => {
        signal?.removeEventListener('abort', handleAbort);
        this.scheduleClose(IDLE_TIMEOUT_MS);
      });
    });
    this.lastRequest = result.catch(() => undefined);
    return result;
  }

  async close(): Promise<void> {
    const closing = this.current?.workers.close();
    this.current = null;
    await closing;
  }

  private scheduleClose(delayMs: number): void {
    clearTimeout(this.closeTimer);
    this.closeTimer = setTimeout(() => void this.close(), delayMs).unref();
  }
}
