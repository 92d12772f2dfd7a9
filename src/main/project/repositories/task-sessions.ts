// A task session is one participant's run of a task: its plan, and each trial's outcome.
import { randomUUID } from 'node:crypto';
import { range } from 'es-toolkit';
import type { TaskDesign } from '../../behaviour/tasks/design.ts';
import { isMistimed, type TrialOutcome } from '../../behaviour/tasks/outcome.ts';
import { getTrialItem, buildSessionPlan, type TaskStimuli, type SessionPlan } from '../../behaviour/tasks/plan.ts';
import { UserError } from '../../utils/errors.ts';
import { formatBlockLabel } from '../../behaviour/exposure.ts';
import { loadParticipants, createParticipantCanonicalizer } from './participants.ts';
import type { Project } from '../project.ts';
import { insertTombstone } from './removals.ts';
import { createResponseWriter } from './responses.ts';
import { buildTaskStimuli } from './task-stimuli.ts';

export interface TaskSessionRow {
  id: string;
  task: string;
  participant: string;
  /** The counterbalancing index, from 1. */
  number: number;
  /** Whether its trial list was exported to the tracker's software. */
  exported: boolean;
  madeAt: string;
  /** The reason for excluding the participant, or null. */
  excluded: string | null;
}

export interface TaskSession extends TaskSessionRow {
  design: TaskDesign;
  plan: SessionPlan;
}

const COLUMNS = `id, task, participant, number, exported, made_at AS madeAt,
  (SELECT reason FROM exclusions WHERE kind = 'participant' AND subject = participant) AS excluded`;

const parseFlags = <Row extends TaskSessionRow>(row: Row): Row => ({
  ...row,
  exported: Number(row.exported) === 1,
});

export function loadTaskSessionRows(project: Project, task: string | null = null): TaskSessionRow[] {
  const sql = `SELECT ${COLUMNS} FROM sittings WHERE task = ifnull(?, task) ORDER BY task, number, made_at`;
  return project.queryRows<TaskSessionRow>(sql, task).map(parseFlags);
}

export function loadTaskSession(project: Project, id: string): TaskSession {
  const sql = `SELECT ${COLUMNS}, design, plan FROM sittings WHERE id = ?`;
  const row = project.queryRows<TaskSessionRow & Record<'design' | 'plan', string>>(sql, id).at(0);
  if (!row) throw new UserError('That session is no longer in the project.');
  return {
    ...parseFlags(row),
    design: JSON.parse(row.design) as TaskDesign,
    plan: JSON.parse(row.plan) as SessionPlan,
  };
}

/** Returns the stimuli of the task's first session, or if it has none, those that the project has now. */
export function loadTaskStimuli(project: Project, design: TaskDesign): TaskStimuli {
  const firstSessionStimuli = project.queryValue(
    "SELECT plan -> 'material' FROM sittings WHERE task = ? ORDER BY made_at, id",
    design.name,
  );
  return typeof firstSessionStimuli === 'string'
    ? (JSON.parse(firstSessionStimuli) as TaskStimuli)
    : buildTaskStimuli(project, design);
}

/** Returns the lowest unused counterbalancing index. An excluded participant's index passes to the next participant. */
export function getNextCounterbalancingIndex(sessions: TaskSessionRow[]): number {
  const usedIndices = new Set(
    sessions.flatMap(({ number: counterbalancingIndex, excluded }) => (excluded === null ? counterbalancingIndex : [])),
  );
  let counterbalancingIndex = 1;
  while (usedIndices.has(counterbalancingIndex)) counterbalancingIndex++;
  return counterbalancingIndex;
}

/** Returns `count` unused names such as p01, which are short enough for an EyeLink's file names. */
export function generateParticipantNames(project: Project, count: number): string[] {
  const existingNames = [
    ...loadParticipants(project).map(({ name }) => name),
    ...loadTaskSessionRows(project).map(({ participant }) => participant),
  ];
  const usedNames = new Set(existingNames.map((name) => name.toLowerCase()));
  const names = range(usedNames.size + Math.max(0, count)).map((index) => `p${String(index + 1).padStart(2, '0')}`);
  return names.filter((name) => !usedNames.has(name)).slice(0, Math.max(0, count));
}

