import type { Project } from '../project/project.ts';
import { loadStepValue } from '../project/repositories/steps.ts';
import type { StepKey } from './graph.ts';

/** Returns the saved output of a finished step, typed by its key. */
export function loadResultByKey<Output>(project: Project, key: StepKey<Output>): Output {
  return loadStepValue(project, key) as Output;
}
