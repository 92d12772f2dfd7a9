// Maps the source project's participant and set names to the target's. Conflicts are left for the user to resolve.
import { getOrientationMode } from '../../stimuli/orientation.ts';
import { UserError } from '../../utils/errors.ts';
import { DATA_SOURCES, loadSourceParts, SOURCE_KINDS } from '../repositories/data-sources.ts';
import { loadStoredImages, type StoredImage } from '../repositories/images.ts';
import type { Project } from '../project.ts';
import { createRemovalCheck, type RemovalCheck } from './removal-check.ts';

/** Pairs of a name in the source and its name in the target. A participant mapped to the same name is the same person in both projects. */
export type MergeResolutions = Record<'participants' | 'sets', [from: string, to: string][]> & {
  /** Whether to also add the items that the user removed from the target. */
  restoreRemoved: boolean;
};

export interface NameConflicts {
  /** Participants for whom both projects have data, none of which are shared. */
  participants: { name: string; differences: string[] }[];
  /** Sets that have different images at `paths` in the two projects. */
  sets: { name: string; paths: string[] }[];
}

export interface NameMapping {
  mapParticipant: (name: string) => string;
  mapSet: (name: string) => string;
  isRemoved: RemovalCheck;
  conflicts: NameConflicts;
  /** The lower-case names of the participants who have data in each project. */
  participantsWithData: Record<'target' | 'source', Set<string>>;
}

const toLowerCase = (name: string): string => name.toLowerCase();

/** Returns the participant of each trial, recording, response table and session, by a key that is the same in every project that holds it. */
function loadParticipantsByDataKey(project: Project): Map<string, string> {
  const rows = project.queryRows<{ mark: string; participant: string }>(`
    SELECT id AS mark, participant FROM trials
    UNION ALL SELECT recording_id || ' ' || min(position), participant FROM trials GROUP BY recording_id, participant
    UNION ALL SELECT table_id || ' ' || min(position), participant FROM responses GROUP BY table_id, participant
    UNION ALL SELECT id, participant FROM sittings`);
  return new Map(rows.map(({ mark: dataKey, participant }) => [dataKey, participant]));
}

function describeParticipantDifferences(name: string, target: Project, source: Project): string[] {
  const [targetFields, sourceFields] = [target, source].map((project) =>
    project.queryRows<Record<string, string | null>>('SELECT age, sex FROM participants WHERE name = ?', name).at(0),
  );
  return ['age', 'sex'].flatMap((field) => {
    const targetValue = targetFields?.[field];
    const sourceValue = sourceFields?.[field];
    return targetValue && sourceValue && toLowerCase(targetValue) !== toLowerCase(sourceValue)
      ? `${field} ${targetValue} here and ${sourceValue} there`
      : [];
  });
}

/** Returns the lower-case names of the source's participants for whom a merge could add data, notes or an exclusion. */
function loadAffectedNames(target: Project, source: Project, isRemoved: RemovalCheck): Set<string> {
  const newParts = SOURCE_KINDS.flatMap((kind) =>
    loadSourceParts(source, kind).filter(
      ({ sourceId }) =>
        !isRemoved(kind, sourceId) &&
        !target.queryValue(`SELECT 1 FROM ${DATA_SOURCES[kind].table} WHERE id = ?`, sourceId),
    ),
  );
  const others = source.queryRows<{ participant: string }>(`SELECT participant FROM sittings
    UNION SELECT name FROM participants UNION SELECT subject FROM exclusions WHERE kind = 'participant'`);
  return new Set([...newParts, ...others].map(({ participant }) => toLowerCase(participant)));
}

