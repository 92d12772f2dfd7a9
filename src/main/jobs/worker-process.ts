import { fork, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { createEngineCrashError } from '../engine/load-failure.ts';
import { UserError } from '../utils/errors.ts';
import { getAppDirectory } from '../utils/app-directories.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { createWorkerError } from './worker-errors.ts';
import type { WorkerRequest, ExecutionInfo, WorkerMessage } from './worker-messages.ts';

/** The worker process exited during a request, as opposed to reporting a failure. */
export class WorkerCrash extends UserError {
  mayBeOutOfMemory = false;
}

/** Manages one worker process from start to exit. It handles one request at a time. */
export class WorkerProcess {
  readonly exited: Promise<UserError>;
  isAlive = true;
  private readonly child: ChildProcess;
  private stderrTail = '';

  constructor(entry: string, environment: NodeJS.ProcessEnv) {
    // The arguments only identify the worker in a process list.
    this.child = fork(entry, environment.LIKENESS_ENGINE ? ['engine', environment.LIKENESS_ENGINE] : [], {
      env: { NODE_COMPILE_CACHE: join(getAppDirectory('cache'), 'code'), ...process.env, ...environment },
      // Workers run for seconds, which is too short for V8 to grow its young generation by itself.
      execArgv: ['--min-semi-space-size=16', '--disable-warning=ExperimentalWarning'],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.child.stderr?.on(
      'data',
      (chunk: Buffer) => (this.stderrTail = (this.stderrTail + chunk.toString()).slice(-2000)),
    );
    // The engine's first message reports that it has loaded, or why it failed to.
    let isLoading = environment.LIKENESS_ENGINE === 'cpu';
    this.child.once('message', () => (isLoading = false));
    this.exited = new Promise((resolve) => {
      const handleExit = (description: string): void => {
        this.isAlive = false;
        const crash = new WorkerCrash(`A worker process ${description}. Everything that was finished is kept.`);
        resolve(Object.assign(crash, { mayBeOutOfMemory: /memory|alloc/i.test(description) }));
      };
      this.child.on('error', (error) => handleExit(`failed (${error.message})`));
      this.child.on('close', (code, signal) => {
        const cause =
          /^.*(error|fatal|memory|bad_alloc).*$/im.exec(this.stderrTail)?.[0].trim() ?? signal ?? `exit code ${code}`;
        if (isLoading && signal !== 'SIGKILL' && signal !== 'SIGTERM') resolve(createEngineCrashError(cause));
        handleExit(signal === 'SIGKILL' ? 'was killed, perhaps because memory ran out' : `crashed (${cause})`);
      });
    });
  }

  async run(request: WorkerRequest, onProgress: ProgressCallback): Promise<ExecutionInfo> {
    const { promise, resolve, reject } = Promise.withResolvers<ExecutionInfo>();
    const handleMessage = (message: WorkerMessage): void => {
      if (message.type === 'progress') onProgress(message);
      else if (message.type === 'done') resolve(message);
      else if (message.type === 'failed') reject(createWorkerError(message.code, message.message));
    };
    this.child.on('message', handleMessage);
    void this.exited.then(reject);
    this.child.send(request);
    return promise.finally(() => this.child.off('message', handleMessage));
  }

  /** Uses SIGKILL, because a worker has no state to save and may be blocked in a native call. */
  kill(): void {
    this.child.kill('SIGKILL');
  }
}
