// Merges the results of Slurm tasks into the project, and reports which steps remain.
import { copyFile, rm, stat } from 'node:fs/promises';
import { uniq } from 'es-toolkit';
import { getCachePath, MAX_CACHE_BYTES, trimCache } from '../../pipeline/cache.ts';
import { listQueuedTasks, type QueuedTask } from '../../pipeline/slurm/slurm.ts';
import { saveStepResult } from '../../pipeline/execute.ts';
import { listUnfinishedSteps, type Step } from '../../pipeline/graph.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import type { Project } from '../../project/project.ts';
import { loadFinishedStepKeys } from '../../project/repositories/steps.ts';
import { saveStudyRow, loadStudyRows } from '../../project/repositories/studies.ts';
import { countOccurrences } from '../../utils/arrays.ts';
import { hashValue } from '../../utils/digest.ts';
import { describeError, UserError } from '../../utils/errors.ts';
import { writeFileAtomic } from '../../utils/files.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { loadStudyNotes } from '../studies/run.ts';
import { computeStudyStatus, loadSavedStudies } from '../studies/saved-studies.ts';
import { getClusterDirectory, openSharedFiles, loadSubmissions, type Submission } from './submissions.ts';
import {
  listArrayNames,
  readFailureCause,
  isSlurmTaskActive,
  computeSlurmTaskStates,
  type SlurmTaskState,
} from './task-states.ts';

const MAX_LISTED_FAILURE_COUNT = 10;
const IDLE_GPUS_WARNING =
  'Tasks that were given a GPU ran on the CPU. "likeness doctor", run on such a node with srun, says why.';
const NEVER_STARTED_MESSAGE = 'Their tasks never started.';
const NO_LOG_MESSAGE =
  'Their tasks left no log: they were not submitted, or were cancelled before they started, or the nodes cannot write beside the project.';

function selectSteps(submissions: Submission[], isSelected: (step: Step) => boolean): Step[] {
  const selectedSteps = submissions.flatMap(({ steps }) => [...steps.values()].filter(isSelected));
  return [...new Map(selectedSteps.map((step) => [step.key, step])).values()];
}

interface MergeResult {
  count: number;
  /** The devices that the engine ran on. */
  devices: string[];
}

export async function mergeSlurmResults(
  project: Project,
  submissions: Submission[],
  job: JobContext,
): Promise<MergeResult> {
  const files = openSharedFiles(getClusterDirectory(project));
  const finishedKeys = loadFinishedStepKeys(project);
  const stepsToMerge = selectSteps(
    submissions,
    ({ key, method }) => method.isPersistent && !finishedKeys.has(key) && files.has(key),
  );
  const devices = new Set<string>();
  let mergedCount = 0;
  for (const [index, step] of stepsToMerge.entries()) {
    job.signal.throwIfAborted();
    job.update({ activity: 'Merging results', fraction: index / stepsToMerge.length });
    const executionInfo = (await files.verify(step.key))?.ranOn;
    if (!executionInfo) continue;
    await saveStepResult(project, step, executionInfo, files.getPath(step.key));
    mergedCount++;
    if (step.method.engine) devices.add(executionInfo.device);
  }
  return { count: mergedCount, devices: [...devices] };
}

/** Copies non-persistent trained networks into the step cache, as a local run would. The earliest runs have priority. */
async function cacheNetworks(project: Project, submissions: Submission[], job: JobContext): Promise<void> {
  const files = openSharedFiles(getClusterDirectory(project));
  let remainingBytes = MAX_CACHE_BYTES;
  for (const { key } of selectSteps(
    submissions,
    ({ method }) => method.hasLargeOutput === true && !method.isPersistent,
  )) {
    job.signal.throwIfAborted();
    job.update({ activity: 'Moving trained networks to the cache' });
    if (!files.has(key)) continue;
    remainingBytes -= (await stat(files.getPath(key))).size;
    if (remainingBytes < 0) break;
    if (await files.verify(key))
      await writeFileAtomic(getCachePath(key), (temporaryPath) => copyFile(files.getPath(key), temporaryPath));
  }
  await trimCache();
}

function describeQueue(tasks: QueuedTask[]): string {
  const { running = [], waiting = [], ...others } = Object.groupBy(tasks, ({ phase }) => phase);
  const reasons = uniq(waiting.map(({ reason }) => reason).filter((reason) => reason !== 'None'));
  const jobIds = uniq(tasks.map(({ id }) => id.split('_')[0]));
  const counts = new Intl.ListFormat('en-GB').format([
    `${formatCount(running.length, 'task')} running`,
    ...Object.entries(others).map(([phase, { length }]) => `${length} ${phase}`),
    `${waiting.length} waiting${reasons.length > 0 ? ` (${formatTruncatedList(reasons)})` : ''}`,
  ]);
  return `${counts}, in ${jobIds.length > 1 ? 'jobs' : 'job'} ${jobIds.join(' ')}`;
}

