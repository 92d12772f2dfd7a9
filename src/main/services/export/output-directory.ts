// Helpers that plain and pseudonymised exports share.
import { formatImagePath } from '../../project/repositories/image-links.ts';
import { loadStoredImages } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { createOutputPath } from '../../utils/files.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import { writeCsv } from '../../io/tables/write-csv.ts';
import { buildNamePattern, loadParticipantNames, type Pseudonymizer } from './pseudonyms.ts';
import type { ReportTable } from '../../reports/report-table.ts';

/** Returns a warning about images whose set or path contains a participant's name, which is not pseudonymised. */
export function describeNamedImages(project: Project, pseudonymizer: Pseudonymizer): string[] {
  if (!pseudonymizer.isEnabled) return [];
  const namePattern = buildNamePattern(loadParticipantNames(project));
  const matchingPaths = loadStoredImages(project)
    .map(formatImagePath)
    .filter((path) => path.search(namePattern) >= 0);
  return matchingPaths.length > 0
    ? [`Images keep their names, and these are named like a participant: ${formatTruncatedList(matchingPaths)}.`]
    : [];
}

/** Writes `tables`, keyed by relative path. All CSV files of an export go through here, so that all are pseudonymised. */
export async function writeTables(
  outputDirectory: string,
  tables: Record<string, ReportTable>,
  pseudonymizer: Pseudonymizer,
  signal: AbortSignal,
): Promise<void> {
  for (const [path, table] of Object.entries(tables)) {
    signal.throwIfAborted();
    const { columns, rows } = pseudonymizer.table(table);
    await writeCsv(await createOutputPath(outputDirectory, path), columns, rows);
  }
}

const MAX_DIRECTORY_NAME_LENGTH = 80;

/** Returns a function that converts titles to directory names, which are unique even on a case-insensitive file system. */
export function createDirectoryNamer(reservedNames: string[]): (title: string, suffix?: string) => string {
  const usedNames = new Set(reservedNames);
  return (title, suffix = '') => {
    const words = title.match(/[\p{L}\p{N}_]+(?:\.\d+)*/gu) ?? ['model'];
    const stem = words.join('-').slice(0, MAX_DIRECTORY_NAME_LENGTH) + suffix;
    let name = stem;
    for (let count = 2; usedNames.has(foldCase(name)); count++) name = `${stem}-${count}`;
    usedNames.add(foldCase(name));
    return name;
  };
}
