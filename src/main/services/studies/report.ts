// Builds everything that is shown of a finished study: in the window, in report.html and in the exported tables.
import type { FigureSpec } from '../../../shared/figures/spec.ts';
import type { Project } from '../../project/project.ts';
import { isSimulatedProject } from '../../project/repositories/settings.ts';
import { getRecipe, type SavedStudyOf } from '../../recipes/registry.ts';
import type { ReportTable } from '../../reports/report-table.ts';
import type { StudyReport } from '../../reports/study-report.ts';
import { IDENTITY_PSEUDONYMIZER } from '../export/pseudonyms.ts';

interface StudyPresentation {
  report: StudyReport;
  /** Returns the tables of results, by their path in the study's directory. */
  tables: () => Record<string, ReportTable>;
  /** Returns the figures of saliency maps over images. The window draws its own, so only an export needs these. */
  sheets: () => Promise<FigureSpec[]>;
}

export function usesSimulatedResponses(project: Project, saved: SavedStudyOf): boolean {
  return getRecipe(saved).usesSimulatedResponses(project, saved.manifest);
}

export function buildWatermark(project: Project, saved: SavedStudyOf, isOutOfDate: boolean): string {
  const simulated = isSimulatedProject(project)
    ? 'Simulated data'
    : usesSimulatedResponses(project, saved) && 'Simulated responses';
  return [simulated, isOutOfDate && 'Out of date'].filter(Boolean).join(' · ');
}

export function buildStudyPresentation(
  project: Project,
  saved: SavedStudyOf,
  isOutOfDate = false,
  pseudonyms = IDENTITY_PSEUDONYMIZER,
): StudyPresentation {
  const recipe = getRecipe(saved);
  const watermark = buildWatermark(project, saved, isOutOfDate);
  const results = recipe.loadResults(project, saved);
  const reportedResults = pseudonyms.isEnabled
    ? (recipe.pseudonymizeResults?.(results, pseudonyms.getPseudonym) ?? results)
    : results;
  return {
    report: { name: saved.study.name, watermark, ...recipe.buildReport(project, reportedResults, watermark) },
    tables: () => recipe.buildTables(project, results),
    sheets: () => recipe.buildImageGrids?.(project, saved, watermark) ?? Promise.resolve([]),
  };
}
