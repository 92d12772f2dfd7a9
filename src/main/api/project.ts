import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import { mergeProjects, runWithMergeSource } from '../services/maintenance/merge.ts';
import { areWeightsInstalled, isWeightsPath, getWeightsSource } from '../networks/weights/sources.ts';
import { countContents, findIntegrityProblems } from '../project/check.ts';
import { copyProject } from '../project/copy.ts';
import { CorruptProjectError } from '../project/errors.ts';
import { findLinkProblems } from '../project/repositories/linked-files.ts';
import { buildNameMapping } from '../project/merge/name-conflicts.ts';
import { OPEN_MODES } from '../project/project.ts';
import { isSimulatedProject } from '../project/repositories/settings.ts';
import { IDENTITY_PSEUDONYMIZER, createPseudonymizer, loadParticipantNames } from '../services/export/pseudonyms.ts';
import { exportProject } from '../services/export/project.ts';
import { assertNoRealData, DEMO_STUDY, runDemo } from '../services/demo/run.ts';
import { packProject } from '../services/maintenance/pack.ts';
import { parseStudy, getRecipe } from '../recipes/registry.ts';
import { compactProject } from '../services/maintenance/compact.ts';
import { openValidatedProject } from '../services/maintenance/open.ts';
import { recoverProject } from '../services/maintenance/recover.ts';
import {
  absolutePathSchema,
  exportDestinationSchema,
  participantNameSchema,
  procedure,
  setNameSchema,
} from './procedure.ts';

const mergeRequestSchema = z.object({
  path: absolutePathSchema,
  participants: z.array(z.tuple([z.string(), participantNameSchema])).default([]),
  sets: z.array(z.tuple([z.string(), setNameSchema])).default([]),
  restoreRemoved: z.boolean().default(false),
});

/** Returns the installed weights that `form` names. Files are skipped, because the form may have come with the project. */
function listInstalledWeights(form: Record<string, unknown>): string[] {
  const study = parseStudy(form);
  return getRecipe(study)
    .getWeightsNames(study)
    .filter((name) => !isWeightsPath(name) && areWeightsInstalled(getWeightsSource(name)));
}

