// Exports a task for the eye tracker's software: a trial list for each participant, and the images at their displayed size.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chunk } from 'es-toolkit';
import { stringify } from 'yaml';
import guide from '../../../../docs/tracker-guide.md?raw';
import type { TaskDesign, TaskScreen } from '../../behaviour/tasks/design.ts';
import { buildTaskScript, type StimulusImageSpec, type NoiseMaskSpec } from '../../behaviour/tasks/script.ts';
import { writeExport, type ExportDestination } from '../export/export-directory.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { getTaskLayout } from '../export/unrecorded-exports.ts';
import type { StimulusFileRequest } from '../../manipulations/render-stimuli.ts';
import { loadImageBytes } from '../../project/repositories/image-files.ts';
import { loadImageById } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import type { TaskSession } from '../../project/repositories/task-sessions.ts';
import { stripExtension } from '../../stimuli/image-names.ts';
import { hashValue } from '../../utils/digest.ts';
import { awaitAllOrThrow } from '../../utils/errors.ts';
import { createOutputPath } from '../../utils/files.ts';
import { formatCount } from '../../../shared/format.ts';
import { writeCsv } from '../../io/tables/write-csv.ts';
import { buildResponseList, buildTrialList, type ListRow } from './trial-list.ts';
import { writeStimulusImagesTask } from '../../manipulations/worker-tasks.ts';

type DisplayedStimulus = StimulusImageSpec | NoiseMaskSpec;

const IMAGES_PER_TASK = 8;
const MAX_CONCURRENT_TASK_COUNT = 4;

/** Experiment Builder's library is flat, so the name includes a digest that distinguishes images, also across exports. */
function buildFileName(project: Project, stimulus: DisplayedStimulus): string {
  const stem = stimulus.kind === 'noise' ? 'mask' : stripExtension(loadImageById(project, stimulus.image).path);
  const asciiStem = stem
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^a-z0-9]+/gi, '_')
    .slice(-40);
  return `${asciiStem}_${hashValue(stimulus).slice(0, 10)}.png`;
}

async function writeStimuli(
  project: Project,
  files: Map<string, DisplayedStimulus>,
  outputDirectory: string,
  job: JobContext,
): Promise<void> {
  let writtenCount = 0;
  const writeBatch = async (batch: [string, DisplayedStimulus][]): Promise<void> => {
    const stimuli: StimulusFileRequest[] = [];
    for (const [name, stimulus] of batch) {
      const path = join(outputDirectory, name);
      if (stimulus.kind === 'noise') {
        stimuli.push({ ...stimulus, path });
        continue;
      }
      const image = loadImageById(project, stimulus.image);
      const file = job.workers.createScratchPath();
      await writeFile(file, loadImageBytes(project, image));
      stimuli.push({ ...stimulus, path, file, digest: image.digest, decoding: image.decoding });
    }
    await job.workers.runTask(writeStimulusImagesTask, { pictures: stimuli });
    for (const stimulus of stimuli) if (stimulus.kind === 'shown') await rm(stimulus.file);
    job.update({ activity: 'Writing images', fraction: (writtenCount += batch.length) / files.size });
  };
  await mkdir(outputDirectory, { recursive: true });
  for (const batches of chunk(chunk([...files], IMAGES_PER_TASK), MAX_CONCURRENT_TASK_COUNT))
    await awaitAllOrThrow(batches.map(writeBatch));
}

async function writeListInBothFormats(outputDirectory: string, name: string, rows: ListRow[]): Promise<void> {
  const columns = Object.keys(rows[0]);
  const cells = rows.map((row) => Object.values(row));
  await writeCsv(await createOutputPath(outputDirectory, `psychopy/${name}.csv`), columns, cells);
  await writeCsv(await createOutputPath(outputDirectory, `experiment-builder/${name}.txt`), columns, cells, '\t');
}

interface TrackerExport {
  design: TaskDesign;
  sessions: TaskSession[];
  screen: TaskScreen;
}

/** Returns the number of images written. */
async function writeTrackerFiles(
  project: Project,
  { design, sessions, screen }: TrackerExport,
  outputDirectory: string,
  job: JobContext,
): Promise<number> {
  const files = new Map<string, DisplayedStimulus>();
  const fileNameByKey = new Map<string, string>();
  const registerFile = (stimulus: DisplayedStimulus): string => {
    const name = fileNameByKey.getOrInsertComputed(JSON.stringify(stimulus), () => buildFileName(project, stimulus));
    files.set(name, stimulus);
    return name;
  };
  for (const [index, session] of sessions.entries()) {
    job.signal.throwIfAborted();
    const script = buildTaskScript(session.design, session.plan, screen);
    await writeListInBothFormats(
      outputDirectory,
      `lists/${session.participant}`,
      buildTrialList(session, script, registerFile),
    );
    if (index === 0 && design.answerBy === 'mouse')
      await writeListInBothFormats(outputDirectory, 'answers', buildResponseList(script, registerFile));
  }
  await writeStimuli(project, files, join(outputDirectory, 'pictures'), job);
  await writeFile(join(outputDirectory, 'task.yaml'), stringify({ ...design, screen }));
  await writeFile(join(outputDirectory, 'guide.md'), guide);
  return files.size;
}

export function exportForTracker(
  project: Project,
  request: TrackerExport,
  destination: ExportDestination,
  job: JobContext,
): Promise<JobResult> {
  const { name } = request.design;
  const plan = { kind: `task ${name}`, findLayouts: () => [getTaskLayout(name)] };
  return writeExport(destination, plan, job, async (stagingDirectory) => {
    const imageCount = await writeTrackerFiles(project, request, stagingDirectory, job);
    return {
      summary: `Exported the lists of ${formatCount(request.sessions.length, 'participant')} and ${formatCount(imageCount, 'image')} to ${destination.directory}. Its guide.md says how to use them.`,
      warnings: [],
    };
  });
}
