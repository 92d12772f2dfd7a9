// Selects a leaderboard's images. Nothing is trained, so it scores every image on which no entry was trained.
import { uniq } from 'es-toolkit';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import type { Project } from '../../project/project.ts';
import { formatImagePaths, loadStoredImages, type StoredImage } from '../../project/repositories/images.ts';
import { loadResponsesByImage } from '../../project/repositories/responses.ts';
import type { StepBuilder } from '../../steps/step-builder.ts';
import type { StudyWeights } from '../../steps/weight-sources.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { UserError } from '../../utils/errors.ts';
import { buildHumanResponses } from '../shared/human-responses.ts';
import { chooseSet } from '../shared/image-set.ts';
import { LeakageGuard } from '../shared/leakage-guard.ts';
import type { LeaderboardOptions } from './options.ts';

interface ImageSelection {
  set: string;
  /** Empty unless every image has a category and there are at least two categories. */
  categories: string[];
  /** The images that have gaze or responses, and those of them that are scored. */
  candidates: StoredImage[];
  images: StoredImage[];
  humanResponses: ReturnType<typeof buildHumanResponses>;
  notes: string[];
}

export async function selectImages(
  study: LeaderboardOptions,
  project: Project,
  build: StepBuilder,
  weights: StudyWeights[],
): Promise<ImageSelection> {
  const projectImages = loadStoredImages(project);
  const set = chooseSet(projectImages, study.set, (image) => build.hasGaze(image));
  const responsesByImageId = loadResponsesByImage(project, set, study.responseBlock);
  const inSet = projectImages.filter((image) => image.set === set && image.split !== 'none');
  const usable = inSet.filter(({ excluded }) => excluded === null);
  const candidates = usable.filter((image) => build.hasGaze(image) || responsesByImageId.has(image.id));
  const categoryNames = uniq(usable.flatMap(({ category }) => category ?? [])).sort(compareCodePoints);
  const categories =
    categoryNames.length > 1 && candidates.every(({ category }) => category !== null) ? categoryNames : [];
  const unknownCategories = Object.keys(study.classes).filter(
    (category) => !categoryNames.some((name) => name.toLowerCase() === category.toLowerCase()),
  );
  if (unknownCategories.length > 0)
    throw new UserError(
      `The option "classes" names ${formatTruncatedList(unknownCategories)}. The categories are: ${formatTruncatedList(categoryNames, 20) || 'none'}.`,
    );
  const histories = weights.map(({ configuration }) => configuration?.history);
  const guard = await LeakageGuard.load(project, candidates, {
    methodRevision: build.methodRevision,
    // There is no split, so only the near-duplicates of listed images matter.
    groupDuplicates: histories.some((history) => history?.trainingImages),
    assumeUnseen: study.assumeUnseen,
    weights: study.networks.map(({ weights: name }, index) => ({ name, history: histories[index] })),
    categories: categoryNames,
    classes: study.classes,
  });
  guard.assertTestable(candidates, 2);
  const images = candidates.filter((image) => guard.isTestable(image));
  const humanResponses = buildHumanResponses(
    { usable: categories.length > 0 ? candidates : [], test: images, categories },
    ({ id }) => responsesByImageId.get(id) ?? [],
    study.responseBlock,
  );
  const describeExclusion = (excludedImages: typeof images, reason: string): string[] =>
    excludedImages.length > 0
      ? [`${formatCount(excludedImages.length, 'image')} ${reason}: ${formatImagePaths(excludedImages)}.`]
      : [];
  const notes = [
    ...describeExclusion(
      inSet.filter(({ excluded }) => excluded !== null),
      'excluded',
    ),
    ...describeExclusion(
      usable.filter((image) => !build.hasGaze(image) && !responsesByImageId.has(image.id)),
      'left out for having neither gaze nor responses',
    ),
    ...(categories.length > 0 || study.networks.length === 0
      ? []
      : [
          `${categoryNames.length === 0 ? 'The images have no categories' : 'Not every image has one of two or more categories'}, so each network’s own top class is explained.`,
        ]),
    ...guard.describe(candidates),
    ...build.listBlockWarnings(images),
  ];
  return { set, categories, candidates, images, humanResponses, notes };
}
