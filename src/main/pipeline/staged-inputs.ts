// Workers read files, so a result in the project is copied to a file for them: once, however many steps need it.
import { rm } from 'node:fs/promises';
import type { Project } from '../project/project.ts';
import { copyStepOutput } from '../project/repositories/steps.ts';
import { countOccurrences } from '../utils/arrays.ts';
import { listStepInputs, type Step } from './graph.ts';

interface StagedInputs {
  /** Returns the path of a copy of the result with this key. */
  stageOutput(key: string): Promise<string>;
  /** Removes the copies that this step was the last to need. */
  release(step: Step): Promise<void>;
}

export function createStagedInputs(project: Project, steps: Step[], createScratchPath: () => string): StagedInputs {
  const listInputKeys = (step: Step): string[] => listStepInputs(step).map(({ key }) => key);
  const readerCounts = countOccurrences(steps.flatMap(listInputKeys));
  const copies = new Map<string, Promise<string>>();
  const copyOutput = async (key: string, path = createScratchPath()): Promise<string> => {
    await copyStepOutput(project, key, path);
    return path;
  };
  return {
    stageOutput: (key) => copies.getOrInsertComputed(key, () => copyOutput(key)),
    async release(step) {
      for (const key of listInputKeys(step)) {
        const remainingCount = (readerCounts.get(key) ?? 0) - 1;
        const copy = copies.get(key);
        readerCounts.set(key, remainingCount);
        if (remainingCount === 0 && copy) await rm(await copy, { force: true });
      }
    },
  };
}
