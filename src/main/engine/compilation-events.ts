import { channel } from 'node:diagnostics_channel';

/** `loaded` means that the executable came from the cache on disk, and is not preceded by `started`. */
export interface CompilationEvent {
  state: 'started' | 'compiled' | 'loaded';
  elapsedMs: number;
}

/** Compiling blocks the worker for seconds, so the engine announces it here. */
export const compilationChannel = channel('likeness:compilation');
