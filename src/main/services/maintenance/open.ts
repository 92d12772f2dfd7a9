// Opens a project and validates its studies, which the project layer cannot parse.
import { CorruptProjectError } from '../../project/errors.ts';
import { Project, type OpenMode } from '../../project/project.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import { parseStudy } from '../../recipes/registry.ts';

/** Returns the saved studies and form drafts whose options fail validation. */
export function listUnreadableStudies(project: Project): Record<'source' | 'name', string>[] {
  const rows = project.queryRows<Record<'source' | 'name' | 'document', string>>(`
    SELECT 'studies' AS source, name, document FROM studies
    UNION ALL SELECT 'settings', key, value FROM settings WHERE key IN ('draft', 'benchmark-draft', 'leaderboard-draft') AND value != 'null'`);
  return rows.filter(({ document }) => {
    try {
      parseStudy(JSON.parse(document) as Record<string, unknown>);
      return false;
    } catch {
      return true;
    }
  });
}

/** Opens a project, and throws if one of its studies or drafts cannot be parsed. */
export function openValidatedProject(path: string, mode: OpenMode): Project {
  const project = new Project(path, mode);
  try {
    const unreadableNames = listUnreadableStudies(project).map(({ name }) => JSON.stringify(name.slice(0, 80)));
    if (unreadableNames.length > 0)
      throw new CorruptProjectError(path, `the settings of ${formatTruncatedList(unreadableNames)} cannot be read`);
    return project;
  } catch (error) {
    project.close();
    throw error;
  }
}
