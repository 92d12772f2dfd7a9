import type { Database } from 'better-sqlite3';
import { decodeColumns } from '../gaze/column-codec.ts';
import { hashBytes } from '../utils/digest.ts';
import { describeError } from '../utils/errors.ts';
import { formatCount } from '../../shared/format.ts';
import { CorruptProjectError } from './errors.ts';
import { getCached } from './query-cache.ts';
import { loadDuplicateResponses } from './repositories/duplicate-responses.ts';
import type { Project } from './project.ts';
import { CHECKED_TABLES, buildValidRowCondition, describeInvalidRows } from './row-validation.ts';

export type ContentCounts = Record<
  'images' | 'participants' | 'trials' | 'responses' | 'regions' | 'recordings' | 'studies' | 'steps',
  number
>;

export function countContents(project: Project): ContentCounts {
  const countUncached = (table: string, aggregate = 'count(*)'): number =>
    project.queryValue(`SELECT ${aggregate} FROM ${table}`) as number;
  const countCached = (table: string, aggregate?: string): number =>
    getCached(project, ['count', table, aggregate], () => countUncached(table, aggregate));
  return {
    images: countCached('images'),
    participants: countCached('(SELECT participant FROM trials UNION SELECT participant FROM responses)'),
    trials: countCached('trials'),
    responses:
      countCached('trials', 'count(response)') +
      countCached('responses', 'total(count)') -
      loadDuplicateResponses(project).filter(({ trial }) => trial.response !== null).length,
    regions: countCached('regions'),
    recordings: countCached('recordings'),
    studies: countUncached('studies'),
    steps: countUncached('steps'),
  };
}

function isDecodable(bytes: Uint8Array | null): boolean {
  try {
    if (bytes) decodeColumns(bytes);
    return true;
  } catch {
    return false;
  }
}

export function hasValidGaze({ events, samples }: Record<string, unknown>): boolean {
  return isDecodable(events as Buffer) && isDecodable(samples as Buffer | null);
}

/** Returns the rowids of the blobs whose digest is wrong and of the trials whose gaze cannot be decoded. */
export function findCorruptRows(database: Database): Record<'blobs' | 'trials', number[]> {
  const findInvalidRowids = (table: string, isValid: (row: Record<string, unknown>) => boolean): number[] => {
    const rowids: number[] = [];
    const rows = database.prepare<[], { rowid: number }>(
      `SELECT rowid, * FROM ${table} WHERE ${buildValidRowCondition(table)}`,
    );
    for (const row of rows.iterate()) if (!isValid(row)) rowids.push(row.rowid);
    return rowids;
  };
  return {
    blobs: findInvalidRowids('blobs', ({ digest, data }) => hashBytes(data as Buffer) === digest),
    trials: findInvalidRowids('trials', hasValidGaze),
  };
}

/** Reads the entire project, and returns a description of each integrity problem. */
export function findIntegrityProblems(project: Project): string[] {
  try {
    const integrityFindings = project
      .queryRows<{ integrity_check: string }>('PRAGMA integrity_check')
      .map((row) => row.integrity_check);
    const orphanCount = project.queryRows('PRAGMA foreign_key_check').length;
    const { blobs, trials } = findCorruptRows(project.database);
    return [
      ...integrityFindings.filter((finding) => finding !== 'ok'),
      ...(orphanCount > 0 ? [`${formatCount(orphanCount, 'row')} pointing to something that is gone`] : []),
      ...describeInvalidRows(project.database, CHECKED_TABLES),
      ...(blobs.length > 0 ? [`${formatCount(blobs.length, 'stored file')} with a wrong checksum`] : []),
      ...(trials.length > 0 ? [`${formatCount(trials.length, 'trial')} whose gaze cannot be read`] : []),
    ];
  } catch (error) {
    return [error instanceof CorruptProjectError ? error.finding : describeError(error)];
  }
}
