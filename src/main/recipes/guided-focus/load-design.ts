import { getCachedBounded } from '../../project/query-cache.ts';
import { loadStoredImages } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { loadResponsesByImage, type ImageResponse } from '../../project/repositories/responses.ts';
import type { CategoryResponse } from '../../steps/analysis/behaviour.ts';
import { buildHumanResponses } from '../shared/human-responses.ts';
import { LeakageGuard } from '../shared/leakage-guard.ts';
import type { StepBuilder } from '../../steps/step-builder.ts';
import type { StudyWeights } from '../../steps/weight-sources.ts';
import { buildStudyDesign, type GuidedFocusDesign } from './design.ts';
import type { GuidedFocusOptions } from './options.ts';

export async function loadDesignAndResponses(
  study: GuidedFocusOptions,
  project: Project,
  build: StepBuilder,
  weights: StudyWeights,
): Promise<{ design: GuidedFocusDesign; decisions: CategoryResponse[]; notes: string[] }> {
  const images = loadStoredImages(project);
  const loadSetResponses = (set: string): Map<string, ImageResponse[]> =>
    loadResponsesByImage(project, set, study.responseBlock);
  const design = await buildStudyDesign(
    study,
    images,
    (image) => build.hasGaze(image),
    (set) => loadSetResponses(set).size > 0,
    (candidates, categories) =>
      LeakageGuard.load(project, candidates, {
        ...study,
        methodRevision: build.methodRevision,
        weights: [{ name: study.weights, history: weights.configuration?.history }],
        categories,
      }),
  );
  const responsesByImage = loadSetResponses(design.set);
  const imageIds = [design.usable, design.test].map((subset) => subset.map(({ id }) => id));
  const { decisions, notes } = getCachedBounded(
    project,
    'decisions',
    [imageIds, design.categories, study.responseBlock],
    () => buildHumanResponses(design, ({ id }) => responsesByImage.get(id) ?? [], study.responseBlock),
  );
  return { design, decisions, notes: [...design.notes, ...notes] };
}
