// Reclaims the space of removed data and unused results in a project file.
import { statSync } from 'node:fs';
import { isStep, type StepInput } from '../../pipeline/graph.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { deleteUnusedBlobs } from '../../project/repositories/blobs.ts';
import type { Project } from '../../project/project.ts';
import { deleteUnreachableSteps, deleteOrphanedChunks } from '../../project/repositories/steps.ts';
import { loadStudyRows } from '../../project/repositories/studies.ts';
import { UserError } from '../../utils/errors.ts';
import { formatCount } from '../../../shared/format.ts';
import { buildStudyPlan } from '../../recipes/registry.ts';
import { getSavedWeights, loadSavedStudies } from '../studies/saved-studies.ts';
import { compactTask } from '../../project/worker-tasks.ts';

/** Returns the keys of the steps that hold each study's results, and of those that re-running it would need. */
async function listUsedStepKeys(project: Project): Promise<string[]> {
  const manifestKeys = loadStudyRows(project).flatMap(({ manifest }) => manifest.match(/[0-9a-f]{64}/g) ?? []);
  const plannedKeys = new Set<string>();
  const visitInput = (input: StepInput): void => {
    if (!isStep(input) || plannedKeys.has(input.key)) return;
    plannedKeys.add(input.key);
    Object.values(input.inputs).flat().forEach(visitInput);
  };
  for (const savedStudy of loadSavedStudies(project)) {
    try {
      (await buildStudyPlan(savedStudy.study, project, getSavedWeights(savedStudy))).targets.forEach(visitInput);
    } catch (error) {
      // The study cannot be planned with the current data, so only the steps in its manifest are in use.
      if (!(error instanceof UserError)) throw error;
    }
  }
  return [...manifestKeys, ...plannedKeys];
}

const formatMegabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/** Removes unreferenced data and rewrites the project file. No other job may be running. */
export async function compactProject(
  project: Project,
  removesUnusedResults: boolean,
  job: JobContext,
): Promise<JobResult> {
  job.update({ activity: 'Finding unused data' });
  const originalBytes = statSync(project.path).size;
  const usedKeys = removesUnusedResults ? await listUsedStepKeys(project) : null;
  job.signal.throwIfAborted();
  // This bypasses `project.write`, which would make the window reload and block on the file while it is rewritten.
  const removedCount = project.database.transaction(() => {
    const stepCount = usedKeys ? deleteUnreachableSteps(project, usedKeys) : 0;
    deleteOrphanedChunks(project);
    deleteUnusedBlobs(project);
    return stepCount;
  })();
  job.update({ activity: 'Rewriting the file', fraction: 0.3 });
  await job.workers.runTask(compactTask, { path: project.path });
  const removalText = removesUnusedResults ? ` Removed ${formatCount(removedCount, 'result')} that no study uses.` : '';
  return {
    summary: `Compacted from ${formatMegabytes(originalBytes)} to ${formatMegabytes(statSync(project.path).size)}.${removalText}`,
    warnings: [],
  };
}
