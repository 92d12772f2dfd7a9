// Describes a function that runs in a worker process, without loading it.
import type { ProgressCallback } from './progress.ts';

export interface WorkerTask {
  /** Identifies the task to the worker. A step's name is saved in projects. */
  name: string;
  /** Whether the task loads TensorFlow. */
  engine: boolean;
  /** The inputs that may be too large for memory, which the task receives as file paths. */
  lazyInputs?: string[];
  /** Imports the task's function. The file at `checkpoint` persists if the task is stopped and restarted. */
  load(): Promise<{
    default: (parameters: never, inputs: never, onProgress: ProgressCallback, checkpoint: string) => unknown;
  }>;
}

type TaskFunction<Definition extends Pick<WorkerTask, 'load'>> = Awaited<ReturnType<Definition['load']>>['default'];
export type TaskParameters<Definition extends Pick<WorkerTask, 'load'>> = Parameters<TaskFunction<Definition>>[0];
export type TaskInputs<Definition extends Pick<WorkerTask, 'load'>> = Parameters<TaskFunction<Definition>>[1];
export type TaskOutput<Definition extends Pick<WorkerTask, 'load'>> = Awaited<ReturnType<TaskFunction<Definition>>>;

/** Preserves the types of the loaded function. worker/registry.ts must list the result. */
export function defineWorkerTask<Definition extends WorkerTask>(definition: Definition): Definition {
  return definition;
}