export interface NewParticipant {
  participant: string;
  number?: number;
  exported: boolean;
}

export function insertTaskSessions(
  project: Project,
  design: TaskDesign,
  newParticipants: NewParticipant[],
): TaskSession[] {
  const stimuli = loadTaskStimuli(project, design);
  const canonicalizeName = createParticipantCanonicalizer(project);
  return newParticipants.map(({ participant, number: requestedIndex, exported }) => {
    const existingSessions = loadTaskSessionRows(project, design.name);
    if (existingSessions.some((other) => other.participant.toLowerCase() === participant.toLowerCase()))
      throw new UserError(
        `${participant} has a session of "${design.name}" already. Resume that one, or choose another name.`,
      );
    const id = randomUUID();
    const counterbalancingIndex = requestedIndex ?? getNextCounterbalancingIndex(existingSessions);
    const documents = [design, buildSessionPlan(design, stimuli, counterbalancingIndex)].map((document) =>
      JSON.stringify(document),
    );
    project.database
      .prepare('INSERT INTO sittings VALUES (?, ?, ?, ?, ?, ?, ?, ?)')
      .run(
        id,
        design.name,
        canonicalizeName(participant),
        counterbalancingIndex,
        Number(exported),
        ...documents,
        new Date().toISOString(),
      );
    return loadTaskSession(project, id);
  });
}

export function deleteTaskSession(project: Project, id: string): void {
  for (const table of ['sittings', 'response_tables'])
    project.database.prepare(`DELETE FROM ${table} WHERE id = ?`).run(id);
  insertTombstone(project, 'sitting', id);
}

export const countFinishedTrials = (project: Project, id: string): number =>
  project.queryValue('SELECT count(*) FROM sitting_trials WHERE sitting_id = ?', id) as number;

export function loadTrialOutcomes(
  project: Project,
  id: string,
): (TrialOutcome & { position: number; finishedAt: string })[] {
  const sql =
    'SELECT position, finished_at AS finishedAt, outcome FROM sitting_trials WHERE sitting_id = ? ORDER BY position';
  return project
    .queryRows<{ position: number; finishedAt: string; outcome: string }>(sql, id)
    .map(({ outcome, ...row }) => ({ ...row, ...(JSON.parse(outcome) as TrialOutcome) }));
}

/** Bypasses `Project.write`, after which the panels would reload and compete with the next trial for the CPU. */
export function saveTrialOutcome(
  project: Project,
  session: TaskSession,
  position: number,
  outcome: TrialOutcome,
): void {
  const { id, task, participant, design, plan } = session;
  const trial = plan.trials.at(position);
  project.assertWritable();
  if (!trial || position !== countFinishedTrials(project, id))
    throw new UserError(`Trial ${position + 1} is not the next of this session.`);
  const { set, continuum, choices } = plan.material;
  const { id: imageId, path, level } = getTrialItem(plan, trial);
  const condition = design.conditions[trial.condition];
  const save = project.database.transaction(() => {
    project.database
      .prepare('INSERT INTO sitting_trials VALUES (?, ?, ?, ?)')
      .run(id, position, new Date().toISOString(), JSON.stringify(outcome));
    if (trial.practice || isMistimed(outcome)) return;
    const table = { id, name: `${task}: ${participant}`, set, upper: continuum === null ? null : choices[1].category };
    const insertResponse = createResponseWriter(project, { ...table, simulated: false });
    const response = {
      participant,
      imageName: path,
      level: level ?? NaN,
      continuum,
      condition,
      count: 1,
      block: formatBlockLabel(design.blocks[trial.block].name, condition),
      response: outcome.response,
      responseMs: outcome.responseMs ?? NaN,
      shownMs: outcome.timing.image?.ms ?? NaN,
    };
    insertResponse(response, position);
    project.database
      .prepare('INSERT OR IGNORE INTO response_links SELECT id, ?, path FROM images WHERE id = ?')
      .run(id, imageId);
  });
  save.immediate();
}
