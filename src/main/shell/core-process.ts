import { fork, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/message-port';
import type { Api } from '../api/router.ts';
import type { IpcMessage } from '../../shared/ipc.ts';
import { logMessage, logFailure } from '../utils/log.ts';

export interface CoreChannel {
  send(data: string): void;
  close(): void;
}

/** Manages the core process, which runs on plain Node: inside Electron, SQLite would block the app and sharp would leak memory. */
export class CoreProcess {
  /** The shell's own API client, with which it serves images and monitors jobs. */
  readonly api: Api;
  private readonly child: ChildProcess;
  private readonly listeners = new Map<number, (data: string) => void>();
  private nextChannelId = 0;

  constructor(nodePath: string, entryDirectory: string, onExit: () => void) {
    this.child = fork(join(entryDirectory, 'core.js'), {
      execPath: nodePath,
      execArgv: [],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    // Inherited streams would open a console on Windows.
    this.child.stderr?.pipe(process.stderr);
    this.child.on('message', ({ channel, data }: IpcMessage) => this.listeners.get(channel)?.(data ?? ''));
    this.child.on('exit', (code, signal) => logMessage(`core ended: ${signal ?? `exit code ${code}`}`));
    this.child.on('error', (error) => logFailure('Starting the core', error));
    const port = new EventTarget();
    const shellChannel = this.open((data) => port.dispatchEvent(new MessageEvent('message', { data })));
    this.api = createORPCClient(
      new RPCLink({ port: Object.assign(port, { postMessage: (data: string) => shellChannel.send(data) }) }),
    );
    for (const eventName of ['exit', 'error']) {
      this.child.once(eventName, () => {
        port.dispatchEvent(new Event('close'));
        onExit();
      });
    }
  }

  open(listener: (data: string) => void): CoreChannel {
    const channel = this.nextChannelId++;
    // A failed send means that the core has exited, which `onExit` reports.
    const send = (data: string | null): void =>
      void this.child.send({ channel, data } satisfies IpcMessage, () => undefined);
    this.listeners.set(channel, listener);
    return {
      send,
      close: () => {
        this.listeners.delete(channel);
        send(null);
      },
    };
  }
}
