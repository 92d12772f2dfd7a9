import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { DeviceChoice, EngineChoice } from '../engine/environment.ts';
import type { DownloadRequest } from '../networks/weights/sources.ts';
import { ConfirmationRequiredError, describeError } from '../utils/errors.ts';
import { logMessage, logFailure } from '../utils/log.ts';
import type { CurvePoint } from '../utils/progress.ts';
import { resolveEngineEnvironments } from './devices.ts';
import { PauseController } from './pause.ts';
import { WorkerPool } from './worker-pool.ts';

export interface JobResult {
  summary: string;
  warnings: string[];
  /** Present only for a job that collected results from a cluster. */
  collected?: { finished: { name: string; recipe: string }[]; isWaiting: boolean };
}

export interface JobProgress {
  fraction: number;
  activity: string;
  stages: { name: string; done: number; total: number }[];
}

export interface JobRequest extends Partial<EngineChoice> {
  title: string;
  /** Jobs in one queue run sequentially. Queues run in parallel, so that an import need not wait for a study. */
  queueName: 'data' | 'study' | 'weights';
  study?: string;
  weights?: string;
}

export interface Job extends JobRequest, JobProgress, JobResult {
  id: string;
  state: 'queued' | 'running' | 'done' | 'failed' | 'cancelled';
  error: string;
  /** If the job failed for lack of the user's confirmation, a description of what it would have replaced. */
  consequence?: string;
  /** The loss curves of the run groups that most recently started training. */
  points: CurvePoint[];
  /** The download that is waiting for the user's approval. */
  pendingDownload: DownloadRequest | null;
}

export interface JobContext {
  workers: WorkerPool;
  signal: AbortSignal;
  update: (progress: Partial<JobProgress>) => void;
  /** Call it with the same array whenever a group of runs has appended points to it. */
  plot(curve: CurvePoint[]): void;
  /** Resolves once the user has approved the download, and rejects if they cancel the job. */
  confirmDownload: (download: DownloadRequest) => Promise<void>;
}

const MAX_PLOTTED_GROUP_COUNT = 3;

export function isQueuedOrRunning({ state }: Job): boolean {
  return state === 'queued' || state === 'running';
}

export class JobQueue {
  jobs: Job[] = [];
  readonly pause = new PauseController();
  private readonly workerEntry: string;
  private readonly onChange: () => void;
  private readonly abortControllers = new Map<string, AbortController>();
  /** The approved repositories, by job id. */
  private readonly approvedDownloads = new Map<string, string[]>();
  private readonly approvalEvents = new EventEmitter();
  private readonly lanes = { data: Promise.resolve(), study: Promise.resolve(), weights: Promise.resolve() };

  constructor(workerEntry: string, onChange: () => void) {
    this.workerEntry = workerEntry;
    this.onChange = onChange;
  }

  /** Queues a job, and returns its id without waiting for it. */
  add(request: JobRequest, work: (context: JobContext) => Promise<JobResult>): string {
    const id = randomUUID();
    const job: Job = {
      ...request,
      id,
      state: 'queued',
      fraction: 0,
      activity: '',
      stages: [],
      points: [],
      pendingDownload: null,
      summary: '',
      warnings: [],
      error: '',
    };
    const abortController = new AbortController();
    this.jobs.push(job);
    this.abortControllers.set(id, abortController);
    this.lanes[job.queueName] = this.lanes[job.queueName].then(() => this.run(job, work, abortController.signal));
    this.onChange();
    return id;
  }

  cancel(id: string): void {
    this.abortControllers.get(id)?.abort();
    for (const job of this.jobs)
      if (job.id === id && job.state === 'queued') this.updateJob(job, { state: 'cancelled' });
  }

  approveDownloads(id: string, repositories: string[]): void {
    this.approvedDownloads.getOrInsert(id, []).push(...repositories);
    this.approvalEvents.emit(id);
  }

  async clear(): Promise<void> {
    for (const { id } of this.jobs) this.cancel(id);
    await Promise.all(Object.values(this.lanes));
    this.jobs = [];
    this.abortControllers.clear();
    this.approvedDownloads.clear();
  }

  startWorkers(
    device: DeviceChoice,
    signal = new AbortController().signal,
    precision?: EngineChoice['precision'],
  ): WorkerPool {
    return new WorkerPool(
      this.workerEntry,
      (workload) => resolveEngineEnvironments(this.workerEntry, { device, precision }, workload),
      signal,
      this.pause,
    );
  }

  /** Runs `work` with a temporary worker pool, for work that is not shown as a job, such as a preview. */
  async runWithWorkers<Result>(
    device: DeviceChoice,
    signal: AbortSignal | undefined,
    work: (workers: WorkerPool) => Promise<Result>,
    precision?: EngineChoice['precision'],
  ): Promise<Result> {
    const workers = this.startWorkers(device, signal, precision);
    try {
      return await work(workers);
    } finally {
      await workers.close();
    }
  }

  private updateJob(job: Job, changes: Partial<Job>): void {
    Object.assign(job, changes);
    this.onChange();
  }

  private async waitForApproval(job: Job, download: DownloadRequest, signal: AbortSignal): Promise<void> {
    try {
      while (!this.approvedDownloads.get(job.id)?.includes(download.repository)) {
        this.updateJob(job, { pendingDownload: download });
        await once(this.approvalEvents, job.id, { signal });
      }
    } finally {
      this.updateJob(job, { pendingDownload: null });
    }
  }

  private async run(job: Job, work: (context: JobContext) => Promise<JobResult>, signal: AbortSignal): Promise<void> {
    if (job.state === 'cancelled') return;
    this.updateJob(job, { state: 'running' });
    // Only the title's first word is logged, because the rest may name a participant's file.
    const logPrefix = `job ${job.id.slice(0, 8)} (${job.title.split(' ')[0]})`;
    logMessage(`${logPrefix} started`);
    const update = (progress: Partial<JobProgress>): void => this.updateJob(job, progress);
    let curves: CurvePoint[][] = [];
    const plot = (curve: CurvePoint[]): void => {
      if (!curves.includes(curve)) curves = [...curves.slice(1 - MAX_PLOTTED_GROUP_COUNT), curve];
      this.updateJob(job, { points: curves.flat() });
    };
    try {
      const result = await this.runWithWorkers(
        job.device ?? 'auto',
        signal,
        (workers) =>
          work({
            workers,
            signal,
            update,
            plot,
            confirmDownload: (download) => this.waitForApproval(job, download, signal),
          }),
        job.precision,
      );
      this.updateJob(job, { ...result, state: 'done', fraction: 1, points: [] });
      logMessage(`${logPrefix} done`);
    } catch (error) {
      if (signal.aborted) logMessage(`${logPrefix} cancelled`);
      else logFailure(logPrefix, error);
      this.updateJob(
        job,
        signal.aborted
          ? { state: 'cancelled', points: [] }
          : {
              state: 'failed',
              error: describeError(error),
              consequence: error instanceof ConfirmationRequiredError ? error.consequence : undefined,
              points: [],
            },
      );
    }
  }
}
