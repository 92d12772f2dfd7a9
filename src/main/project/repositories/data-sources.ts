// A data source is an imported file: a recording with its trials, or a response table with its rows.
import type { Project } from '../project.ts';
import { insertTombstone } from './removals.ts';

/** `links` selects `source_id`, `image_name` and `image_id`, which is null for a name that has no image. */
export const DATA_SOURCES = {
  recording: {
    table: 'recordings',
    rowTable: 'trials',
    idColumn: 'recording_id',
    rowNoun: 'trial',
    links: 'SELECT recording_id AS source_id, image_name, image_id FROM trials JOIN viewings ON trial_id = trials.id',
  },
  'response table': {
    table: 'response_tables',
    rowTable: 'responses',
    idColumn: 'table_id',
    rowNoun: 'response row',
    links: `SELECT table_id AS source_id, image_name, image_id
      FROM responses LEFT JOIN response_links USING (table_id, image_name) WHERE image_name != ''`,
  },
};

export type SourceKind = keyof typeof DATA_SOURCES;
export const SOURCE_KINDS = Object.keys(DATA_SOURCES) as SourceKind[];

/** One participant's rows in one data source. */
export interface SourcePart {
  sourceId: string;
  fileName: string;
  set: string | null;
  participant: string;
  /** The participant's name when the file was imported, which differs from `participant` after a rename. */
  originalName: string;
  rowCount: number;
}

/** Returns the parts in the order of their import. */
export function loadSourceParts(project: Project, kind: SourceKind): SourcePart[] {
  const { table, rowTable, idColumn } = DATA_SOURCES[kind];
  return project.queryRows(
    `SELECT source.id AS sourceId, source.name AS fileName, set_name AS "set", participant, count(*) AS rowCount,
       ifnull((SELECT original_name FROM participant_renames AS renames
         WHERE source_id = source.id AND renames.name = participant), participant) AS originalName
     FROM ${table} AS source CROSS JOIN ${rowTable} ON ${idColumn} = source.id
     GROUP BY source.rowid, participant ORDER BY source.rowid, participant`,
  );
}

/** Deletes the renames and suspended links of data sources that no longer exist. */
export function deleteOrphanedSourceRows(project: Project): void {
  for (const table of ['participant_renames', 'suspended_links'])
    project.database.exec(
      `DELETE FROM ${table} WHERE source_id NOT IN (SELECT id FROM recordings UNION ALL SELECT id FROM response_tables)`,
    );
}

/** Deletes the rows of `participant` from a data source, or all rows if it is null. A source without rows is deleted too. */
export function deleteSourceRows(
  project: Project,
  kind: SourceKind,
  sourceId: string,
  participant: string | null,
): void {
  const { table, rowTable, idColumn } = DATA_SOURCES[kind];
  const selection = `FROM ${rowTable} WHERE ${idColumn} = ? AND participant = ifnull(?, participant)`;
  // Another project may hold the same trials in another file, such as the .asc of an .edf.
  if (kind === 'recording')
    for (const { id } of project.queryRows<{ id: string }>(`SELECT id ${selection}`, sourceId, participant))
      insertTombstone(project, 'trial', id);
  project.database.prepare(`DELETE ${selection}`).run(sourceId, participant);
  if (project.queryValue(`SELECT 1 ${selection}`, sourceId, null)) return;
  project.database.prepare(`DELETE FROM ${table} WHERE id = ?`).run(sourceId);
  insertTombstone(project, kind, sourceId);
}

export function deleteDataSource(project: Project, kind: SourceKind, sourceId: string, participant?: string): void {
  deleteSourceRows(project, kind, sourceId, participant ?? null);
  deleteOrphanedSourceRows(project);
}
