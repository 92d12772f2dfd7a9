import { rm } from 'node:fs/promises';
import { writeFileAtomic } from '../utils/files.ts';
import { translateDatabaseError } from './errors.ts';
import { rebaseLink } from './repositories/image-files.ts';
import { assertPathNotExists, flushDirectoryEntry, flushToDisk } from './atomic-files.ts';
import { Project } from './project.ts';

const PAGES_PER_BACKUP_STEP = 2000;

/** Copies an open project to `path`. `finish` can modify the copy before it is renamed to `path`. */
export async function copyProject(
  project: Project,
  path: string,
  { signal, update }: { signal: AbortSignal; update: (progress: { activity: string; fraction: number }) => void },
  finish?: (copy: Project) => Promise<void>,
): Promise<void> {
  assertPathNotExists(path);
  const handleBackupProgress = ({
    totalPages,
    remainingPages,
  }: Record<'totalPages' | 'remainingPages', number>): number => {
    signal.throwIfAborted();
    update({ activity: 'Copying the project', fraction: 1 - remainingPages / totalPages });
    return PAGES_PER_BACKUP_STEP;
  };
  await writeFileAtomic(path, async (temporaryPath) => {
    try {
      await project.database.backup(temporaryPath, { progress: handleBackupProgress });
      const copy = new Project(temporaryPath, 'write');
      try {
        const updateLink = copy.database.prepare('UPDATE images SET link = ? WHERE id = ?');
        const linkedImages = copy.queryRows<Record<'id' | 'link', string>>(
          'SELECT id, link FROM images WHERE link NOTNULL',
        );
        copy.write(() => linkedImages.forEach(({ id, link }) => updateLink.run(rebaseLink(link, project, copy), id)));
        await finish?.(copy);
      } finally {
        copy.close();
      }
      flushToDisk(temporaryPath);
      assertPathNotExists(path);
    } catch (error) {
      await rm(`${temporaryPath}-journal`, { force: true });
      throw translateDatabaseError(path, error);
    }
  });
  flushDirectoryEntry(path);
}
