// Compiles modules, and caches the executables in memory and on disk.
import { hash } from 'node:crypto';
import { readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { getCacheDirectory } from '../../utils/cache-directory.ts';
import { logFailure } from '../../utils/log.ts';
import { compilationChannel, type CompilationEvent } from '../compilation-events.ts';
import { client } from './client.ts';
import type { Pointer } from './pjrt.ts';
import { getPluginPath } from './plugin.ts';

const MAX_LOADED_COUNT = 128;
const CHECKSUM_LENGTH = 32;

/** Everything besides the module that an executable depends on. */
const compilerIdentity = JSON.stringify([
  getPluginPath(),
  statSync(getPluginPath()).size,
  client.platformVersion,
  client.platformName === 'cpu' ? cpus()[0].model : client.deviceKind,
  process.env.XLA_FLAGS,
]);

/** By key, from the least recently used. */
const loadedExecutables = new Map<string, Pointer>();

function computeChecksum(bytes: Uint8Array): Buffer {
  return hash('sha256', bytes, 'buffer');
}

/** Returns null if the file is missing or corrupt, or if the plugin rejects it. */
function loadFromDisk(path: string): Pointer | null {
  try {
    const file = readFileSync(path);
    const bytes = file.subarray(CHECKSUM_LENGTH);
    if (!computeChecksum(bytes).equals(file.subarray(0, CHECKSUM_LENGTH))) return null;
    utimesSync(path, new Date(), new Date());
    return client.deserialize(bytes);
  } catch {
    return null;
  }
}

/** A failure costs only another compilation later, so it is logged and not thrown. */
function saveToDisk(path: string, executable: Pointer): void {
  const temporaryPath = `${path}.${process.pid}.partial`;
  try {
    const bytes = client.serialize(executable);
    writeFileSync(temporaryPath, Buffer.concat([computeChecksum(bytes), bytes]));
    renameSync(temporaryPath, path);
  } catch (error) {
    logFailure('Caching an executable', error);
    rmSync(temporaryPath, { force: true });
  }
}

function loadOrCompile(key: string, moduleText: string): Pointer {
  const path = join(getCacheDirectory(), `${key}.executable`);
  const startedAt = performance.now();
  const publish = (state: CompilationEvent['state']): void =>
    compilationChannel.publish({ state, elapsedMs: performance.now() - startedAt } satisfies CompilationEvent);
  const cached = loadFromDisk(path);
  if (cached !== null) {
    publish('loaded');
    return cached;
  }
  publish('started');
  const executable = client.compile(moduleText);
  saveToDisk(path, executable);
  publish('compiled');
  return executable;
}

export function computeModuleKey(moduleText: string): string {
  return hash('sha256', compilerIdentity + moduleText);
}

/** The result is valid until the next call, which may unload it. `key` is from `computeModuleKey`. */
export function getExecutable(key: string, moduleText: string): Pointer {
  const executable = loadedExecutables.get(key) ?? loadOrCompile(key, moduleText);
  loadedExecutables.delete(key);
  loadedExecutables.set(key, executable);
  if (loadedExecutables.size > MAX_LOADED_COUNT) {
    const [[oldestKey, oldest]] = loadedExecutables;
    loadedExecutables.delete(oldestKey);
    client.destroyExecutable(oldest);
  }
  return executable;
}
