// The outputs of finished steps, with their provenance.
import { createReadStream } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { UserError } from '../../utils/errors.ts';
import { writeFileAtomic } from '../../utils/files.ts';
import { deserialize } from '../../io/serialization.ts';
import { CHUNK_BYTES, loadBlob, saveBlob } from './blobs.ts';
import { writeWithoutInvalidation } from '../query-cache.ts';
import type { Project } from '../project.ts';

export interface StepProvenance {
  key: string;
  task: string;
  version: number;
  device: string;
  engine: string;
  finishedAt: string;
}

export function loadFinishedStepKeys(project: Project): Set<string> {
  return new Set(project.queryRows<{ key: string }>('SELECT key FROM steps').map(({ key }) => key));
}

/** Stores the contents of `outputFile` in chunks. The step counts as finished only after the last write. */
export async function saveStep(
  project: Project,
  step: Omit<StepProvenance, 'finishedAt'> & { parameters: unknown; inputs: unknown },
  outputFile: string,
): Promise<void> {
  const { key, task, version, parameters, inputs, device, engine } = step;
  const insertChunk = project.database.prepare('INSERT INTO step_chunks VALUES (?, ?, ?)');
  const highWaterMark = Math.min(CHUNK_BYTES, (await stat(outputFile)).size);
  const write = (change: () => unknown): void => writeWithoutInvalidation(project, () => project.write(change));
  let firstChunk: Buffer | undefined;
  let position = 0;
  for await (const chunk of createReadStream(outputFile, { highWaterMark }) as AsyncIterable<Buffer>) {
    if (!firstChunk) firstChunk = chunk;
    else
      write(() => {
        // An interrupted save may have left chunks under this key.
        if (position === 0) project.database.prepare('DELETE FROM step_chunks WHERE key = ?').run(key);
        insertChunk.run(key, ++position, saveBlob(project, chunk));
      });
  }
  const columnValues = [
    key,
    task,
    version,
    JSON.stringify(parameters),
    JSON.stringify(inputs),
    device,
    engine,
    new Date().toISOString(),
  ];
  write(() =>
    project.database
      .prepare('INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)')
      .run(...columnValues, saveBlob(project, firstChunk ?? Buffer.alloc(0))),
  );
}

function* loadChunks(project: Project, key: string): Generator<Buffer> {
  const firstDigest = project.queryValue('SELECT digest FROM steps WHERE key = ?', key) as string | undefined;
  if (!firstDigest) throw new UserError('That result has not been computed yet. Run the study first.');
  yield loadBlob(project, firstDigest);
  for (const { digest } of project.queryRows<{ digest: string }>(
    'SELECT digest FROM step_chunks WHERE key = ? ORDER BY position',
    key,
  ))
    yield loadBlob(project, digest);
}

export function loadStepValue(project: Project, key: string): unknown {
  const chunks = [...loadChunks(project, key)];
  return deserialize(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks));
}

export function copyStepOutput(project: Project, key: string, path: string): Promise<void> {
  return writeFileAtomic(path, (temporaryPath) => writeFile(temporaryPath, loadChunks(project, key), { flush: true }));
}

export function loadStepProvenance(project: Project, keys: string[]): StepProvenance[] {
  return project.queryRows(
    `SELECT key, task, version, device, engine, finished_at AS finishedAt FROM steps
     WHERE key IN (SELECT value FROM json_each(?)) ORDER BY finished_at`,
    JSON.stringify(keys),
  );
}

/** Deletes every step except `keys` and their transitive inputs. Returns the number of deleted steps. */
export function deleteUnreachableSteps(project: Project, keys: string[]): number {
  return project.database
    .prepare(
      `WITH RECURSIVE used (key) AS (
         SELECT value FROM json_each(?)
         UNION SELECT input.atom FROM used JOIN steps USING (key), json_tree(steps.inputs) AS input WHERE input.type = 'text')
       DELETE FROM steps WHERE key NOT IN used`,
    )
    .run(JSON.stringify(keys)).changes;
}

/** Deletes the chunks of deleted steps and of interrupted saves. It must not run while a step is being saved. */
export function deleteOrphanedChunks(project: Project): void {
  project.database.exec('DELETE FROM step_chunks WHERE key NOT IN (SELECT key FROM steps)');
}
