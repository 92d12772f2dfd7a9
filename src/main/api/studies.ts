import { z } from 'zod';
import { parseStudy } from '../recipes/registry.ts';
import { loadDrafts, saveDraft } from '../services/studies/drafts.ts';
import { listFormChoices } from '../services/studies/form-choices.ts';
import { loadDrillDownImages, loadStudySummary, previewSplit } from '../services/studies/guided-focus.ts';
import { previewStudy } from '../services/studies/preview.ts';
import { buildStudyPresentation } from '../services/studies/report.ts';
import { runStudy } from '../services/studies/run.ts';
import { loadSavedStudy } from '../services/studies/saved-studies.ts';
import { listStudies } from '../services/studies/study-list.ts';
import { loadLearningCurves } from '../services/studies/trained-runs.ts';
import { describeError } from '../utils/errors.ts';
import { clusterApi } from './cluster.ts';
import { procedure } from './procedure.ts';

const studyDocumentSchema = z.record(z.string(), z.unknown());
const studyNameSchema = z.object({ study: z.string() });

const optionalPairSchema = z.tuple([z.int(), z.int()]).optional();
const drillDownQuerySchema = z.object({
  title: z.string(),
  measure: z.enum(['similarity', 'accuracy', 'region']),
  observer: z.string(),
  level: optionalPairSchema,
  window: z.int().min(0).optional(),
  region: z.string().optional(),
  confusion: optionalPairSchema,
});

export const studiesApi = {
  choices: procedure.handler(() => listFormChoices()),

  drafts: procedure.handler(({ context }) => loadDrafts(context.session.openProject)),

  saveDraft: procedure
    .input(studyDocumentSchema)
    .handler(({ input, context }) => saveDraft(context.session.openProject, parseStudy(input))),

  /** Returns what a study would compute, or the reason why it cannot run. */
  preview: procedure.input(studyDocumentSchema).handler(({ input, context }) =>
    previewStudy(context.session.openProject, input).catch((error: unknown) => ({
      validationError: describeError(error),
    })),
  ),

  run: procedure.input(studyDocumentSchema).handler(({ input, context: { session } }) => {
    const study = parseStudy(input);
    const request = {
      title: `Study "${study.name}"`,
      queueName: 'study',
      study: study.name,
      device: study.device,
      precision: study.precision,
    } as const;
    return session.startChange(request, (project, job) => runStudy(project, study, job));
  }),

  cluster: clusterApi,

  list: procedure.handler(({ context }) => listStudies(context.session.openProject)),

  summary: procedure
    .input(studyNameSchema)
    .handler(({ input, context }) => loadStudySummary(context.session.openProject, input.study)),

  report: procedure
    .input(studyNameSchema)
    .handler(
      ({ input, context: { session } }) =>
        buildStudyPresentation(session.openProject, loadSavedStudy(session.openProject, input.study)).report,
    ),

  drillDown: procedure
    .input(studyNameSchema.extend({ drillDown: drillDownQuerySchema }))
    .handler(({ input, context }) => loadDrillDownImages(context.session.openProject, input.study, input.drillDown)),

  previewSplit: procedure
    .input(studyDocumentSchema)
    .handler(({ input, context }) => previewSplit(context.session.openProject, input)),

  curves: procedure
    .input(studyNameSchema)
    .handler(({ input, context }) => loadLearningCurves(context.session.openProject, input.study)),
};
