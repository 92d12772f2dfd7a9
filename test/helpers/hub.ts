// A local server with the parts of Hugging Face's protocol that a download uses.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { saveModel } from '../../src/main/networks/weights/save.ts';
import type { TestWorkspace } from './workspace.ts';
import { createSeededModel } from './models.ts';

export const REVISION = 'c0ffee'.padEnd(40, '0');

export async function startServer(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, [Symbol.dispose]: () => void server.close() };
}

/** Honours a Range header. */
export function sendBytes({ headers }: IncomingMessage, response: ServerResponse, bytes: Buffer) {
  const start = Number(/^bytes=(\d+)-$/.exec(headers.range ?? '')?.[1] ?? 0);
  if (start >= bytes.length) return response.writeHead(416).end();
  return response
    .writeHead(start > 0 ? 206 : 200, { 'content-length': bytes.length - start })
    .end(bytes.subarray(start));
}

function createTreeEntry([path, bytes]: [string, Buffer]) {
  const oid = hash('sha1', Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]));
  const lfs = path.endsWith('.json') ? undefined : { oid: hash('sha256', bytes) };
  return { type: 'file', path, size: bytes.length, oid, lfs };
}

/**
 * Starts a hub and points `workspace` at it. A repository that is not in `repositories` has the demo network's weights,
 * unless its name contains "absent". Every file is behind a relative redirect. `intercept` returns a truthy value if it
 * has responded.
 */
export async function startHub(workspace: TestWorkspace) {
  await saveModel(workspace.path('served'), { ...createSeededModel('demo-net'), classNames: [] });
  const hub = {
    file: readFileSync(workspace.path('served')),
    repositories: {} as Record<string, Record<string, Buffer>>,
    requests: [] as string[],
    intercept: undefined as undefined | ((request: IncomingMessage, response: ServerResponse) => unknown),
  };
  const server = await startServer((request, response) => {
    const [path] = request.url.split('?');
    hub.requests.push(`${request.method} ${path}`);
    if (hub.intercept?.(request, response)) return;
    const [, repository, action, revision, fileName] =
      /^(?:\/api\/models)?\/([^/]+\/[^/]+)\/(\w+)\/(\w+)\/?(.*)$/.exec(path) ?? [];
    const files = hub.repositories[repository] ?? { 'model.safetensors': hub.file };
    if (path.includes('absent') || revision !== (action === 'revision' ? 'main' : REVISION))
      response.writeHead(404).end();
    else if (action === 'revision') response.end(JSON.stringify({ id: repository, sha: REVISION }));
    else if (action === 'tree') response.end(JSON.stringify(Object.entries(files).map(createTreeEntry)));
    else if (action === 'resolve') response.writeHead(307, { location: path.replace('/resolve/', '/stored/') }).end();
    else sendBytes(request, response, files[fileName]);
  });
  Object.assign(workspace.env, { HF_ENDPOINT: server.url, NO_PROXY: '127.0.0.1', HF_TOKEN: '', HF_HUB_OFFLINE: '' });
  return Object.assign(hub, server);
}
