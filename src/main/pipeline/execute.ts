// Runs the unfinished part of a step graph, and stores the outputs in the project and the cache.
import { rm, writeFile } from 'node:fs/promises';
import type { Project } from '../project/project.ts';
import { loadFinishedStepKeys, saveStep } from '../project/repositories/steps.ts';
import { serialize } from '../io/serialization.ts';
import { getCachePath, isCached, trimCache } from './cache.ts';
import { getInputKeys, listStepInputs, isStep, listUnfinishedSteps, type Step } from './graph.ts';
import type { JobContext } from '../jobs/queue.ts';
import { runSteps, type StepFiles } from './run-steps.ts';
import { createStagedInputs } from './staged-inputs.ts';
import type { ExecutionInfo } from '../jobs/worker-messages.ts';

export function listPendingSteps(project: Project, targets: Step[]): Step[] {
  const finished = loadFinishedStepKeys(project);
  return listUnfinishedSteps(
    targets,
    ({ key, method }) => finished.has(key) || (!method.isPersistent && isCached(key)),
  );
}

export function saveStepResult(
  project: Project,
  step: Step,
  { device, engine }: ExecutionInfo,
  file: string,
): Promise<void> {
  const { key, task, method, parameters, inputs } = step;
  return saveStep(
    project,
    { key, task, version: method.version, parameters, inputs: getInputKeys(inputs), device, engine },
    file,
  );
}

/** Returns the number of steps that it ran. Each persistent step is saved in the project as soon as it ends. */
export async function executeSteps(project: Project, targets: Step[], job: JobContext): Promise<number> {
  const pending = listPendingSteps(project, targets);
  if (pending.length === 0) return 0;
  const { workers } = job;
  const finished = loadFinishedStepKeys(project);
  const unfinished = new Set(pending);
  const evictable = new Set<string>();
  const stagedInputs = createStagedInputs(project, pending, () => workers.createScratchPath());

  const getStepFiles = (step: Step): StepFiles => {
    const { key, method } = step;
    const temporaryPaths: string[] = [];
    const createTemporaryPath = (): string => temporaryPaths[temporaryPaths.push(workers.createScratchPath()) - 1];
    const output = method.isPersistent ? createTemporaryPath() : getCachePath(key);
    return {
      output,
      checkpoint: getCachePath(`${key}.checkpoint`),
      async stageInput(input) {
        // A step that is now only cached may still be in the project, if an earlier version saved it there.
        if (isStep(input) && !input.method.isPersistent && !finished.has(input.key)) return getCachePath(input.key);
        if (isStep(input)) return stagedInputs.stageOutput(input.key);
        const path = createTemporaryPath();
        await writeFile(path, serialize(input.read()));
        return path;
      },
      async commitOutput(executionInfo) {
        if (method.isPersistent) await saveStepResult(project, step, executionInfo, output);
        await Promise.all(temporaryPaths.map((path) => rm(path, { force: true })));
        await stagedInputs.release(step);
        unfinished.delete(step);
        if (!method.hasLargeOutput) return;
        const needed = new Set([...unfinished].flatMap(listStepInputs).map((input) => input.key));
        await trimCache({ needed, evictable: evictable.add(key) });
      },
    };
  };
  await runSteps(pending, getStepFiles, job);
  await trimCache();
  return pending.length;
}
