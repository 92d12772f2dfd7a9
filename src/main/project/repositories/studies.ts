import { writeWithoutInvalidation } from '../query-cache.ts';
import type { Project } from '../project.ts';

/** `document` and `manifest` are JSON whose structure the study's recipe defines. */
export interface StudyRow {
  name: string;
  document: string;
  weightsDigest: string;
  manifest: string;
}

/** Returns the studies, with the most recently started first. */
export function loadStudyRows(project: Project): StudyRow[] {
  return project.queryRows(
    'SELECT name, document, weights_digest AS weightsDigest, manifest FROM studies ORDER BY started_at DESC',
  );
}

export function saveStudyRow(project: Project, row: StudyRow): void {
  const stored = loadStudyRows(project).find(({ name }) => name === row.name);
  if (stored?.document === row.document && stored.manifest === row.manifest) return;
  const save = project.database.prepare(
    'INSERT OR REPLACE INTO studies VALUES (@name, @document, @weightsDigest, @manifest, @startedAt)',
  );
  writeWithoutInvalidation(project, () =>
    project.write(() => save.run({ ...row, startedAt: new Date().toISOString() })),
  );
}
