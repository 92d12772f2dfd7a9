// The project's saved import settings, with the most recently used first.
import { findSettings, type ImportSettings } from '../../gaze/import-settings.ts';
import type { GazeMapping } from '../../gaze/mapping.ts';
import { UserError } from '../../utils/errors.ts';
import { quoteName, formatTruncatedList } from '../../../shared/format.ts';
import type { Project } from '../project.ts';
import { insertTombstone } from './removals.ts';
import { loadSetting, saveSetting } from './settings.ts';

export function loadImportSettings(project: Project): ImportSettings[] {
  const stored = (loadSetting(project, 'mappings') ?? []) as ImportSettings[] | Record<string, GazeMapping>;
  if (Array.isArray(stored)) return stored;
  // Project formats 1 to 4 saved one mapping for each family of file formats.
  return Object.entries(stored).map(([family, mapping]) => ({
    name: family,
    isNamed: false,
    layouts: [{ family, description: null }],
    mapping,
  }));
}

export function saveImportSettings(project: Project, settings: ImportSettings[]): void {
  project.write(() => saveSetting(project, 'mappings', settings));
}

export function requireImportSettings(saved: ImportSettings[], name: string): ImportSettings {
  const settings = findSettings(saved, name);
  if (settings) return settings;
  const names = saved.map((other) => quoteName(other.name));
  throw new UserError(
    `The project has no import settings named ${quoteName(name)}. It has: ${formatTruncatedList(names, 10) || 'none'}.`,
  );
}

export function renameImportSettings(project: Project, name: string, newName: string): void {
  const saved = loadImportSettings(project);
  const settings = requireImportSettings(saved, name);
  if ((findSettings(saved, newName) ?? settings) !== settings)
    throw new UserError(`The project already has import settings named ${quoteName(newName)}.`);
  project.write(() => {
    saveImportSettings(project, saved.with(saved.indexOf(settings), { ...settings, name: newName, isNamed: true }));
    insertTombstone(project, 'import settings', settings.name);
  });
}

/** Deletes the settings called `name`, or all of them if it is null. Returns the deleted names. */
export function deleteImportSettings(project: Project, name: string | null): string[] {
  const saved = loadImportSettings(project);
  const removed = name === null ? saved : [requireImportSettings(saved, name)];
  project.write(() => {
    saveImportSettings(
      project,
      saved.filter((settings) => !removed.includes(settings)),
    );
    for (const settings of removed) insertTombstone(project, 'import settings', settings.name);
  });
  return removed.map((settings) => settings.name);
}
