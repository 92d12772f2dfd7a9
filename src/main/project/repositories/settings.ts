import { writeWithoutInvalidation } from '../query-cache.ts';
import type { Project } from '../project.ts';

/**
 * `simulated` marks the demo project. The drafts are the studies in the window's forms, and `recipe` names the one in use.
 * `target` is the requested number of participants for each image.
 * @saved settings.key
 */
type SettingKey = 'simulated' | 'draft' | `${string}-draft` | 'recipe' | 'mappings' | 'target';

export function loadSetting(project: Project, key: SettingKey): unknown {
  return JSON.parse(
    (project.queryValue('SELECT value FROM settings WHERE key = ?', key) as string | undefined) ?? 'null',
  );
}

export function saveSetting(project: Project, key: SettingKey, value: unknown): void {
  project.assertWritable();
  // This bypasses `Project.write`: no result depends on a setting, so the panels need not reload.
  writeWithoutInvalidation(project, () =>
    project.database.prepare('INSERT OR REPLACE INTO settings VALUES (?, ?)').run(key, JSON.stringify(value)),
  );
}

export function isSimulatedProject(project: Project): boolean {
  return loadSetting(project, 'simulated') === true;
}
