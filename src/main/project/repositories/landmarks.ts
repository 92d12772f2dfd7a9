import type { Landmarks } from '../../stimuli/faces/landmarks.ts';
import type { Project } from '../project.ts';
import { insertTombstone } from './removals.ts';

export interface StoredLandmarks extends Landmarks {
  /** Whether the landmarks were copied from another image, and have not been adjusted since. */
  isCopy: boolean;
}

export function loadLandmarks(project: Project, imageId: string): StoredLandmarks | null {
  const row = project
    .queryRows<{ points: string; lines: string; is_copy: number }>(
      'SELECT * FROM landmarks WHERE image_id = ?',
      imageId,
    )
    .at(0);
  if (!row) return null;
  return {
    points: JSON.parse(row.points) as Landmarks['points'],
    lines: JSON.parse(row.lines) as Landmarks['lines'],
    isCopy: row.is_copy === 1,
  };
}

/** Replaces the image's landmarks, or deletes them if `landmarks` is null. */
export function saveLandmarks(
  project: Project,
  imageId: string,
  landmarks: (Landmarks & { isCopy?: boolean }) | null,
): void {
  project.database.prepare('DELETE FROM landmarks WHERE image_id = ?').run(imageId);
  if (!landmarks) return insertTombstone(project, 'landmarks', imageId);
  project.database
    .prepare('INSERT INTO landmarks VALUES (?, ?, ?, ?)')
    .run(imageId, JSON.stringify(landmarks.points), JSON.stringify(landmarks.lines), Number(landmarks.isCopy ?? false));
}
