// Task designs. A design that has a session is immutable, so that all its participants do the same task.
import { parseTaskDesign, type TaskDesign } from '../../behaviour/tasks/design.ts';
import { hashValue } from '../../utils/digest.ts';
import { UserError } from '../../utils/errors.ts';
import { formatTruncatedList } from '../../../shared/format.ts';
import type { Project } from '../project.ts';
import { insertTombstone } from './removals.ts';

export function loadTaskDesigns(project: Project): TaskDesign[] {
  return project
    .queryRows<{ design: string }>('SELECT design FROM tasks ORDER BY name')
    .map(({ design }) => parseTaskDesign(JSON.parse(design) as TaskDesign));
}

const findTask = (project: Project, name: string): TaskDesign | undefined =>
  loadTaskDesigns(project).find((task) => task.name.toLowerCase() === name.toLowerCase());

export function loadTaskDesign(project: Project, name: string): TaskDesign {
  const task = findTask(project, name);
  if (task) return task;
  throw new UserError(
    `There is no task "${name}". The project has: ${formatTruncatedList(loadTaskDesigns(project).map((design) => design.name)) || 'none'}.`,
  );
}

const hasSessions = (project: Project, name: string): boolean =>
  project.queryValue('SELECT 1 FROM sittings WHERE task = ?', name) === 1;

/** Compares two designs, ignoring the screen. */
export const isSameTask = (a: TaskDesign, b: TaskDesign): boolean =>
  hashValue({ ...a, screen: null }) === hashValue({ ...b, screen: null });

/** `previousName` is the task's name until now, or null for a new task. */
export function saveTask(project: Project, design: TaskDesign, previousName: string | null): void {
  const previousTask = previousName === null ? undefined : findTask(project, previousName);
  const sameNameTask = findTask(project, design.name);
  if (sameNameTask && sameNameTask.name !== previousTask?.name)
    throw new UserError(`There is a task "${sameNameTask.name}" already.`);
  if (previousTask && hasSessions(project, previousTask.name) && !isSameTask(previousTask, design))
    throw new UserError(
      `"${previousTask.name}" has participants, so it cannot be changed. Save the changed task under another name.`,
    );
  project.database.prepare('DELETE FROM tasks WHERE name = ?').run(previousTask?.name ?? null);
  if (previousTask && !sameNameTask) insertTombstone(project, 'task', previousTask.name);
  project.database.prepare('INSERT INTO tasks VALUES (?, ?)').run(design.name, JSON.stringify(design));
}

export function deleteTask(project: Project, name: string): void {
  if (hasSessions(project, name)) throw new UserError(`"${name}" has participants. Remove their sessions first.`);
  project.database.prepare('DELETE FROM tasks WHERE name = ?').run(name);
  insertTombstone(project, 'task', name);
}
