import { EventEmitter, once } from 'node:events';

/** Suspends all workers while another activity, such as a task session, needs the computer. */
export class PauseController {
  private holderCount = 0;
  private readonly events = new EventEmitter().setMaxListeners(0);

  get isPaused(): boolean {
    return this.holderCount > 0;
  }

  /** Keeps the pause active until `signal` is aborted. */
  pauseUntil(signal: AbortSignal): void {
    if (signal.aborted) return;
    signal.addEventListener('abort', () => --this.holderCount === 0 && this.events.emit('end'));
    if (this.holderCount++ === 0) this.events.emit('start');
  }

  /** Returns a function that removes `listener`. */
  addStartListener(listener: () => void): () => void {
    this.events.on('start', listener);
    return () => this.events.off('start', listener);
  }

  async waitUntilResumed(signal: AbortSignal): Promise<void> {
    while (this.isPaused) await once(this.events, 'end', { signal });
  }
}
