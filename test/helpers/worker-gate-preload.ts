// Loaded into every Node process of a workspace that has a WorkerGate. It acts only in workers.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const directory = process.env.WORKER_GATE_DIRECTORY;
const POLL_INTERVAL_MS = 20;
/**
 * Each clock reading advances by this much, so that a checkpoint is due after a few batches on a machine of any speed.
 */
const CLOCK_STEP_MS = 300;

const readRule = () => JSON.parse(readFileSync(join(directory, 'rule.json'), 'utf8'));
const reportBlocked = () => writeFileSync(join(directory, `${process.pid}.blocked`), '');

/** Blocks indefinitely as soon as the checkpoint file exists. */
function blockAfterCheckpoint(checkpointPath: string): void {
  let timeMs = performance.now();
  performance.now = () => {
    if (!existsSync(checkpointPath)) return (timeMs += CLOCK_STEP_MS);
    reportBlocked();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  };
}

if (process.argv[1]?.endsWith('worker.js')) {
  const emit = process.emit.bind(process);
  process.emit = (event, ...args) => {
    const rule = event === 'message' ? readRule() : null;
    if (!rule || rule.task !== args[0].task) return emit(event, ...args);
    if (rule.afterCheckpoint) {
      blockAfterCheckpoint(args[0].checkpoint);
      return emit(event, ...args);
    }
    reportBlocked();
    const timer = setInterval(() => {
      if (readRule()?.task === rule.task) return;
      clearInterval(timer);
      emit(event, ...args);
    }, POLL_INTERVAL_MS);
    return true;
  };
}
