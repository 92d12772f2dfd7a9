import { Project } from '../../src/main/project/project.ts';
import type { ReportTable } from '../../src/main/reports/report-table.ts';
import { buildStudyPresentation } from '../../src/main/services/studies/report.ts';
import { loadSavedStudy } from '../../src/main/services/studies/saved-studies.ts';

/** Returns a table's rows by column name; a missing value is null. */
export function parseTable({ columns, rows }: ReportTable) {
  return Array.from(rows, (cells) =>
    Object.fromEntries(
      columns.map((column, index) => [column, Number.isNaN(cells[index]) ? null : (cells[index] ?? null)]),
    ),
  );
}

/**
 * Returns the rows of each table that an export writes for a study, by file path.
 * This takes a fraction of the time of an export, which also draws every figure.
 */
export function loadStudyTables(projectPath: string, studyName = 'guided-focus') {
  const project = new Project(projectPath, 'read');
  try {
    const tables = Object.entries(buildStudyPresentation(project, loadSavedStudy(project, studyName)).tables());
    return Object.fromEntries(tables.map(([path, table]) => [path, parseTable(table)]));
  } finally {
    project.close();
  }
}
