// Tombstones: a record of what the user removed, so that a merge does not restore it.
import { randomUUID } from 'node:crypto';
import type { Project } from '../project.ts';

export type RemovalKind =
  | 'recording'
  | 'trial'
  | 'response table'
  | 'sitting'
  | 'task'
  | 'import settings'
  | 'imported model'
  | 'image'
  | 'mask'
  | 'landmarks'
  | 'image note'
  | 'label'
  | 'metadata'
  | 'participant field';

/** `subject` is an id, or the name of a task, a participant or import settings. `detail` names the mask, column or field of the subject. */
export function insertTombstone(project: Project, kind: RemovalKind, subject: string, detail = ''): void {
  project.database.prepare('INSERT INTO removals VALUES (?, ?, ?, ?)').run(randomUUID(), kind, subject, detail);
}
