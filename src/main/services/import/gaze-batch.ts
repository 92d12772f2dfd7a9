// Validation and summaries that apply to all files of one gaze import.
import { basename, dirname, sep } from 'node:path';
import { isEmptyMapping, type ImportSettings } from '../../gaze/import-settings.ts';
import type { StoredRecording } from '../../gaze/read-recording.ts';
import { getFileStem } from '../../gaze/readers/participant-names.ts';
import { UserError } from '../../utils/errors.ts';
import { quoteName, formatTruncatedList } from '../../../shared/format.ts';

type BatchFile = Pick<
  StoredRecording,
  'file' | 'digest' | 'sidecarFiles' | 'givenName' | 'settingsName' | 'mapping'
> & {
  /** Participant names in lower case. */
  participants: string[];
};

const PARTICIPANT_CODE = /^([a-z]|pp|vp|id|sub|subj|subject|participant)?[ _-]?\d+/i;
const SESSION_DIRECTORY =
  /^(ses|session|day|run|block|visit|part|sitting|week)[ _-]?(\d+|[a-z])$|^(pre|post|retest|test)$/i;

/**
 * Returns `attempts` without those whose file is a sidecar of another file: a trial list, or the second eye of a BIDS
 * run. If two files include each other, the first is kept.
 */
export async function dropSidecarFiles<Result extends BatchFile>(
  files: string[],
  attempts: Promise<Result>[],
): Promise<Promise<Result>[]> {
  const results = await Promise.allSettled(attempts);
  const sidecarFiles = new Set<string>();
  for (const [index, result] of results.entries())
    if (result.status === 'fulfilled' && !sidecarFiles.has(files[index]))
      for (const file of result.value.sidecarFiles) if (file !== files[index]) sidecarFiles.add(file);
  return attempts.filter((_, index) => !sidecarFiles.has(files[index]));
}

function differOnlyBySession(a: string, b: string): boolean {
  const directories = [a, b].map((file) => dirname(file).split(sep));
  return directories.every((names, index) =>
    names.every((name) => directories[1 - index].includes(name) || SESSION_DIRECTORY.test(name)),
  );
}

/** Throws for files such as ana/task.edf and ben/task.edf, which would become one participant named "task". */
export function checkParticipantNames(recordings: BatchFile[]): void {
  const recordingsNamedByFile = recordings.filter(({ file, participants, givenName }) => {
    const stem = getFileStem(file).toLowerCase();
    return !givenName && participants.length === 1 && stem === participants[0] && !PARTICIPANT_CODE.test(stem);
  });
  for (const [first, ...others] of Map.groupBy(recordingsNamedByFile, ({ file }) =>
    basename(file).toLowerCase(),
  ).values()) {
    const conflictingRecording = others.find(
      ({ file, digest }) => digest !== first.digest && !differOnlyBySession(file, first.file),
    );
    if (conflictingRecording)
      throw new UserError(
        `${first.file} and ${conflictingRecording.file} name no participant, and their file names are the same. Import each by itself, and give its participant’s name (--participant).`,
      );
  }
}

/**
 * Returns a sentence that names the import settings used, if any. `sharedSettings` apply to the whole import, and
 * `isNew` is true if the import saves them.
 */
export function describeSettings(
  recordings: BatchFile[],
  sharedSettings: ImportSettings | undefined,
  isNew: boolean,
): string[] {
  if (sharedSettings && !isNew) return [`Used the saved import settings ${quoteName(sharedSettings.name)}.`];
  if (sharedSettings)
    return isEmptyMapping(sharedSettings.mapping)
      ? []
      : [`The import settings are saved as ${quoteName(sharedSettings.name)}.`];
  const groups = Map.groupBy(recordings, ({ settingsName, mapping }) =>
    isEmptyMapping(mapping) ? undefined : settingsName,
  );
  const descriptions = [...groups].flatMap(([name, group]) => {
    if (name === undefined) return [];
    return groups.size === 1
      ? quoteName(name)
      : `${quoteName(name)} for ${formatTruncatedList(
          group.map(({ file }) => basename(file)),
          3,
        )}`;
  });
  return descriptions.length > 0 ? [`Used the saved import settings ${descriptions.join(', and ')}.`] : [];
}
