import type { FigureSpec } from '../../shared/figures/spec.ts';
import type { TestTable } from './test-tables.ts';

export interface MethodsSection {
  title: string;
  text: string;
}

/** The part of a report that a recipe builds. */
export interface ReportContent {
  findings: string[];
  notes: string[];
  figures: FigureSpec[];
  /** The first table holds the primary tests. */
  tables: TestTable[];
  methods: MethodsSection[];
}

export interface StudyReport extends ReportContent {
  name: string;
  /** The watermark that marks results as simulated or out of date; empty if they are neither. */
  watermark: string;
}
