// The messages between the core and a worker.
import type { ProgressCallback } from '../utils/progress.ts';
import type { WorkerErrorCode } from './worker-errors.ts';

/** A request to run a task. `inputs`, `output` and `checkpoint` are paths of files with serialized values. */
export interface WorkerRequest {
  task: string;
  parameters: unknown;
  inputs: Record<string, string | string[]>;
  output: string;
  checkpoint: string;
}

/** The device and the engine build that ran a task. */
export interface ExecutionInfo {
  device: string;
  engine: string;
}

export type WorkerMessage =
  | { type: 'loaded' }
  | ({ type: 'progress' } & Parameters<ProgressCallback>[0])
  | ({ type: 'done' } & ExecutionInfo)
  | { type: 'failed'; message: string; code: WorkerErrorCode };
