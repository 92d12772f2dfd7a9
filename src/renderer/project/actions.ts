// Operations on the project file: save as, pack, compact and recover.
import { create } from 'zustand';
import { api, bridge, type Job } from '../api.ts';
import { isJobActive } from '../state/live.ts';
import { showNotice } from '../state/notices.ts';
import { flushDraft, openProject } from '../state/projects.ts';
import type { AnyStudy } from '../state/workspace.ts';

/** The id of the running job that blocks all other actions, or null. */
export const useExclusiveJobId = create<string | null>(() => null);

/** Returns the finished job, or null if it failed or was cancelled. A failure is notified as for any other job. */
async function waitForExclusiveJob(jobId: Promise<string>): Promise<Job | null> {
  const id = await jobId;
  useExclusiveJobId.setState(id);
  try {
    for await (const { jobs } of await api.jobs.watch()) {
      const job = jobs.find((candidate) => candidate.id === id);
      if (!job || !isJobActive(job)) return job?.state === 'done' ? job : null;
    }
    return null;
  } finally {
    useExclusiveJobId.setState(null);
  }
}

const addFileNameSuffix = (path: string, suffix: string): string =>
  `${path.replace(/\.likeness$/, '')} ${suffix}.likeness`;

async function openResultingProject(path: string, job: Job | null): Promise<void> {
  if (!job) return;
  await openProject(path, 'write');
  showNotice(job.warnings.length > 0 ? 'warning' : 'success', job.summary, job.warnings.join('\n\n'));
}

export async function promptSaveAs(currentPath: string): Promise<void> {
  const path = await bridge.chooseCopy('Save as', addFileNameSuffix(currentPath, 'copy'));
  if (!path) return;
  await flushDraft();
  await openResultingProject(path, await waitForExclusiveJob(api.project.saveAs({ path })));
}

export async function promptPackProject(currentPath: string, form: AnyStudy): Promise<void> {
  const path = await bridge.chooseCopy('Pack for an offline computer', addFileNameSuffix(currentPath, 'packed'));
  if (!path) return;
  await flushDraft();
  await waitForExclusiveJob(api.project.pack({ path, form }));
}

export async function startProjectCompaction(unusedResults: boolean): Promise<void> {
  await flushDraft();
  await waitForExclusiveJob(api.project.compact({ unusedResults }));
}

export async function promptRecoverProject(path: string): Promise<void> {
  const outputPath = await bridge.chooseCopy('Recover into a new file', addFileNameSuffix(path, 'recovered'));
  if (outputPath)
    await openResultingProject(outputPath, await waitForExclusiveJob(api.project.recover({ path, to: outputPath })));
}