function mapParticipantNames(
  target: Project,
  source: Project,
  resolutions: MergeResolutions['participants'],
): [Map<string, string>, NameConflicts['participants'], NameMapping['participantsWithData']] {
  const targetParticipants = loadParticipantsByDataKey(target);
  const sourceParticipants = loadParticipantsByDataKey(source);
  const targetNames = new Map([...targetParticipants.values()].map((name) => [toLowerCase(name), name]));
  const sourceNames = new Map([...sourceParticipants.values()].map((name) => [toLowerCase(name), name]));
  const names = new Map<string, string>();
  // Shared data identify a participant, which also carries the resolutions of earlier merges over to this one.
  for (const [dataKey, name] of sourceParticipants) {
    const targetName = targetParticipants.get(dataKey);
    if (targetName !== undefined && names.get(toLowerCase(name))?.toLowerCase() !== toLowerCase(name))
      names.set(toLowerCase(name), targetName);
  }
  for (const [from, to] of resolutions) {
    if (!sourceNames.has(toLowerCase(from))) throw new UserError(`${source.path} has no participant "${from}".`);
    const mappedName = names.get(toLowerCase(from));
    if (mappedName !== undefined && toLowerCase(mappedName) !== toLowerCase(to))
      throw new UserError(`"${from}" cannot become "${to}": some of their data are here already, as "${mappedName}".`);
    const isTaken = [targetNames.keys(), sourceNames.keys(), names.values()].some((usedNames) =>
      usedNames.some((usedName) => toLowerCase(usedName) === toLowerCase(to)),
    );
    if (mappedName === undefined && toLowerCase(from) !== toLowerCase(to) && isTaken)
      throw new UserError(`"${from}" cannot become "${to}": someone else has that name.`);
    names.set(toLowerCase(from), targetNames.get(toLowerCase(to)) ?? to);
  }
  const conflicts = [...sourceNames]
    .filter(([key]) => !names.has(key) && targetNames.has(key))
    .map(([, name]) => ({ name, differences: describeParticipantDifferences(name, target, source) }));
  return [names, conflicts, { target: new Set(targetNames.keys()), source: new Set(sourceNames.keys()) }];
}

function mapSetNames(
  target: Project,
  source: Project,
  resolutions: MergeResolutions['sets'],
  isRemoved: RemovalCheck,
): [Map<string, string>, NameConflicts['sets']] {
  const [targetSets, sourceSets] = [target, source].map((project) =>
    Map.groupBy(loadStoredImages(project), ({ set }) => set),
  );
  // Masks, landmarks and gaze fit an image only in the orientation in which they were made.
  const getContentKey = (image: StoredImage): string => `${image.digest} ${getOrientationMode(image)}`;
  const getContentKeysByPath = (set: string): Map<string, string> =>
    new Map(targetSets.get(set)?.map((image) => [image.path, getContentKey(image)]));
  const findConflictingImages = (
    images: StoredImage[],
    set: string,
    contentKeys = getContentKeysByPath(set),
  ): StoredImage[] =>
    images.filter(
      (image) =>
        contentKeys.has(image.path) &&
        contentKeys.get(image.path) !== getContentKey(image) &&
        !isRemoved('image', image.id),
    );
  const names = new Map(resolutions);
  for (const [from, to] of resolutions) {
    if (!sourceSets.has(from)) throw new UserError(`${source.path} has no set "${from}".`);
    if ((from !== to && sourceSets.has(to)) || new Set(names.values()).size < names.size)
      throw new UserError(`The set "${from}" cannot become "${to}": another of its project’s sets has that name.`);
  }
  const conflicts = [...sourceSets].flatMap(([name, images]) => {
    const conflictingImages = findConflictingImages(images, names.get(name) ?? name);
    if (conflictingImages.length === 0) return [];
    const previouslyRenamedSet = [...targetSets.keys()].find((set) => {
      const contentKeys = getContentKeysByPath(set);
      return (
        !sourceSets.has(set) &&
        conflictingImages.some(({ path }) => contentKeys.has(path)) &&
        findConflictingImages(images, set, contentKeys).length === 0
      );
    });
    if (previouslyRenamedSet === undefined || names.has(name))
      return { name, paths: conflictingImages.map(({ path }) => path) };
    names.set(name, previouslyRenamedSet);
    return [];
  });
  return [names, conflicts];
}

export function buildNameMapping(target: Project, source: Project, resolutions: MergeResolutions): NameMapping {
  const [participantNames, participantConflicts, participantsWithData] = mapParticipantNames(
    target,
    source,
    resolutions.participants,
  );
  const isRemoved = resolutions.restoreRemoved ? () => false : createRemovalCheck(target, source);
  const affectedNames = loadAffectedNames(target, source, isRemoved);
  const [setNames, setConflicts] = mapSetNames(target, source, resolutions.sets, isRemoved);
  return {
    mapParticipant: (name) => participantNames.get(toLowerCase(name)) ?? name,
    mapSet: (name) => setNames.get(name) ?? name,
    isRemoved,
    participantsWithData,
    conflicts: {
      participants: participantConflicts.filter(({ name }) => affectedNames.has(toLowerCase(name))),
      sets: setConflicts,
    },
  };
}
