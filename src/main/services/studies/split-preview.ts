// Previews the train/test split that a study's options give, and the groups of near-duplicates.
import type { StoredImage } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { loadDesignAndResponses } from '../../recipes/guided-focus/load-design.ts';
import type { GuidedFocusOptions } from '../../recipes/guided-focus/options.ts';
import { StepBuilder } from '../../steps/step-builder.ts';
import { loadWeightsToPlan } from './saved-studies.ts';

/** Every value is an image id. */
export interface SplitPreview {
  test: string[];
  fineTuning: string[];
  duplicateGroups: string[][];
}

const getIds = (images: StoredImage[]): string[] => images.map(({ id }) => id);

export async function loadSplitPreview(project: Project, study: GuidedFocusOptions): Promise<SplitPreview> {
  const [weights] = await loadWeightsToPlan(project, study);
  const { design } = await loadDesignAndResponses(
    study,
    project,
    new StepBuilder(project, study, study.gazeBlock),
    weights,
  );
  return {
    test: getIds(design.test),
    fineTuning: getIds(design.fineTuning),
    duplicateGroups: design.duplicateGroups.map(getIds),
  };
}
