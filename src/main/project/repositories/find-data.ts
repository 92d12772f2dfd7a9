// How a command names one recording or one trial, whose file names and labels need not be unique.
import { basename } from 'node:path';
import { uniq } from 'es-toolkit';
import { UserError } from '../../utils/errors.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import { loadRecordingRows } from './quality.ts';
import { loadSourceParts } from './data-sources.ts';
import { formatRecordingSubject } from './exclusions.ts';
import type { Project } from '../project.ts';
import { loadTrialRows, type TrialRow } from './trials.ts';

const MAX_LISTED_CANDIDATES = 20;

/** Returns the only candidate, or the one at `occurrence`, which counts from 1. Otherwise throws `problem` with a numbered list. */
function selectOccurrence<Candidate>(
  candidates: Candidate[],
  occurrence: number | undefined,
  problem: string,
  describe: (candidate: Candidate) => string,
): Candidate {
  const isUnambiguous = occurrence !== undefined || candidates.length === 1;
  const selected = isUnambiguous ? candidates.at((occurrence ?? 1) - 1) : undefined;
  if (selected !== undefined) return selected;
  const lines = candidates.map((candidate, index) => `  --occurrence ${index + 1}: ${describe(candidate)}`);
  throw new UserError([problem, ...lines.slice(0, MAX_LISTED_CANDIDATES)].join('\n'));
}

interface RecordingQuery {
  participant: string;
  fileName: string;
  occurrence?: number;
}

export function findRecording(
  project: Project,
  { participant, fileName, occurrence }: RecordingQuery,
): { id: string; exclusionSubject: string } {
  const parts = loadSourceParts(project, 'recording').filter((part) => part.participant === participant);
  const candidates = parts.filter((part) => part.fileName === basename(fileName));
  if (candidates.length === 0) {
    const fileNames = formatTruncatedList(uniq(parts.map((part) => part.fileName)));
    throw new UserError(`"${participant}" has no recording "${fileName}". They have: ${fileNames || 'none'}.`);
  }
  const problem = `"${participant}" has ${candidates.length} recordings named "${fileName}". Choose one:`;
  const { sourceId } = selectOccurrence(candidates, occurrence, problem, (part) => {
    const importedAt = project.queryValue('SELECT imported_at FROM recordings WHERE id = ?', part.sourceId) as string;
    return `${part.rowCount} trials, imported at ${importedAt}`;
  });
  return { id: sourceId, exclusionSubject: formatRecordingSubject(sourceId, participant) };
}

interface TrialQuery extends Partial<RecordingQuery> {
  participant: string;
  label: string;
  block?: string;
}

export function findTrial(project: Project, { participant, label, fileName, block, occurrence }: TrialQuery): TrialRow {
  const fileNames = new Map(loadRecordingRows(project).map(({ id, name }) => [id, name]));
  const candidates = loadTrialRows(project).filter(
    (trial) =>
      trial.participant === participant &&
      trial.label === label &&
      (block === undefined || trial.block === block) &&
      (fileName === undefined || fileNames.get(trial.recording) === basename(fileName)),
  );
  const scope = [fileName && ` in ${fileName}`, block && ` in the block "${block}"`].join('');
  const advice = candidates.length > 0 ? ' Choose one with --recording, --block or --occurrence:' : '';
  const problem = `"${participant}" has ${candidates.length} trials labelled "${label}"${scope}.${advice}`;
  return selectOccurrence(candidates, occurrence, problem, (trial) =>
    [fileNames.get(trial.recording), trial.block && `block ${trial.block}`, trial.imageName].filter(Boolean).join(', '),
  );
}
