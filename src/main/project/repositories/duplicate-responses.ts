// Experiment software often writes each response twice: into the tracker's recording and into its own table.
import { LIST_VARIABLES } from '../../gaze/trials/list-conventions.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { getCached } from '../query-cache.ts';
import { parseBlockCondition, isShortExposure, type TrialExposure } from '../../behaviour/exposure.ts';
import type { Project } from '../project.ts';

interface Response extends TrialExposure {
  imageId: string | null;
  /** The level on a continuum, or null. */
  level: number | null;
  response: string | null;
  responseMs: number | null;
}

export interface TableResponse extends Response {
  rowid: number;
  tableId: string;
  fileName: string;
  condition: string | null;
  count: number;
}

export interface RecordedResponse extends Response {
  trialId: string;
  /** 0 for a trial that is practice or excluded. */
  isUsed: number;
  /** 1 if psychometric curves take this response from the recording. */
  isOnCurve: number;
}

/** A table row and a recorded trial that are the same trial. */
export interface DuplicateResponse {
  row: TableResponse;
  trial: RecordedResponse;
}

/** Two clocks, or a rounded value, can give one response slightly different times. */
const RESPONSE_TIME_TOLERANCE_MS = 20;

const isSameText = (first: string | null, second: string | null): boolean =>
  foldCase(first ?? '') === foldCase(second ?? '');

const isSameBlock = (row: Response, trial: Response): boolean =>
  row.block === null || trial.block === null || isSameText(row.block, trial.block);

function isSamePresentation(row: TableResponse, trial: RecordedResponse): boolean {
  const isSameExposure =
    row.shownMs === null || trial.shownMs === null || isShortExposure(row.shownMs) === isShortExposure(trial.shownMs);
  // A block's label names its condition only if one of Likeness's trial lists was run.
  const isSameCondition =
    row.condition === null || !trial.isOnCurve || isSameText(row.condition, parseBlockCondition(trial.block));
  return isSameExposure && isSameCondition;
}

/** Requires two of response, block and response time to agree, because each file may code the first two in its own way. */
function isAgreeing(row: Response, trial: Response): boolean {
  const isSameResponse = isSameText(row.response, trial.response);
  if (row.responseMs === null || trial.responseMs === null) return isSameResponse && isSameBlock(row, trial);
  const isSameTime = Math.abs(row.responseMs - trial.responseMs) <= RESPONSE_TIME_TOLERANCE_MS;
  return isSameTime && (isSameResponse || isSameBlock(row, trial));
}

/**
 * Pairs one participant's rows of one table with their recorded trials, one to one. The table copies the recordings if
 * most pairs agree; otherwise it is another session, and nothing is returned. Deciding row by row would drop only the
 * agreeing responses of another session, which would bias accuracy.
 */
export function pairResponses(rows: TableResponse[], trials: RecordedResponse[]): DuplicateResponse[] {
  const usedFirst = trials.toSorted((first, second) => second.isUsed - first.isUsed);
  const trialsByImage = Map.groupBy(usedFirst, ({ imageId }) => imageId);
  const trialsByLevel = Map.groupBy(usedFirst, ({ level }) => level);
  const pairedTrials = new Set<RecordedResponse>();
  const unpairedCounts = new Map(rows.map((row) => [row, row.count]));
  const pairWhere = (isPair: (row: TableResponse, trial: RecordedResponse) => boolean): DuplicateResponse[] =>
    rows.flatMap((row) => {
      const candidates = row.imageId === null ? trialsByLevel.get(row.level) : trialsByImage.get(row.imageId);
      const unpairedCount = unpairedCounts.get(row) ?? 0;
      const matches = (candidates ?? [])
        .values()
        .filter((trial) => !pairedTrials.has(trial) && isSamePresentation(row, trial) && isPair(row, trial))
        .take(unpairedCount)
        .toArray();
      for (const trial of matches) pairedTrials.add(trial);
      unpairedCounts.set(row, unpairedCount - matches.length);
      return matches.map((trial) => ({ row, trial }));
    });
  const agreeing = pairWhere(isAgreeing);
  const conflicting = pairWhere((row, trial) => trial.isUsed === 1 && isSameBlock(row, trial));
  return agreeing.length > conflicting.length ? [...agreeing, ...conflicting] : [];
}

function queryDuplicateResponses(project: Project): DuplicateResponse[] {
  const rows = project.queryRows<TableResponse>(
    `SELECT responses.rowid, table_id AS tableId, name AS fileName, participant, image_id AS imageId, level, block,
       condition, response, response_ms AS responseMs, shown_ms AS shownMs, count
     FROM responses JOIN response_tables ON id = table_id LEFT JOIN response_links USING (table_id, image_name)
     WHERE participant IN (SELECT participant FROM trials INDEXED BY trials_in_brief WHERE response NOTNULL)
       AND ifnull(image_id, level) NOTNULL AND NOT simulated AND table_id NOT IN (SELECT id FROM sittings)
     ORDER BY table_id, position`,
  );
  if (rows.length === 0) return [];
  const trials = project.queryRows<RecordedResponse>(
    `WITH asked AS MATERIALIZED (SELECT DISTINCT recording_id, participant, block FROM trials WHERE response NOTNULL)
     SELECT trials.id AS trialId, trials.participant, trials.block, response, response_ms AS responseMs,
       image_id AS imageId, CAST(metadata ->> 'level' AS REAL) AS level, offset - onset AS shownMs, min(viewings.position),
       EXISTS (SELECT 1 FROM used_viewings WHERE used_viewings.trial_id = trials.id) AS isUsed,
       metadata ->> 'level' NOTNULL AND variables ->> ? NOTNULL AS isOnCurve
     FROM asked CROSS JOIN trials ON (asked.recording_id, asked.participant, asked.block) IS (trials.recording_id, trials.participant, trials.block)
     JOIN viewings ON trial_id = trials.id JOIN images ON images.id = image_id
     GROUP BY trials.id ORDER BY trials.recording_id, trials.position`,
    LIST_VARIABLES.response,
  );
  const trialsByParticipant = Map.groupBy(trials, ({ participant }) => participant);
  return [...Map.groupBy(rows, ({ tableId, participant }) => `${tableId} ${participant}`).values()].flatMap((group) =>
    pairResponses(group, trialsByParticipant.get(group[0].participant) ?? []),
  );
}

/** Returns the table rows that repeat a recorded trial. A row with a count appears once for each trial that it repeats. */
export function loadDuplicateResponses(project: Project): DuplicateResponse[] {
  return getCached(project, ['duplicate responses'], () => queryDuplicateResponses(project));
}

/** Returns a note about the duplicates of `participants`, if they have any. */
export function describeDuplicateResponses(project: Project, participants: string[]): string[] {
  const names = new Set(participants.map(foldCase));
  const duplicates = loadDuplicateResponses(project).filter(({ row }) => names.has(foldCase(row.participant)));
  if (duplicates.length === 0) return [];
  const fileNames = formatTruncatedList([...new Set(duplicates.map(({ row }) => row.fileName))], 3);
  const conflictCount = duplicates.filter(({ row, trial }) => !isSameText(row.response, trial.response)).length;
  const conflicts =
    conflictCount > 0 ? ` In ${conflictCount} of them the two differ, and the recording’s is used.` : '';
  return [
    `${formatCount(duplicates.length, 'response')} in ${fileNames} ${duplicates.length === 1 ? 'is' : 'are'} also in a recording, and each counts once.${conflicts}`,
  ];
}
