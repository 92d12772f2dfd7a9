import type { Project } from '../../../project/project.ts';
import type { ReportContent } from '../../../reports/study-report.ts';
import { buildTestTables } from '../../../reports/test-tables.ts';
import { buildAlignmentTables } from '../../shared/alignment/report/tables.ts';
import type { GuidedFocusResults } from '../results.ts';
import { buildGuidedFocusFigures } from './figures.ts';
import { buildGuidedFocusFindings } from './findings.ts';
import { buildGuidedFocusMethods } from './methods-text.ts';
import { buildSweepTable } from './supervision.ts';

export function buildGuidedFocusReport(
  project: Project,
  results: GuidedFocusResults,
  watermark: string,
): ReportContent {
  return {
    findings: buildGuidedFocusFindings(results),
    notes: results.summary.notes,
    figures: buildGuidedFocusFigures(results, watermark),
    tables: [
      ...buildTestTables(results.summary.tests),
      ...(results.sweep ? [buildSweepTable(results.sweep)] : []),
      ...buildAlignmentTables(results.alignment),
    ],
    methods: buildGuidedFocusMethods(project, results),
  };
}
