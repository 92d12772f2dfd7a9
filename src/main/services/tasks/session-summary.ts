import { countDroppedFrames, isMistimed } from '../../behaviour/tasks/outcome.ts';
import { getTrialItem } from '../../behaviour/tasks/plan.ts';
import type { Project } from '../../project/project.ts';
import { loadTrialOutcomes, loadTaskSession, type TaskSessionRow } from '../../project/repositories/task-sessions.ts';
import { mean } from '../../statistics/descriptive.ts';

export interface TaskSessionSummary extends TaskSessionRow {
  /** The number of completed trials. */
  done: number;
  /** The number of planned trials. */
  total: number;
  /** NaN for a continuum, which has no correct response. */
  accuracy: number;
  droppedFrameTrialCount: number;
  mistimedTrialCount: number;
  isUnsynchronised: boolean;
  /** Whether the project has gaze data for this participant. */
  isRecorded: boolean;
}

export function loadTaskSessionSummary(project: Project, row: TaskSessionRow): TaskSessionSummary {
  const { plan } = loadTaskSession(project, row.id);
  const outcomes = loadTrialOutcomes(project, row.id);
  const mainOutcomes = outcomes.filter(({ position }) => !plan.trials[position].practice);
  const scoredOutcomes = plan.material.continuum === null ? mainOutcomes.filter((outcome) => !isMistimed(outcome)) : [];
  const hasGazeSql = 'SELECT 1 FROM trials WHERE participant = ? COLLATE NOCASE';
  return {
    ...row,
    done: outcomes.length,
    total: plan.trials.length,
    accuracy: mean(
      scoredOutcomes.map(({ position, response }) =>
        Number(response === getTrialItem(plan, plan.trials[position]).category),
      ),
    ),
    droppedFrameTrialCount: mainOutcomes.filter((outcome) => countDroppedFrames(outcome) > 0).length,
    mistimedTrialCount: mainOutcomes.filter(isMistimed).length,
    isUnsynchronised: outcomes.some(({ synchronised }) => !synchronised),
    isRecorded: row.exported && project.queryValue(hasGazeSql, row.participant) === 1,
  };
}
