// The queries that apply only to a guided-focus study.
import type { DrillDownQuery } from '../../../shared/figures/spec.ts';
import type { Project } from '../../project/project.ts';
import { guidedFocusRecipe } from '../../recipes/guided-focus/index.ts';
import { findImagesForPoint } from '../../recipes/guided-focus/report/drill-down.ts';
import type { GuidedFocusResults, GuidedFocusSummary } from '../../recipes/guided-focus/results.ts';
import { parseStudy } from '../../recipes/registry.ts';
import { UserError } from '../../utils/errors.ts';
import { loadSavedStudy } from './saved-studies.ts';
import type { SplitPreview } from './split-preview.ts';

function loadResults(project: Project, studyName: string): GuidedFocusResults {
  return guidedFocusRecipe.loadResults(project, loadSavedStudy(project, studyName, guidedFocusRecipe.name));
}

export function loadStudySummary(project: Project, studyName: string): GuidedFocusSummary {
  return loadResults(project, studyName).summary;
}

/** Returns the test images that contribute to a point, bar or cell of a figure. */
export function loadDrillDownImages(
  project: Project,
  studyName: string,
  query: DrillDownQuery,
): ReturnType<typeof findImagesForPoint> {
  return findImagesForPoint(project, loadResults(project, studyName), query);
}

/** Returns the train/test split that `document` would give, or null if the project's images do not allow the study. */
export async function previewSplit(project: Project, document: Record<string, unknown>): Promise<SplitPreview | null> {
  const { loadSplitPreview } = await import('./split-preview.ts');
  try {
    return await loadSplitPreview(project, parseStudy({ ...document, recipe: guidedFocusRecipe.name }));
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
