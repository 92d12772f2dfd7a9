// Tests the installer of CUDA support with small wheels from a local package index.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename } from 'node:path';
import { zipSync } from 'fflate';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { downloadWheels, installWheels } from '../../../src/main/engine/xla/install.ts';
import { TestWorkspace } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
const archives = {
  'demo_plugin-1-py3-none-any.whl': zipSync({ 'plugins/plugin.so': Buffer.from('plugin') }),
  'demo_tools-2-py3-none-any.whl': zipSync({ 'tools/bin/assembler': Buffer.from('assembler') }),
};
const wheels = Object.entries(archives).map(([fileName, bytes]) => ({
  fileName,
  sha256: hash('sha256', bytes),
  byteCount: bytes.length,
}));
const requestedFiles: string[] = [];
const server = createServer(({ url }, response) => {
  const files = wheels.map(({ fileName }) => ({ filename: fileName, url: `../../files/${fileName}` }));
  if (/^\/simple\/demo-(plugin|tools)\/$/.test(url)) return response.end(JSON.stringify({ files }));
  requestedFiles.push(basename(url));
  response.end(archives[basename(url)]);
});
const ignoreProgress = () => undefined;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('PIP_INDEX_URL', `http://127.0.0.1:${server.address().port}/simple/`);
});
afterAll(() => {
  server.close();
  workspace.remove();
});

test('a wrong checksum installs nothing, and the next attempt downloads only what is missing', async () => {
  const directory = workspace.path('online', 'installed');
  const tampered = [wheels[0], { ...wheels[1], sha256: '0'.repeat(64) }];
  await expect(installWheels({ wheels: tampered, directory }, null, ignoreProgress)).rejects.toThrow(
    /demo_tools-2.*checksum/,
  );
  expect(existsSync(directory)).toBe(false);

  requestedFiles.length = 0;
  const fractions: number[] = [];
  await installWheels({ wheels, directory }, null, ({ fraction }) => fractions.push(fraction));
  expect(requestedFiles).toEqual([wheels[1].fileName]);
  expect(fractions.at(-1)).toBe(1);
  expect(readFileSync(`${directory}/plugins/plugin.so`, 'utf8')).toBe('plugin');
  expect(statSync(`${directory}/tools/bin/assembler`).mode & 0o100).toBe(0o100);
  expect(readdirSync(workspace.path('online'))).toEqual(['installed']);
});

test('downloaded wheels install offline, and a missing or altered one is named', async () => {
  const sourceDirectory = workspace.path('stick');
  const install = () =>
    installWheels({ wheels, directory: workspace.path('offline'), sourceDirectory }, null, ignoreProgress);
  await expect(install()).rejects.toThrow(/demo_plugin-1-py3-none-any.whl is missing/);
  await downloadWheels({ wheels, directory: sourceDirectory }, null, ignoreProgress);
  requestedFiles.length = 0;
  await install();
  expect(requestedFiles).toEqual([]);
  workspace.write(`stick/${wheels[1].fileName}`, archives[wheels[0].fileName]);
  await expect(install()).rejects.toThrow(/demo_tools-2.*SHA-256/);
  expect(readFileSync(workspace.path('offline', 'tools', 'bin', 'assembler'), 'utf8')).toBe('assembler');
});
