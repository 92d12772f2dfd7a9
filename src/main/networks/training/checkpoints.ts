// Periodically saves a run's complete state, so that it can resume mid-epoch. The field names are part of the file
// format.
import { deleteStaleTemporaryFiles } from '../../utils/files.ts';
import { openSerializedFile, readFloat32Array, writeSerializedFile } from '../../io/serialization.ts';
import type { TrainingCurves } from './settings.ts';

export type NamedArrays = Record<string, Float32Array>;

export interface TrainingPosition {
  /** The current epoch, counted from 1. `batches` is the number of its batches that are complete. */
  epoch: number;
  batches: number;
  lossTotal: number;
  /** The loss of the run's first batch. */
  initialLoss?: number;
  /** The number of optimiser steps over all epochs. */
  steps: number;
  curves: TrainingCurves;
}

/** @saved training checkpoint */
export interface TrainingSnapshot {
  position: TrainingPosition;
  /** The trainer's parameters and optimiser state. */
  state: NamedArrays;
  best: NamedArrays;
}

const MIN_INTERVAL_MS = 3000;
const MAX_INTERVAL_MS = 5 * 60_000;
/** Saving takes at most a thirtieth of the time. */
const TRAINING_TO_SAVING_RATIO = 30;

export class CheckpointManager {
  private readonly path: string;
  private readonly startedAt = performance.now();
  private dueAt = this.startedAt + MIN_INTERVAL_MS;

  constructor(path: string) {
    this.path = path;
  }

  /** Returns null if the checkpoint is missing or corrupt. `state` reads each array on demand. */
  load(): (Omit<TrainingSnapshot, 'state'> & { state: (name: string) => Float32Array | undefined }) | null {
    const file = { path: this.path };
    try {
      const { position, state, best } = openSerializedFile<TrainingSnapshot>(file);
      return {
        position,
        state: (name) => (name in state ? readFloat32Array(file, state[name]) : undefined),
        best: Object.fromEntries(
          Object.entries(best).map(([name, byteRange]) => [name, readFloat32Array(file, byteRange)]),
        ),
      };
    } catch {
      return null;
    }
  }

  /** `byteCount` is the snapshot's approximate size. */
  isDue(byteCount: number): boolean {
    const now = performance.now();
    // The ratio also applies to the first save, whose duration is estimated at 1 GB/s.
    return now >= this.dueAt && now - this.startedAt >= (TRAINING_TO_SAVING_RATIO * byteCount) / 1e6;
  }

  async save(createSnapshot: () => Promise<TrainingSnapshot>): Promise<void> {
    const saveStartedAt = performance.now();
    await deleteStaleTemporaryFiles(this.path);
    await writeSerializedFile(this.path, await createSnapshot());
    const now = performance.now();
    const intervalMs = Math.min(MAX_INTERVAL_MS, Math.max(MIN_INTERVAL_MS, (now - this.startedAt) / 2));
    this.dueAt = now + Math.max(intervalMs, TRAINING_TO_SAVING_RATIO * (now - saveStartedAt));
  }
}
