// Renames a participant without changing any gaze result.
import { UserError } from '../../utils/errors.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { loadSourceParts, SOURCE_KINDS } from './data-sources.ts';
import { getCached } from '../query-cache.ts';
import { formatRecordingSubject, moveExclusion, revokeExclusion } from './exclusions.ts';
import type { Project } from '../project.ts';

/** Records that the participant who is `originalName` in an imported file is `name` in the project. */
export function saveParticipantRename(project: Project, sourceId: string, originalName: string, name: string): void {
  project.database
    .prepare('DELETE FROM participant_renames WHERE source_id = ? AND original_name = ?')
    .run(sourceId, originalName);
  if (name !== originalName)
    project.database.prepare('INSERT INTO participant_renames VALUES (?, ?, ?)').run(sourceId, originalName, name);
}

/** A session's response table is named after its participant. Returns `tableName` with `oldName` replaced by `newName`. */
export function renameSessionTable(tableName: string, oldName: string, newName: string): string {
  return tableName.endsWith(oldName) ? tableName.slice(0, -oldName.length) + newName : tableName;
}

export function renameParticipant(project: Project, oldName: string, newName: string): void {
  const { database } = project;
  const parts = SOURCE_KINDS.flatMap((kind) => loadSourceParts(project, kind));
  const sessions = project.queryRows<Record<'id' | 'participant', string>>('SELECT id, participant FROM sittings');
  const names = [...parts, ...sessions].map(({ participant }) => participant);
  if (!names.includes(oldName)) throw new UserError(`The project has no participant "${oldName}".`);
  const otherName = names.find((name) => foldCase(name) === foldCase(newName) && foldCase(name) !== foldCase(oldName));
  if (otherName !== undefined)
    throw new UserError(
      `The project already has a participant "${otherName}". If "${oldName}" is the same person, import their file again under that name.`,
    );
  project.write(() => {
    for (const { sourceId, participant, originalName } of parts) {
      if (participant !== oldName) continue;
      saveParticipantRename(project, sourceId, originalName, newName);
      const oldSubject = formatRecordingSubject(sourceId, oldName);
      moveExclusion(project, 'recording', oldSubject, formatRecordingSubject(sourceId, newName));
    }
    const sessionTables = project.queryRows<Record<'id' | 'name', string>>(
      'SELECT id, name FROM response_tables JOIN sittings USING (id) WHERE participant = ?',
      oldName,
    );
    for (const { id, name } of sessionTables)
      database
        .prepare('UPDATE response_tables SET name = ? WHERE id = ?')
        .run(renameSessionTable(name, oldName, newName), id);
    for (const table of ['trials', 'responses', 'sittings'])
      database.prepare(`UPDATE ${table} SET participant = ? WHERE participant = ?`).run(newName, oldName);
    // An exclusion outlasts its participant's data, and must not pass to the next holder of the name.
    if (foldCase(newName) !== foldCase(oldName)) revokeExclusion(project, 'participant', newName);
    moveExclusion(project, 'participant', oldName, newName);
    database.prepare('UPDATE OR REPLACE participants SET name = ? WHERE name = ?').run(newName, oldName);
    database
      .prepare("UPDATE removals SET subject = ? WHERE kind = 'participant field' AND subject = ?")
      .run(newName, oldName);
  });
}

export interface ParticipantLabels {
  /** The label that gaze analyses use for each participant, by name. */
  labels: Map<string, string>;
  /** The participants whose trials are grouped differently from the names in their files. */
  regroupedNames: string[];
}

/**
 * Gaze analyses sort, seed and join by participant, while their step keys hold only trial ids, which hash the name at
 * import. A renamed participant therefore keeps that name as a label. That is impossible for a participant with several
 * original names, or for two with the same one: these get a new label, which step keys must include.
 */
export function loadParticipantLabels(project: Project): ParticipantLabels {
  return getCached(project, ['participant labels'], () => {
    const hasRenames = project.queryValue('SELECT 1 FROM participant_renames') === 1;
    const parts = hasRenames ? loadSourceParts(project, 'recording') : [];
    const partsByOriginalName = Map.groupBy(parts, ({ originalName }) => foldCase(originalName));
    const participantLabels: ParticipantLabels = { labels: new Map(), regroupedNames: [] };
    for (const [name, participantParts] of Map.groupBy(parts, ({ participant }) => participant)) {
      const { originalName } = participantParts[0];
      const sameNameParts = partsByOriginalName.get(foldCase(originalName)) ?? [];
      const isOneToOne =
        sameNameParts.length === participantParts.length &&
        sameNameParts.every(({ participant }) => participant === name);
      participantLabels.labels.set(name, isOneToOne ? originalName : `${name}\tregrouped`);
      if (!isOneToOne) participantLabels.regroupedNames.push(name);
    }
    return participantLabels;
  });
}
