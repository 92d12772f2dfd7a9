// The trace that is being recorded, if any.
import type { Node } from './graph.ts';

/** A tensor that an optimiser updates. `node` is in the device's layout. */
export interface VariableState {
  node: Node;
}

/** For each variable that the trace has used: its placeholder, and its latest value. */
export type Trace = Map<VariableState, { placeholder: Node; value: Node }>;

let activeTrace: Trace | null = null;

export function getActiveTrace(): Trace | null {
  return activeTrace;
}

export function isTracing(): boolean {
  return activeTrace !== null;
}

export function recordTrace<Result>(trace: Trace, compute: () => Result): Result {
  activeTrace = trace;
  try {
    return compute();
  } finally {
    activeTrace = null;
  }
}