/** Describes a study's remaining steps. `isBlocked` is true if the study cannot finish without being resubmitted. */
async function describeRemainingSteps(
  name: string,
  remainingSteps: Step[],
  tasks: SlurmTaskState[],
): Promise<{ text: string; isBlocked: boolean }> {
  // `tasks` is in submission order, so each step maps to an active task if it has one, or else to its latest task.
  const taskByStepKey = new Map(
    [...tasks, ...tasks.filter(isSlurmTaskActive)].flatMap((task) => task.keys.map((key) => [key, task] as const)),
  );
  const stepsByTask = Map.groupBy(remainingSteps, ({ key }) => taskByStepKey.get(key));
  const queued: QueuedTask[] = [];
  const failures: string[] = [];
  const missing: Step[] = [];
  for (const [task, steps] of stepsByTask) {
    if (task?.queued && !task.isStranded) {
      queued.push(task.queued);
      continue;
    }
    const cause = task && (await readFailureCause(task));
    if (cause) failures.push(`Failed: ${formatStages(steps)}. ${cause}\n    Log: ${task.log}`);
    else missing.push(...steps);
  }
  const isBlocked = failures.length + missing.length > 0;
  const lines = [
    `"${name}" is not finished: ${formatCount(remainingSteps.length, 'step')} left.`,
    ...(queued.length > 0 ? [`Queued: ${describeQueue(queued)}.`] : []),
    ...failures.slice(0, MAX_LISTED_FAILURE_COUNT),
    ...(failures.length > MAX_LISTED_FAILURE_COUNT
      ? [`…and ${failures.length - MAX_LISTED_FAILURE_COUNT} more failed.`]
      : []),
    ...(missing.length > 0
      ? [`Missing: ${formatStages(missing)}. ${failures.length > 0 ? NEVER_STARTED_MESSAGE : NO_LOG_MESSAGE}`]
      : []),
    isBlocked ? 'The same "likeness run --slurm" submits only what is missing.' : 'Collect again later.',
  ];
  return { text: lines.join('\n  '), isBlocked };
}

function formatStages(steps: Step[]): string {
  const stages = [...countOccurrences(steps.map(({ method }) => method.stage))];
  return `${formatCount(steps.length, 'step')} (${formatTruncatedList(stages.map(([stage, count]) => (stages.length > 1 ? `${stage} ${count}` : stage)))})`;
}

/**
 * Saves a study whose steps are finished. As in a local run, it replaces the finished study of the same name only now,
 * and not at all if that study has changed since the submission.
 */
async function finalizeStudy(
  project: Project,
  { study, replaces }: Submission,
  result: Required<JobResult>,
): Promise<string> {
  const findExistingStudy = (): unknown => loadStudyRows(project).find(({ name }) => name === study.name) ?? null;
  if (replaces === hashValue(findExistingStudy())) saveStudyRow(project, study);
  const savedStudy = loadSavedStudies(project).find((candidate) => candidate.study.name === study.name);
  if (!savedStudy || hashValue(findExistingStudy()) !== hashValue(study))
    return `The steps of "${study.name}" are finished, but the project’s study of that name has changed since, and is left as it is.`;
  result.collected.finished.push({ name: study.name, recipe: savedStudy.recipe });
  result.warnings.push(...loadStudyNotes(project, savedStudy));
  if ((await computeStudyStatus(project, savedStudy)).outOfDate)
    result.warnings.push(`The project’s data have changed since "${study.name}" was submitted, so it is out of date.`);
  return `Finished "${study.name}".`;
}

/** Merges the available results, and then throws if a study cannot finish without being resubmitted. */
export async function collectSlurmResults(project: Project, job: JobContext): Promise<JobResult> {
  const clusterDirectory = getClusterDirectory(project);
  const submissions = await loadSubmissions(clusterDirectory);
  if (submissions.length === 0)
    return { summary: 'Nothing to collect: no study of this project is on a cluster.', warnings: [] };
  const result: Required<JobResult> = { summary: '', warnings: [], collected: { finished: [], isWaiting: false } };
  // Results can be merged without Slurm, for example after copying the project and its cluster directory elsewhere.
  const queue = await listQueuedTasks(listArrayNames(submissions)).catch(describeError);
  const { count: mergedCount, devices } = await mergeSlurmResults(project, submissions, job);
  if (devices.includes('cpu') && submissions.every(({ device }) => device === 'auto'))
    result.warnings.push(IDLE_GPUS_WARNING);
  const files = openSharedFiles(clusterDirectory);
  const finishedKeys = loadFinishedStepKeys(project);
  const tasks = computeSlurmTaskStates(
    submissions,
    Array.isArray(queue) ? queue : [],
    (key) => finishedKeys.has(key) || files.has(key),
  );

  const lines = [
    `Merged ${formatCount(mergedCount, 'result')}${devices.length > 0 ? `; the networks ran on ${devices.join(' and ')}` : ''}.`,
  ];
  let isBlocked = false;
  let isComplete = !tasks.some(({ queued }) => queued);
  for (const submission of new Map(submissions.map((entry) => [entry.study.name, entry])).values()) {
    const { study, targets, steps } = submission;
    const remainingSteps = listUnfinishedSteps(
      targets.flatMap((key) => steps.get(key) ?? []),
      ({ key, method }) => finishedKeys.has(key) || (!method.isPersistent && files.has(key)),
    );
    if (remainingSteps.length === 0) {
      lines.push(await finalizeStudy(project, submission, result));
      continue;
    }
    const status = Array.isArray(queue)
      ? await describeRemainingSteps(study.name, remainingSteps, tasks)
      : {
          text: `"${study.name}" has ${formatCount(remainingSteps.length, 'step')} left, which may be queued. ${queue}`,
          isBlocked: true,
        };
    lines.push(status.text);
    result.collected.isWaiting = true;
    isBlocked ||= status.isBlocked;
    isComplete = false;
  }
  if (isBlocked) throw new UserError(lines.join('\n'));
  if (isComplete) {
    await cacheNetworks(project, submissions, job);
    await rm(clusterDirectory, { recursive: true, force: true, maxRetries: 3 });
  } else if (!result.collected.isWaiting) {
    const queued = describeQueue(tasks.flatMap((task) => task.queued ?? []));
    result.warnings.push(`${clusterDirectory} stays until a later collect, for ${queued}.`);
  }
  return { ...result, summary: lines.join('\n') };
}
