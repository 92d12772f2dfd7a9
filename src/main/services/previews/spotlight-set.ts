import { writeFile } from 'node:fs/promises';
import { formatCount } from '../../../shared/format.ts';
import { CONDITIONS } from '../../manipulations/index.ts';
import { linkPendingData } from '../../project/repositories/image-links.ts';
import { saveImages, loadStoredImages } from '../../project/repositories/images.ts';
import { loadPresentationIds } from '../../project/repositories/presentations.ts';
import { assignFileNames } from '../../stimuli/image-names.ts';
import { readStimuliTask } from '../../stimuli/worker-tasks.ts';
import { UserError } from '../../utils/errors.ts';
import { createOutputPath } from '../../utils/files.ts';
import { storeFilesAndAddRows } from '../import/stimuli.ts';
import type { Session } from '../session.ts';
import { renderSpotlightImage, type SpotlightRequest } from './spotlight-images.ts';

/**
 * Starts a job that stores the spotlight images of `request.set` as a new set, and returns the job's id.
 * The pixels are stored so that every participant sees the same images, even if more gaze is imported later.
 */
export function startSpotlightSetJob(
  session: Session,
  request: Omit<SpotlightRequest, 'image'> & { set: string },
): string {
  const title = `Make the ${CONDITIONS[request.condition].title} set`;
  return session.startChange({ title, queueName: 'data' }, async (project, job) => {
    const setName = `${request.set} ${request.condition}`;
    const presentationsByImageId = loadPresentationIds(project, request.gazeBlock);
    const images = loadStoredImages(project, request.set).filter(
      ({ id, excluded }) => presentationsByImageId.has(id) && excluded === null,
    );
    if (images.length === 0) throw new UserError(`No image of "${request.set}" has gaze, which a spotlight requires.`);
    if (loadStoredImages(project, setName).length > 0)
      throw new UserError(`The project has a set "${setName}" already. Remove it before creating it again.`);
    const directory = job.workers.createScratchPath();
    const names = assignFileNames(images);
    const sourceImagesByPath = new Map(
      images.map((image) => [`${names.get(image) ?? ''}_${request.condition}.png`, image]),
    );
    let renderedCount = 0;
    for (const [path, image] of sourceImagesByPath) {
      job.signal.throwIfAborted();
      const png = await renderSpotlightImage(project, { ...request, image: image.id }, image);
      await writeFile(await createOutputPath(directory, path), png);
      job.update({ activity: 'Blurring', fraction: ++renderedCount / images.length });
    }
    const stimuli = await job.workers.runTask(readStimuliTask, {
      directory,
      storedModes: {},
      outputDirectory: directory,
    });
    for (const image of stimuli.images) image.labels = sourceImagesByPath.get(image.path) ?? null;
    const warnings = await storeFilesAndAddRows(project, stimuli.images, job, () => {
      saveImages(project, setName, stimuli);
      return linkPendingData(project, loadStoredImages(project, setName));
    });
    return { summary: `Made ${formatCount(images.length, 'image')} in the set "${setName}".`, warnings };
  });
}
