import { readFile } from 'node:fs/promises';
import pixels from '../../src/main/steps/images/pixels.ts';
import { writeGroups } from './groups.ts';

export interface ImageLoader {
  /** The decoding time per image. */
  decodingSeconds: number;
  load: (row: number) => Promise<Uint8Array>;
}

/** Decodes the files once, as a study does. */
export async function decodeIntoCache(paths: string[], inputSize: number): Promise<ImageLoader> {
  const startedAt = performance.now();
  const load = await writeGroups(paths, async (group) =>
    pixels({ side: inputSize }, { files: await Promise.all(group.map((path) => readFile(path))) }),
  );
  return { decodingSeconds: (performance.now() - startedAt) / 1000 / paths.length, load };
}
