import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { countContents } from '../../project/check.ts';
import { buildNameMapping, type MergeResolutions, type NameConflicts } from '../../project/merge/name-conflicts.ts';
import { Merger } from '../../project/merge/merger.ts';
import { MERGE_RULES } from '../../project/merge/rules.ts';
import type { Project } from '../../project/project.ts';
import { isSimulatedProject, saveSetting } from '../../project/repositories/settings.ts';
import { createFileError, combineErrors } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';

const MAX_LISTED_NAME_COUNT = 20;

const NOUNS_BY_TABLE = {
  images: ['image'],
  regions: ['mask'],
  landmarks: ['set of landmarks', 'sets of landmarks'],
  trials: ['trial with gaze', 'trials with gaze'],
  responses: ['row of responses', 'rows of responses'],
  tasks: ['task'],
  sittings: ['session'],
  sitting_trials: ['trial of a session', 'trials of sessions'],
  exclusions: ['exclusion'],
  studies: ['study', 'studies'],
  steps: ['result'],
};

function isEmpty(project: Project): boolean {
  return Object.values(countContents(project)).every((count) => count === 0);
}

/** Checks that `source` can be merged into `project`, runs `work`, and closes `source`. */
export async function runWithMergeSource<Result>(
  project: Project,
  source: Project,
  work: (source: Project) => Result | Promise<Result>,
): Promise<Result> {
  const { path } = source;
  try {
    if (realpathSync(path) === realpathSync(project.path))
      throw createFileError(path, 'a project cannot be merged into itself.');
    if (isSimulatedProject(source) !== isSimulatedProject(project) && !(isSimulatedProject(source) && isEmpty(project)))
      throw createFileError(
        path,
        'only one of the two projects is simulated, and simulated data must not be mixed with real data.',
      );
    return await work(source);
  } finally {
    source.close();
  }
}

function createConflictError(path: string, { participants, sets }: NameConflicts): Error {
  return combineErrors([
    `${path}: nothing was merged, because some names may mean different things in the two projects.`,
    ...sets.map(
      ({ name, paths }) =>
        `The set "${name}" has other images here under ${formatCount(paths.length, 'name')}: ${formatTruncatedList(paths)}. Bring it in as a set of its own, with --rename-set "${name}=NEW".`,
    ),
    ...participants.map(
      ({ name, differences }) =>
        `Both have a participant "${name}", with different data${differences.length > 0 ? ` (${differences.join('; ')})` : ''}. Give --same "${name}" if they are one person, or else --rename "${name}=NEW".`,
    ),
  ]);
}

/** Adds the data of `source` that `project` lacks. Where they conflict, `project` is unchanged and a warning is returned. */
export function mergeProjects(
  project: Project,
  source: Project,
  decisions: MergeResolutions,
  job: JobContext,
): Promise<JobResult> {
  const { path } = source;
  return runWithMergeSource(project, source, async () => {
    const names = buildNameMapping(project, source, decisions);
    if (names.conflicts.participants.length + names.conflicts.sets.length > 0)
      throw createConflictError(path, names.conflicts);
    if (isSimulatedProject(source)) saveSetting(project, 'simulated', true);
    const merger = new Merger(project, source, names);
    const parts = MERGE_RULES.flatMap((rule) => rule.parts(merger).map((part) => ({ ...rule, part })));
    for (const [index, { activity, part }] of parts.entries()) {
      job.update({ activity, fraction: index / parts.length });
      await yieldToEventLoop();
      job.signal.throwIfAborted();
      // Another process may be writing to `source`, so each part reads it in a transaction.
      project.write(source.database.transaction(part));
    }
    const addedTexts = Object.entries(NOUNS_BY_TABLE).flatMap(([table, [noun, plural]]) => {
      const count = merger.added.get(table);
      return count ? formatCount(count, noun, plural) : [];
    });
    return {
      summary: `Merged ${basename(path)}: ${addedTexts.length > 0 ? `added ${addedTexts.join(', ')}` : 'it has no new data'}.`,
      warnings: [...merger.notes].map(
        ([sentence, subjects]) => `${sentence}: ${formatTruncatedList(subjects, MAX_LISTED_NAME_COUNT)}.`,
      ),
    };
  });
}
