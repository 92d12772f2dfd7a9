import type { Project } from '../../project/project.ts';
import type { StudyOf } from '../../recipes/registry.ts';
import { computeStudyStatus, loadSavedStudies, type StudyStatus } from './saved-studies.ts';
import { listPrimaryVariants } from './trained-runs.ts';

export interface StudyListEntry extends StudyStatus {
  study: StudyOf;
  /** The names of the trained conditions or networks. */
  variants: string[];
}

export function listStudies(project: Project): Promise<StudyListEntry[]> {
  return Promise.all(
    loadSavedStudies(project).map(async (saved) => ({
      study: saved.study,
      variants: listPrimaryVariants(saved).map(({ name }) => name),
      ...(await computeStudyStatus(project, saved)),
    })),
  );
}
