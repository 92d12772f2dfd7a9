// Procedures for the task runner, which requests a script and saves each trial as it ends.
import { once } from 'node:events';
import { z } from 'zod';
import { screenSchema } from '../behaviour/tasks/design.ts';
import { trialOutcomeSchema } from '../behaviour/tasks/outcome.ts';
import { buildSessionPlan } from '../behaviour/tasks/plan.ts';
import { buildTaskScript } from '../behaviour/tasks/script.ts';
import {
  insertTaskSessions,
  countFinishedTrials,
  generateParticipantNames,
  loadTaskStimuli,
  getNextCounterbalancingIndex,
  deleteTaskSession,
  saveTrialOutcome,
  loadTaskSession,
  loadTaskSessionRows,
} from '../project/repositories/task-sessions.ts';
import { saveTask, loadTaskDesign } from '../project/repositories/tasks.ts';
import { loadTaskSessionSummary } from '../services/tasks/session-summary.ts';
import { procedure } from './procedure.ts';

export const counterbalancingIndex = z.int('The counterbalancing index must be an integer.').min(1);
/** The name is used in the file names of the participant's trial list and recording. */
export const taskParticipantNameSchema = z
  .string()
  .trim()
  .regex(
    /^[\p{L}\p{N}]([\p{L}\p{N} _.-]{0,38}[\p{L}\p{N}])?$/u,
    'A participant’s name has up to 40 letters, digits, spaces, dots, hyphens and underscores.',
  );

const taskNameSchema = z.string();
const sessionIdSchema = z.string();

export const taskSessionsApi = {
  list: procedure.input(z.object({ task: taskNameSchema })).handler(({ input, context: { session } }) => {
    const project = session.openProject;
    const rows = loadTaskSessionRows(session.openProject, input.task);
    return {
      sessions: rows.map((row) => loadTaskSessionSummary(project, row)),
      next: { participant: generateParticipantNames(project, 1)[0], number: getNextCounterbalancingIndex(rows) },
    };
  }),

  /** Checks that the task fits `screen`, saves the screen, and adds `newParticipant` if given. Returns the new session's id. */
  prepare: procedure
    .input(
      z.object({
        task: taskNameSchema,
        screen: screenSchema,
        newParticipant: z.object({ participant: taskParticipantNameSchema, number: counterbalancingIndex }).nullable(),
      }),
    )
    .handler(({ input: { screen, newParticipant, ...input }, context: { session } }) => {
      const project = session.openProject;
      const design = loadTaskDesign(project, input.task);
      return project.write(() => {
        const taskSession = insertTaskSessions(
          project,
          design,
          newParticipant ? [{ ...newParticipant, exported: false }] : [],
        ).at(0);
        buildTaskScript(
          design,
          taskSession?.plan ?? buildSessionPlan(design, loadTaskStimuli(project, design), 1),
          screen,
        );
        saveTask(project, { ...design, screen }, input.task);
        return taskSession?.id ?? null;
      });
    }),

  /** `width` and `height` are the runner's size in pixels. A null `id` gives a test run, of which nothing is saved. */
  script: procedure
    .input(z.object({ task: taskNameSchema, id: sessionIdSchema.nullable(), width: z.int(), height: z.int() }))
    .handler(({ input: { width, height, ...input }, context: { session } }) => {
      const project = session.openProject;
      const currentDesign = loadTaskDesign(project, input.task);
      const { design, plan } =
        input.id === null
          ? { design: currentDesign, plan: buildSessionPlan(currentDesign, loadTaskStimuli(project, currentDesign), 1) }
          : loadTaskSession(project, input.id);
      const script = buildTaskScript(design, plan, screenSchema.parse({ ...currentDesign.screen, width, height }));
      return { script, done: input.id === null ? 0 : countFinishedTrials(project, input.id) };
    }),

  /** Pauses all jobs while the caller is subscribed. The subscription ends whenever its window closes or crashes. */
  pauseJobs: procedure.handler(async function* ({ context: { session }, signal = new AbortController().signal }) {
    session.queue.pause.pauseUntil(signal);
    yield true;
    if (!signal.aborted) await once(signal, 'abort');
    session.incrementRevision();
  }),

  saveTrial: procedure
    .input(z.object({ id: sessionIdSchema, position: z.int().min(0), outcome: trialOutcomeSchema }))
    .handler(({ input, context: { session } }) =>
      saveTrialOutcome(
        session.openProject,
        loadTaskSession(session.openProject, input.id),
        input.position,
        input.outcome,
      ),
    ),

  finished: procedure
    .input(z.object({ id: sessionIdSchema }))
    .handler(({ input, context }) => countFinishedTrials(context.session.openProject, input.id)),

  remove: procedure
    .input(z.object({ id: sessionIdSchema }))
    .handler(({ input, context }) => context.session.remove((project) => deleteTaskSession(project, input.id))),
};
