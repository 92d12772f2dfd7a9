// Procedures that design tasks and export them for the eye tracker's software.
import { z } from 'zod';
import { PARADIGMS, parseTaskDesign, screenSchema, type TaskDesign } from '../behaviour/tasks/design.ts';
import { getCounterbalancingPeriod, buildSessionPlan } from '../behaviour/tasks/plan.ts';
import { buildTaskScript } from '../behaviour/tasks/script.ts';
import { expandConditions } from '../manipulations/conditions.ts';
import {
  insertTaskSessions,
  generateParticipantNames,
  loadTaskStimuli,
  loadTaskSession,
  loadTaskSessionRows,
} from '../project/repositories/task-sessions.ts';
import { loadTaskDesigns, deleteTask, saveTask, loadTaskDesign } from '../project/repositories/tasks.ts';
import { countOccurrences } from '../utils/arrays.ts';
import { describeError, UserError } from '../utils/errors.ts';
import { exportDestinationSchema, procedure } from './procedure.ts';
import { taskParticipantNameSchema } from './task-sessions.ts';
import { createSpotlightSet } from './spotlight.ts';

const documentSchema = z.record(z.string(), z.unknown());
export const participantCount = z.int().min(1).max(2000);

function parseTaskDocument(taskDocument: Record<string, unknown>): TaskDesign {
  const design = parseTaskDesign(taskDocument);
  return { ...design, conditions: expandConditions(design.conditions) };
}

/** A 24-inch screen at 60 cm, for previewing a task that has no screen settings yet. */
const ASSUMED_SCREEN = { width: 1920, height: 1080, widthCm: 53, distanceCm: 60 };

export const tasksApi = {
  makeSpotlightSet: createSpotlightSet,
  list: procedure.handler(({ context: { session } }) => {
    const sessionCounts = countOccurrences(
      loadTaskSessionRows(session.openProject).map(({ task }) => task.toLowerCase()),
    );
    return loadTaskDesigns(session.openProject).map((design) => ({
      design,
      sessionCount: sessionCounts.get(design.name.toLowerCase()) ?? 0,
    }));
  }),

  getDefaultDesign: procedure
    .input(z.object({ paradigm: z.enum(PARADIGMS) }))
    .handler(({ input }) => parseTaskDesign(input)),

  /** `replaces` is the task's previous name, or null for a new task. */
  save: procedure
    .input(z.object({ design: documentSchema, replaces: z.string().nullable() }))
    .handler(({ input, context }) => {
      const project = context.session.openProject;
      const design = parseTaskDocument(input.design);
      project.write(() => saveTask(project, design, input.replaces));
      return design;
    }),

  remove: procedure.input(z.object({ name: z.string() })).handler(({ input, context: { session } }) => {
    session.openProject.write(() => deleteTask(session.openProject, input.name));
  }),

  /** Returns a summary of the first participant's session, or the validation error that prevents it. */
  preview: procedure.input(z.object({ design: documentSchema })).handler(({ input, context: { session } }) => {
    try {
      const design = parseTaskDocument(input.design);
      const plan = buildSessionPlan(design, loadTaskStimuli(session.openProject, design), 1);
      const { trials, ...script } = buildTaskScript(design, plan, { ...ASSUMED_SCREEN, ...design.screen });
      const { set, continuum, items, practice } = plan.material;
      const blocks = design.blocks.map((_, blockIndex) =>
        trials.filter((trial, trialIndex) => !trial.practice && plan.trials[trialIndex].block === blockIndex),
      );
      const stimulusDurationMs = trials.reduce((total, { imageMs, maskMs }) => total + (imageMs ?? 0) + maskMs, 0);
      return {
        problem: null,
        // One trial of each block.
        script: { ...script, trials: blocks.map(([first]) => first) },
        set,
        continuum,
        images: items.length,
        trialsInBlocks: blocks.map(({ length }) => length),
        reservedPracticeImageCount: continuum === null && (design.practiceSet ?? set) === set ? practice.length : 0,
        rests: trials.filter(({ rest }) => rest).length,
        balancedAfter: getCounterbalancingPeriod(design),
        // A response takes about one second.
        minutes: (stimulusDurationMs + trials.length * (design.crossMs + 1000 + design.blankMs)) / 60_000,
      };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { problem: describeError(error), script: null };
    }
  }),

  /** `participants` is a list of names, or the total number of lists. Previously exported lists are written again, unchanged. */
  export: procedure
    .input(
      z.object({
        task: z.string(),
        ...exportDestinationSchema.shape,
        screen: z.custom<TaskDesign['screen']>(),
        participants: z.union([z.array(taskParticipantNameSchema), participantCount], 'Give 1 to 2,000 participants.'),
      }),
    )
    .handler(({ input: { task, directory, overwrite, participants, ...input }, context: { session } }) =>
      session.startChange({ title: 'Export for the tracker', queueName: 'data' }, async (project, job) => {
        const design = loadTaskDesign(project, task);
        const parsedScreen = screenSchema.safeParse({ ...design.screen, ...input.screen });
        if (!parsedScreen.success)
          throw new UserError('Give the screen’s size in pixels, its width in cm, and its distance in cm.');
        const screen = parsedScreen.data;
        const allSessions = loadTaskSessionRows(project, task);
        const exportedSessions = allSessions.filter(({ exported }) => exported);
        const isNew = (name: string): boolean =>
          !exportedSessions.some(({ participant }) => participant.toLowerCase() === name.toLowerCase());
        const names = Array.isArray(participants)
          ? participants.filter(isNew)
          : generateParticipantNames(project, participants - exportedSessions.length);
        const newSessions = project.write(() => {
          const sessions = insertTaskSessions(
            project,
            design,
            names.map((participant) => ({ participant, exported: true })),
          );
          // This throws, and so adds no participant, if the task does not fit the screen.
          for (const { plan } of sessions) buildTaskScript(design, plan, screen);
          saveTask(project, { ...design, screen }, task);
          return sessions;
        });
        const sessions = [...exportedSessions.map(({ id }) => loadTaskSession(project, id)), ...newSessions];
        const { exportForTracker } = await import('../services/tasks/tracker-export.ts');
        return exportForTracker(project, { design, sessions, screen }, { directory, overwrite }, job);
      }),
    ),
};
