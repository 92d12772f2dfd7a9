import { importGaze } from '../import/gaze.ts';
import { importResponses } from '../import/responses.ts';
import { importStimuli } from '../import/stimuli.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { countContents } from '../../project/check.ts';
import type { Project } from '../../project/project.ts';
import { isSimulatedProject, saveSetting } from '../../project/repositories/settings.ts';
import { createFileError } from '../../utils/errors.ts';
import { parseStudy } from '../../recipes/registry.ts';
import { runStudy } from '../studies/run.ts';
import { writeDemoFilesTask } from './worker-tasks.ts';

export const DEMO_STUDY = parseStudy({
  recipe: 'guided-focus',
  network: 'demo-net',
  runs: 10,
  ratios: [0, 0.25, 0.5, 0.75, 1],
  epochs: 200,

  batchSize: 16,
  learningRate: 5e-4,
});

/** Throws if `project` contains real data, which must never be mixed with simulated data. */
export function assertNoRealData(project: Project): void {
  const { images, trials } = countContents(project);
  if (!isSimulatedProject(project) && images + trials > 0)
    throw createFileError(project.path, 'this project holds data already. Give the demo a file of its own.');
}

/** Imports simulated data into `project` with the ordinary importers, and runs a study on it. */
export async function runDemo(project: Project, job: JobContext): Promise<JobResult> {
  if (!isSimulatedProject(project)) {
    project.write(() => {
      saveSetting(project, 'simulated', true);
      saveSetting(project, 'draft', DEMO_STUDY);
    });
  }
  if (countContents(project).trials === 0) {
    job.update({ activity: 'Drawing images and simulating participants' });
    const files = await job.workers.runTask(
      writeDemoFilesTask,
      { directory: job.workers.createScratchPath() },
      ({ fraction }) => job.update({ fraction }),
    );
    await importStimuli(project, files.stimuli, 'simulated', job);
    await importGaze(project, { files: files.recordings, mapping: { cross: { x: 960, y: 540 } } }, job);
    await importResponses(project, { files: [files.responses] }, job);
  }
  return runStudy(project, DEMO_STUDY, job);
}
