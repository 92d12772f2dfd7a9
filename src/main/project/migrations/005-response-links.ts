// Part of the fifth format.
import type { Database } from 'better-sqlite3';
import { createImageMatcher } from '../../stimuli/image-names.ts';

/** Fills `response_links`. Earlier formats matched a table without a set to every set, so each of those links is stored. */
export function createResponseLinks(database: Database): void {
  const images = database
    .prepare<[], Record<'id' | 'setName' | 'path', string>>('SELECT id, set_name AS setName, path FROM images')
    .all();
  const tables = database
    .prepare<[], { id: string; setName: string | null }>('SELECT id, set_name AS setName FROM response_tables')
    .all();
  const selectNames = database
    .prepare<[string], string>("SELECT DISTINCT image_name FROM responses WHERE table_id = ? AND image_name != ''")
    .pluck();
  const insertLink = database.prepare('INSERT INTO response_links VALUES (?, ?, ?)');
  for (const [setName, setImages] of Map.groupBy(images, (image) => image.setName)) {
    const setTables = tables.filter((table) => (table.setName ?? setName) === setName);
    if (setTables.length === 0) continue;
    const matchNames = createImageMatcher(setImages);
    for (const table of setTables)
      for (const [imageName, { image }] of matchNames(selectNames.all(table.id)))
        if (image) insertLink.run(image.id, table.id, imageName);
  }
}
