// The core process of the window: it runs the API in plain Node, and serves it to the shell over IPC.
import '../utils/disable-maglev.ts';
import { join } from 'node:path';
import { RPCHandler } from '@orpc/server/message-port';
import { startLog } from '../utils/log.ts';
import { router } from '../api/router.ts';
import { Session } from '../services/session.ts';
import type { IpcMessage } from '../../shared/ipc.ts';

startLog('core');
const session = new Session(join(import.meta.dirname, 'worker.js'));
const handler = new RPCHandler(router);
const ports = new Map<number, EventTarget>();

function getOrCreatePort(channel: number): EventTarget {
  const existingPort = ports.get(channel);
  if (existingPort) return existingPort;
  // A failed send means that the shell has exited, which the `disconnect` listener handles.
  const port = Object.assign(new EventTarget(), {
    postMessage: (data: string) => process.send?.({ channel, data } satisfies IpcMessage, () => undefined),
  });
  handler.upgrade(port, { context: { session } });
  ports.set(channel, port);
  return port;
}

function shutDown(): void {
  void session.close().finally(() => process.exit());
}

process.on('message', ({ channel, data }: IpcMessage) => {
  getOrCreatePort(channel).dispatchEvent(data === null ? new Event('close') : new MessageEvent('message', { data }));
  if (data === null) ports.delete(channel);
});
for (const eventName of ['disconnect', 'SIGINT', 'SIGTERM']) process.on(eventName, shutDown);
