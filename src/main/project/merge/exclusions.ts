// Exclusions are merged using each project's exclusion history, so that an undo holds in either merge direction.
import {
  formatRecordingSubject,
  parseRecordingSubject,
  revokeExclusion,
  type ExclusionKind,
} from '../repositories/exclusions.ts';
import type { Merger, MergeTransaction, MergeRow } from './merger.ts';
import { hasDataOnlyInTarget, mapTrialId } from './participants.ts';

type Exclusion = MergeRow<'subject' | 'made_at'> & { kind: ExclusionKind };
type Trial = MergeRow<'id' | 'recording_id' | 'participant' | 'label'> & { position: number };

/** Returns the target project's id for an exclusion subject of the source project, with a label for the user. */
function translateSubject(merger: Merger, { kind, subject }: Exclusion): { id: string; label: string } | undefined {
  const { source, target, names } = merger;
  if (kind === 'image') return merger.images.get(subject);
  if (kind === 'participant')
    return hasDataOnlyInTarget(merger, subject)
      ? undefined
      : { id: names.mapParticipant(subject), label: names.mapParticipant(subject) };
  const select = 'SELECT id, recording_id, position, participant, label FROM trials';
  const { recordingId, participant } = parseRecordingSubject(subject);
  const trial = (
    kind === 'trial'
      ? source.queryRows<Trial>(`${select} WHERE id = ?`, subject)
      : source.queryRows<Trial>(
          `${select} WHERE recording_id = ? AND participant = ? LIMIT 1`,
          recordingId,
          participant,
        )
  ).at(0);
  if (!trial) return undefined;
  const id = mapTrialId(merger, trial);
  const name = names.mapParticipant(trial.participant);
  if (kind === 'trial') return { id, label: `trial ${trial.label} of ${name}` };
  // The target may have the same trials from another file, such as the .asc of an .edf.
  const targetRecordingId = target.queryValue('SELECT recording_id FROM trials WHERE id = ?', id) as string | undefined;
  const fileName = source.queryValue('SELECT name FROM recordings WHERE id = ?', recordingId) as string;
  return { id: formatRecordingSubject(targetRecordingId ?? recordingId, name), label: `${fileName} of ${name}` };
}

/** `active` is the source project's exclusion of one subject, and `history` its earlier exclusions of that subject. */
function mergeSubject(merger: Merger, active: Exclusion | undefined, history: Exclusion[]): void {
  const { kind } = active ?? history[0];
  const subject = translateSubject(merger, active ?? history[0]);
  if (!subject) return;
  const key = { kind, subject: subject.id };
  const current = merger.findTargetRow<'made_at' | 'reason'>('exclusions', key);
  const isNew =
    active !== undefined &&
    active.made_at !== current?.made_at &&
    !merger.findTargetRow('exclusion_history', { ...key, made_at: active.made_at });
  const isSuperseded = history.some(({ made_at }) => made_at === current?.made_at) && (!active || isNew);
  if (isSuperseded) revokeExclusion(merger.target, kind, subject.id);
  for (const earlier of history)
    if (isSuperseded || earlier.made_at !== current?.made_at)
      merger.insertRow('exclusion_history', { ...earlier, ...key });

  if (!active) {
    if (isSuperseded) merger.addNote('Included again, as in the other project', subject.label);
  } else if (current && !isSuperseded) {
    // An undo in the target then covers the source's exclusion too.
    if (isNew) merger.insertRow('exclusion_history', { ...active, ...key });
    if (current.reason !== active.reason) merger.reportConflict('The reasons for exclusions', subject.label);
  } else if (isNew) {
    merger.insertRow('exclusions', { ...active, ...key });
    merger.addNote('Excluded, as in the other project', subject.label);
  } else
    merger.addNote(
      'These are excluded in the other project, and stay included because that was undone here',
      subject.label,
    );
}

export function planExclusionMerge(merger: Merger): MergeTransaction[] {
  return [
    () => {
      const groupBySubject = (table: string): Map<string, Exclusion[]> =>
        Map.groupBy(
          merger.loadSourceRows(table) as Exclusion[],
          ({ kind, subject }) => `${kind} ${subject.toLowerCase()}`,
        );
      const active = groupBySubject('exclusions');
      const histories = groupBySubject('exclusion_history');
      for (const key of new Set([...active.keys(), ...histories.keys()]))
        mergeSubject(merger, active.get(key)?.at(0), histories.get(key) ?? []);
    },
  ];
}
