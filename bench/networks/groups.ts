// Stores images as a study does: in groups of decoded pixels on disk, which every epoch reads again.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chunk, range } from 'es-toolkit';
import { IMAGES_PER_STEP, loadFromGroups } from '../../src/main/steps/images/groups.ts';
import type { GroupPixels } from '../../src/main/steps/images/group-pixels.ts';
import { writeSerializedFile } from '../../src/main/io/serialization.ts';

type Loader = (row: number) => Promise<Uint8Array>;

/** The files are removed when the process exits. Rows past the last image wrap around. */
export async function writeGroups<Item>(
  items: Item[],
  getPixels: (group: Item[]) => Promise<GroupPixels>,
): Promise<Loader> {
  const directory = mkdtempSync(join(tmpdir(), 'likeness-bench-'));
  process.on('exit', () => rmSync(directory, { recursive: true }));
  const groups: { path: string }[] = [];
  for (const group of chunk(items, IMAGES_PER_STEP)) {
    const path = join(directory, String(groups.length));
    await writeSerializedFile(path, await getPixels(group));
    groups.push({ path });
  }
  return (row) => loadFromGroups(groups, row % items.length, 'STD', []);
}

export function writeSeededGroups(images: Uint8Array[], imageCount: number): Promise<Loader> {
  return writeGroups(range(imageCount), (rows) =>
    Promise.resolve({ STD: rows.map((row) => images[row % images.length]) }),
  );
}
