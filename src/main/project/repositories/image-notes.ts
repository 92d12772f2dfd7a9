// The researcher's stars and notes on images. No result depends on them.
import { writeWithoutInvalidation } from '../query-cache.ts';
import type { Project } from '../project.ts';
import { insertTombstone } from './removals.ts';

export interface ImageNote {
  image: string;
  starred: boolean;
  note: string;
}

export function loadImageNotes(project: Project): ImageNote[] {
  return project
    .queryRows<Omit<ImageNote, 'starred'> & { starred: number }>(
      'SELECT image_id AS image, starred, note FROM image_notes',
    )
    .map((row) => ({ ...row, starred: row.starred === 1 }));
}

/** Bypasses `Project.write`, after which every panel would reload. */
export function saveImageNote(project: Project, { image, starred, note }: ImageNote): void {
  project.assertWritable();
  const save = project.database.transaction(() => {
    if (starred || note !== '')
      project.database.prepare('INSERT OR REPLACE INTO image_notes VALUES (?, ?, ?)').run(image, Number(starred), note);
    else if (project.database.prepare('DELETE FROM image_notes WHERE image_id = ?').run(image).changes > 0)
      insertTombstone(project, 'image note', image);
  });
  writeWithoutInvalidation(project, save);
}
