import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isQueuedOrRunning, JobQueue, type JobContext, type JobRequest, type JobResult } from '../jobs/queue.ts';
import { WarmWorkerPool } from '../jobs/warm-pool.ts';
import { watchExternalChanges } from '../project/external-changes.ts';
import type { OpenMode, Project } from '../project/project.ts';
import { openValidatedProject } from './maintenance/open.ts';
import { UserError } from '../utils/errors.ts';
import { describeQueuedStudy } from '../../shared/format.ts';

const UPDATE_THROTTLE_MS = 80;

export interface DirectoryWatcher {
  directory: string;
  stop: AbortController;
}

/** The state of one window or command: at most one open project, and its jobs. */
export class Session {
  readonly workerEntry: string;
  readonly queue: JobQueue;
  readonly warmWorkerPool = new WarmWorkerPool((device) => this.queue.startWorkers(device));
  project: Project | null = null;
  /** Incremented whenever the project changes. */
  revision = 0;
  directoryWatcher: DirectoryWatcher | null = null;
  /** The id of the job that needs exclusive access to the project. */
  private exclusiveJobId: string | null = null;
  private changeCount = 0;
  private readonly events = new EventEmitter();

  constructor(workerEntry: string) {
    this.workerEntry = workerEntry;
    this.queue = new JobQueue(workerEntry, () => this.emitChange());
  }

  get openProject(): Project {
    if (!this.project) throw new UserError('No project is open.');
    return this.project;
  }

  /** If opening `path` fails, the current project stays open. */
  async open(path: string, mode: OpenMode): Promise<void> {
    if (this.project?.path === path && !this.project.readOnlyReason) return;
    const project = openValidatedProject(path, mode);
    await this.close();
    this.project = project;
    project.onChange = () => this.incrementRevision();
    if (project.readOnlyReason) watchExternalChanges(project, () => this.incrementRevision());
    this.incrementRevision();
  }

  async close(): Promise<void> {
    this.watch(null);
    await Promise.all([this.queue.clear(), this.warmWorkerPool.close()]);
    this.project?.close();
    this.project = null;
    this.incrementRevision();
  }

  watch(watcher: DirectoryWatcher | null): void {
    this.directoryWatcher?.stop.abort();
    this.directoryWatcher = watcher;
    if (this.project) this.incrementRevision();
  }

  /** Queues work that changes the project, and returns the job's id. */
  startChange(request: JobRequest, work: (project: Project, job: JobContext) => Promise<JobResult>): string {
    const project = this.openProject;
    project.assertWritable();
    if (
      request.queueName !== 'data' &&
      this.queue.jobs.some((job) => job.id === this.exclusiveJobId && isQueuedOrRunning(job))
    )
      throw new UserError('The project’s file is being copied or compacted. Wait for that, or cancel it.');
    if (request.study !== undefined) this.assertStudyNotQueued(request.study);
    return this.queue.add(request, (job) => work(project, job));
  }

  /** Queues a job on the whole project file. Imports are queued after it, and no study can start until it ends. */
  startExclusiveJob(title: string, work: (project: Project, job: JobContext) => Promise<JobResult>): string {
    const project = this.openProject;
    if (this.queue.jobs.some(isQueuedOrRunning)) throw new UserError('A job is running. Wait for it, or cancel it.');
    return (this.exclusiveJobId = this.queue.add({ title, queueName: 'data' }, (job) => work(project, job)));
  }

  /** Throws if a job is active, because it may read the data that the caller is about to change. */
  assertIdle(action = 'removed'): void {
    if (this.queue.jobs.some(isQueuedOrRunning))
      throw new UserError(`Nothing can be ${action} while a job is running. Wait for it, or cancel it.`);
  }

  remove(removeRows: (project: Project) => void): void {
    this.assertIdle();
    const project = this.openProject;
    project.write(() => removeRows(project));
  }

  /** Yields immediately, and again after each burst of changes. */
  async *streamUpdates(signal?: AbortSignal): AsyncGenerator<void> {
    for (;;) {
      const lastChangeCount = this.changeCount;
      yield;
      if (this.changeCount === lastChangeCount) await once(this.events, 'change', { signal });
      if (this.queue.jobs.some(isQueuedOrRunning)) await sleep(UPDATE_THROTTLE_MS);
    }
  }

  /** Notifies subscribers of a change to the project, or to other state that the window shows, such as weights. */
  incrementRevision(): void {
    this.revision++;
    this.emitChange();
  }

  /** Throws if a study called `name` is queued, because the second would replace the first one's results. */
  private assertStudyNotQueued(name: string): void {
    if (this.queue.jobs.some((job) => isQueuedOrRunning(job) && job.study?.toLowerCase() === name.toLowerCase()))
      throw new UserError(describeQueuedStudy(name));
  }

  private emitChange(): void {
    this.changeCount++;
    this.events.emit('change');
  }
}
