// Copies the readable data of a corrupt project into a new file.
import { writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { deleteUnusedBlobs } from '../../project/repositories/blobs.ts';
import { countContents } from '../../project/check.ts';
import { linkPendingData } from '../../project/repositories/image-links.ts';
import { assertPathNotExists, flushDirectoryEntry, flushToDisk } from '../../project/atomic-files.ts';
import { Project } from '../../project/project.ts';
import { deleteOrphanedChunks } from '../../project/repositories/steps.ts';
import { checkFileSize } from '../../utils/limits.ts';
import { writeFileAtomic } from '../../utils/files.ts';
import { formatCount } from '../../../shared/format.ts';
import { recoverTask } from '../../project/worker-tasks.ts';
import { listUnreadableStudies } from './open.ts';

function removeUnreadableStudies(project: Project): string[] {
  return listUnreadableStudies(project).map(({ source, name }) => {
    project.database.prepare(`DELETE FROM ${source} WHERE ${source === 'studies' ? 'name' : 'key'} = ?`).run(name);
    return `Lost: the ${source === 'studies' ? 'study' : 'form'} "${name}", whose settings cannot be read.`;
  });
}

/** Copies the readable data of `path`, which is not modified, to `outputPath`. Losses are listed in `outputPath`.txt. */
export async function recoverProject(path: string, outputPath: string, job: JobContext): Promise<JobResult> {
  for (const targetPath of [outputPath, `${outputPath}.txt`]) assertPathNotExists(targetPath);
  await checkFileSize(path, Infinity);
  job.update({ activity: 'Reading the damaged file' });
  const result: JobResult = { summary: '', warnings: [] };
  await writeFileAtomic(outputPath, async (temporaryPath) => {
    const losses = await job.workers.runTask(recoverTask, { path, draft: temporaryPath }, job.update);
    const project = new Project(temporaryPath, 'write');
    try {
      project.write(() => {
        losses.push(...removeUnreadableStudies(project));
        losses.push(...linkPendingData(project));
        deleteOrphanedChunks(project);
        deleteUnusedBlobs(project);
      });
      const { images, participants, trials, responses, studies } = countContents(project);
      const contents = [
        formatCount(images, 'image'),
        formatCount(participants, 'participant'),
        formatCount(trials, 'trial'),
        formatCount(responses, 'response'),
        formatCount(studies, 'study', 'studies'),
      ];
      result.summary = `Recovered ${contents.join(', ')} into ${outputPath}. ${losses.length > 0 ? `What was lost is listed in ${basename(outputPath)}.txt.` : 'No loss was found.'}`;
      result.warnings = losses;
    } finally {
      project.close();
    }
    flushToDisk(temporaryPath);
    assertPathNotExists(outputPath);
    if (losses.length > 0)
      await writeFile(`${outputPath}.txt`, [`Recovered from ${path}.`, ...losses, ''].join('\n'), { flush: true });
  });
  flushDirectoryEntry(outputPath);
  return result;
}
