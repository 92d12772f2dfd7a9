// Caches the results of expensive queries until the project's data change.
import { LRUCache } from 'lru-cache';
import { randomUUID } from 'node:crypto';
import type { Project } from './project.ts';

const caches = new WeakMap<Project, { version: string; values: Map<string, unknown> }>();

/** SQLite counts the changes of this connection and of others, so no write has to invalidate the cache explicitly. */
const readChangeCounters = (project: Project): string =>
  project.queryValue("SELECT total_changes() || ' ' || data_version FROM pragma_data_version") as string;

/** Returns the cached value for `key`, or computes it. Callers share the value, and must not mutate it. */
export function getCached<Value>(project: Project, key: unknown[], compute: () => Value): Value {
  // A transaction may still be rolled back, so its results are not cached.
  if (project.database.inTransaction) return compute();
  const version = readChangeCounters(project);
  const cacheKey = JSON.stringify(key);
  const cache = caches.get(project);
  const values = cache?.version === version ? cache.values : new Map<string, unknown>();
  caches.set(project, { version, values });
  return values.getOrInsertComputed(cacheKey, () => compute()) as Value;
}

export const getCachedRows = <Row>(project: Project, sql: string): Row[] =>
  getCached(project, [sql], () => project.queryRows<Row>(sql));

/** Returns a token that changes when the data change, but not when results are saved. */
export const getDataVersion = (project: Project): string => getCached(project, ['mark'], randomUUID);

const MAX_BOUNDED_ENTRY_COUNT = 3;

/** Like `getCached`, for queries that are repeated for one image after another. Keeps only the most recently used values of each `kind`. */
export function getCachedBounded<Value>(project: Project, kind: string, key: unknown, compute: () => Value): Value {
  // The values are wrapped, because LRUCache does not accept null.
  const entries = getCached(
    project,
    [kind],
    () => new LRUCache<string, { value: Value }>({ max: MAX_BOUNDED_ENTRY_COUNT }),
  );
  const cacheKey = JSON.stringify(key);
  const entry = entries.get(cacheKey) ?? { value: compute() };
  entries.set(cacheKey, entry);
  return entry.value;
}

/** Runs `write` without invalidating the cache. Use it for results, settings and notes, on which no cached value depends. */
export function writeWithoutInvalidation(project: Project, write: () => unknown): void {
  const cache = caches.get(project);
  const [localChangeCount, externalVersion] = readChangeCounters(project).split(' ');
  write();
  if (cache?.version === `${localChangeCount} ${externalVersion}`)
    cache.version = `${readChangeCounters(project).split(' ')[0]} ${externalVersion}`;
}
