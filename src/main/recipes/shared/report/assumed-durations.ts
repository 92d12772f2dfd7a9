import { NEXT_ONSET } from '../../../gaze/fixation-durations.ts';
import { loadAssumedDurations } from '../../../project/repositories/gaze.ts';
import type { Project } from '../../../project/project.ts';
import { formatCount } from '../../../../shared/format.ts';

/** Returns the methods' sentences on the recordings of `images` whose fixations were given a duration at import. */
export function describeAssumedDurations(project: Project, images: { id: string }[], block: string | null): string[] {
  const imageIds = images.map(({ id }) => id);
  return loadAssumedDurations(project, imageIds, block).map(({ duration, recordingCount }) => {
    const assumption = duration === NEXT_ONSET ? 'until the next one’s onset' : `${duration} ms`;
    return `In ${formatCount(recordingCount, 'recording')}, fixations that had no duration were assumed to last ${assumption}.`;
  });
}