export const projectApi = {
  /** Returns the path of the backup, if the file was upgraded. */
  open: procedure
    .input(z.object({ path: absolutePathSchema, mode: z.enum(OPEN_MODES) }))
    .handler(async ({ input, context }) => {
      await context.session.open(input.path, input.mode);
      return { backup: context.session.openProject.backup };
    }),

  /** Returns a description of the corruption that prevents opening the project, or null if there is none. */
  findCorruption: procedure.input(z.object({ path: absolutePathSchema })).handler(({ input }) => {
    try {
      const project = openValidatedProject(input.path, 'read');
      try {
        countContents(project);
      } finally {
        project.close();
      }
      return null;
    } catch (error) {
      return error instanceof CorruptProjectError ? error.finding : null;
    }
  }),

  close: procedure.handler(({ context }) => context.session.close()),

  overview: procedure.handler(
    ({
      context: {
        session: { project, directoryWatcher },
      },
    }) => {
      if (!project) return null;
      const { path, readOnlyReason } = project;
      return {
        path,
        name: basename(path, '.likeness'),
        bytes: statSync(path, { throwIfNoEntry: false })?.size ?? 0,
        readOnlyReason,
        simulated: isSimulatedProject(project),
        watchedDirectory: directoryWatcher?.directory ?? null,
        counts: countContents(project),
      };
    },
  ),

  check: procedure.handler(async ({ signal, context: { session } }) => {
    const project = session.openProject;
    const problems = findIntegrityProblems(project);
    if (problems.length > 0) return { ok: false as const, problems };
    const { missing, changed } = await findLinkProblems(project, { shouldHashAll: true, signal });
    return {
      ok: true as const,
      problems,
      ...countContents(project),
      missingLinks: missing.map(({ link }) => link),
      changedLinks: changed.map(({ link }) => link),
    };
  }),

  createDemo: procedure.handler(({ context: { session } }) => {
    assertNoRealData(session.openProject);
    return session.startChange({ title: 'Demo study', queueName: 'study', study: DEMO_STUDY.name }, runDemo);
  }),

  saveAs: procedure.input(z.object({ path: absolutePathSchema })).handler(({ input: { path }, context: { session } }) =>
    session.startExclusiveJob(`Save as ${basename(path)}`, async (project, job) => {
      await copyProject(project, path, job);
      return { summary: `Saved as ${path}.`, warnings: [] };
    }),
  ),

  /** Embeds the weights of the project's studies, those in `weights`, and the installed weights that `form` names. */
  pack: procedure
    .input(
      z.object({
        path: absolutePathSchema,
        weights: z.array(z.string()).default([]),
        form: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .handler(({ input: { path, weights, form }, context: { session } }) => {
      const extraWeights = [...weights, ...(form ? listInstalledWeights(form) : [])];
      return session.startExclusiveJob(`Pack ${basename(path)}`, (project, job) =>
        packProject(project, path, extraWeights, job),
      );
    }),

  compact: procedure.input(z.object({ unusedResults: z.boolean() })).handler(({ input, context: { session } }) => {
    session.openProject.assertWritable();
    return session.startExclusiveJob('Compact', (project, job) =>
      compactProject(project, input.unusedResults, job).finally(() => session.incrementRevision()),
    );
  }),

  /** Returns the name conflicts that the user must resolve before a merge. */
  findMergeConflicts: procedure
    .input(mergeRequestSchema)
    .handler(({ input: { path, ...decisions }, context: { session } }) =>
      runWithMergeSource(
        session.openProject,
        openValidatedProject(path, 'read'),
        (source) => buildNameMapping(session.openProject, source, decisions).conflicts,
      ),
    ),

  merge: procedure
    .input(mergeRequestSchema)
    .handler(({ input: { path, ...decisions }, context: { session } }) =>
      session.startChange({ title: `Merge ${basename(path)}`, queueName: 'data' }, (project, job) =>
        mergeProjects(project, openValidatedProject(path, 'read'), decisions, job),
      ),
    ),

  /** Does not require an open project. */
  recover: procedure
    .input(z.object({ path: absolutePathSchema, to: absolutePathSchema }))
    .handler(({ input, context: { session } }) =>
      session.queue.add({ title: `Recover ${basename(input.path)}`, queueName: 'data' }, (job) =>
        recoverProject(input.path, input.to, job),
      ),
    ),

  /** `codes` defaults to true for BIDS, which is for sharing. `includeExcluded` applies to BIDS only. */
  export: procedure
    .input(
      exportDestinationSchema.extend({
        bids: z.boolean().default(false),
        codes: z.boolean().optional(),
        includeExcluded: z.boolean().default(false),
        maps: z.boolean().optional(),
        features: z.boolean().optional(),
        heatMaps: z.boolean().optional(),
        scanpaths: z.boolean().optional(),
      }),
    )
    .handler(({ input, context: { session } }) => {
      const project = session.openProject;
      return session.queue.add({ title: 'Export', queueName: 'data' }, async (job) => {
        const pseudonymizer = (input.codes ?? input.bids) ? createPseudonymizer(project) : IDENTITY_PSEUDONYMIZER;
        if (!input.bids) return exportProject(project, input, job, pseudonymizer);
        const { exportBids } = await import('../services/export/bids.ts');
        return exportBids(project, input, job, {
          codes: pseudonymizer,
          includeExcluded: input.includeExcluded,
          isExclusive: input.codes === true,
        });
      });
    }),

  /** Returns each participant's name with its pseudonym. */
  codes: procedure.handler(({ context: { session } }) => {
    const { getPseudonym } = createPseudonymizer(session.openProject);
    const nameByPseudonym = new Map(
      loadParticipantNames(session.openProject).map((name) => [getPseudonym(name), name]),
    );
    return [...nameByPseudonym].map(([code, name]) => ({ name, code }));
  }),
};
