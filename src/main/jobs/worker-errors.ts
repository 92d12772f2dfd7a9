// An error loses its class when it is sent between processes, so a worker sends a code with the message.
import { EngineLoadError } from '../engine/load-failure.ts';
import { OutOfMemoryError, UserError } from '../utils/errors.ts';

const ERROR_CLASSES = { 'out-of-memory': OutOfMemoryError, 'engine-load-failed': EngineLoadError, other: UserError };

export type WorkerErrorCode = keyof typeof ERROR_CLASSES;

export function getWorkerErrorCode(error: unknown): WorkerErrorCode {
  if (error instanceof OutOfMemoryError) return 'out-of-memory';
  return error instanceof EngineLoadError ? 'engine-load-failed' : 'other';
}

export function createWorkerError(code: WorkerErrorCode, message: string): UserError {
  return new ERROR_CLASSES[code](message);
}
