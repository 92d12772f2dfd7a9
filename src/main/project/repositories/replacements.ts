// Finds the earlier data that a corrected file replaces: the same participants' rows in a file of the same name.
import { basename } from 'node:path';
import { uniq } from 'es-toolkit';
import { createFileError } from '../../utils/errors.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { DATA_SOURCES, deleteSourceRows, type SourceKind, type SourcePart } from './data-sources.ts';
import { loadImageLinks, type ImageLink } from './image-links.ts';
import { saveParticipantRename } from './participant-renames.ts';
import type { Project } from '../project.ts';

export interface IncomingFile {
  file: string;
  /** The id that its data source has or will have. */
  digest: string;
  /** The participants' names as the file gives them. */
  participants: string[];
  /** The response columns, joined by "+", if the data are only some of the file's blocks. */
  partName?: string | null;
}

/** Returns the name under which a file's data are stored, such as "A01.csv [resp_1.keys]". */
export function formatSourceName({ file, partName }: Pick<IncomingFile, 'file' | 'partName'>): string {
  return partName ? `${basename(file)} [${partName}]` : basename(file);
}

/** Returns whether `sourceName` is of a file with `incoming`'s name, unless the two hold different blocks of it. */
function hasSameFileName(sourceName: string, { file, partName }: IncomingFile): boolean {
  const fileName = basename(file);
  if (!sourceName.startsWith(`${fileName} [`) || !sourceName.endsWith(']')) return sourceName === fileName;
  const columnNames = sourceName.slice(`${fileName} [`.length, -1).split('+');
  return !partName || partName.split('+').some((name) => columnNames.includes(name));
}

const MAX_LISTED_PARTICIPANTS = 20;

export const NOTHING_REPLACED_MESSAGE = 'Nothing was removed: no earlier file has the same name and participant.';

/** Returns the parts that have the incoming file's name and one of its participants, and are not tied to another set. */
export function findSameNameParts(parts: SourcePart[], incoming: IncomingFile, set: string | null): SourcePart[] {
  const participants = new Set(incoming.participants.map(foldCase));
  const sameNameParts = parts.filter(
    (part) => hasSameFileName(part.fileName, incoming) && (part.set === null || set === null || part.set === set),
  );
  const sharedParts = sameNameParts.filter(({ participant }) => participants.has(foldCase(participant)));
  // A renamed participant's old name may now be someone else's, so it counts only beside another shared participant.
  const sharedSourceIds = new Set(sharedParts.map(({ sourceId }) => sourceId));
  return sameNameParts.filter(
    (part) =>
      participants.has(foldCase(part.participant)) ||
      (sharedSourceIds.has(part.sourceId) && participants.has(foldCase(part.originalName))),
  );
}

/** Throws if data were imported under one of the file's participant names and then renamed, because it is ambiguous whether the file replaces them. */
export function assertNoRenamedParticipant(parts: SourcePart[], { file, participants }: IncomingFile): void {
  const names = new Set(participants.map(foldCase));
  const renamed = parts.find((part) => part.fileName === basename(file) && names.has(foldCase(part.originalName)));
  if (renamed && !names.has(foldCase(renamed.participant)))
    throw createFileError(
      file,
      `"${renamed.originalName}" of the earlier ${renamed.fileName} was renamed to "${renamed.participant}". To replace their data, add --participant "${renamed.participant}". If this is someone else, leave out --replace.`,
    );
}

/** Copies the suspended links of `parts` to the source that supersedes them, and returns their links for it to keep. */
export function inheritLinks(
  project: Project,
  kind: SourceKind,
  parts: SourcePart[],
  newSourceId: string,
): ImageLink[] {
  const copySuspendedLinks = project.database.prepare(
    'INSERT OR IGNORE INTO suspended_links SELECT ?, image_name, set_name, path, digest FROM suspended_links WHERE source_id = ?',
  );
  const sourceIds = uniq(parts.map(({ sourceId }) => sourceId));
  for (const sourceId of sourceIds) copySuspendedLinks.run(newSourceId, sourceId);
  return sourceIds.flatMap((sourceId) => loadImageLinks(project, kind, sourceId));
}

/** Gives the source that supersedes `parts` their renames. Returns a function from a name in its file to the name in the project. */
export function inheritNames(project: Project, parts: SourcePart[], newSourceId: string): (name: string) => string {
  const partsByOriginalName = new Map(parts.map((part) => [foldCase(part.originalName), part]));
  project.database.prepare('DELETE FROM participant_renames WHERE source_id = ?').run(newSourceId);
  for (const { originalName, participant } of partsByOriginalName.values())
    saveParticipantRename(project, newSourceId, originalName, participant);
  return (name) => partsByOriginalName.get(foldCase(name))?.participant ?? name;
}

/** Deletes `parts`, and returns a sentence for each earlier file that says what was deleted and what stays. */
export function deleteReplacedParts(project: Project, kind: SourceKind, parts: SourcePart[]): string[] {
  const { rowTable, idColumn, rowNoun } = DATA_SOURCES[kind];
  return [...Map.groupBy(parts, ({ sourceId }) => sourceId)].map(([sourceId, sourceParts]) => {
    for (const { participant } of sourceParts) deleteSourceRows(project, kind, sourceId, participant);
    const remainingNames = project
      .queryRows<{ participant: string }>(
        `SELECT DISTINCT participant FROM ${rowTable} WHERE ${idColumn} = ?`,
        sourceId,
      )
      .map(({ participant }) => participant);
    const rowCount = sourceParts.reduce((total, part) => total + part.rowCount, 0);
    const removedNames = formatTruncatedList(
      sourceParts.map(({ participant }) => participant),
      MAX_LISTED_PARTICIPANTS,
    );
    const remainder = remainingNames.length > 0 ? `; those of ${formatTruncatedList(remainingNames)} stay` : '';
    return `Removed ${formatCount(rowCount, rowNoun)} of ${removedNames} from the earlier ${sourceParts[0].fileName}${remainder}.`;
  });
}
