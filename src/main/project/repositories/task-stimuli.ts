// Finds a task's images, response options and icons in the project.
import { range, uniq } from 'es-toolkit';
import type { TaskDesign } from '../../behaviour/tasks/design.ts';
import { getStratifiedOrder, type TaskChoice, type TaskItem, type TaskStimuli } from '../../behaviour/tasks/plan.ts';
import { listBoxNames } from '../../manipulations/resolve-transforms.ts';
import { parseBooleanCell } from '../../stimuli/flags.ts';
import { stripExtension } from '../../stimuli/image-names.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { UserError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { createBoxLookup } from './boxes.ts';
import { findContinua } from './continua.ts';
import { loadStoredImages, formatImagePaths, getMetadataValue, type StoredImage } from './images.ts';
import type { Project } from '../project.ts';

type CandidateImage = StoredImage & { level: number | null };
type SelectedImages = Pick<TaskStimuli, 'set' | 'continuum'> & {
  items: CandidateImage[];
  practice: CandidateImage[];
  categories: string[];
};

const RESPONSE_KEYS = '1234567890qwertyuiopasdfghjklzxcvbnm';

function requireSetImages(images: StoredImage[], set: string): CandidateImage[] {
  const setImages = images.filter((image) => image.set === set).map((image) => ({ ...image, level: null }));
  if (setImages.length > 0) return setImages;
  throw new UserError(
    `There is no set "${set}". The project has: ${formatTruncatedList(uniq(images.map((image) => image.set))) || 'none'}.`,
  );
}

function requireSingleName(names: string[], noun: string, emptyMessage: string): string {
  if (names.length === 1) return names[0];
  throw new UserError(names.length === 0 ? emptyMessage : `Choose the task’s ${noun}: ${formatTruncatedList(names)}.`);
}

/** Selects `count` practice images, taking one from each category in turn. */
function selectPracticeImages(images: CandidateImage[], count: number, seed: number): CandidateImage[] {
  const strata = getStratifiedOrder(images, seed, 'practice');
  const rounds = range(Math.min(count, images.length));
  return rounds.flatMap((round) => strata.flatMap((stratum) => images[stratum[round]] ?? [])).slice(0, count);
}

function selectCategorisationImages(design: TaskDesign, images: StoredImage[]): SelectedImages {
  const auxiliarySets = [design.iconSet, design.practiceSet];
  const sets = uniq(
    images.flatMap(({ set, category }) => (category === null || auxiliarySets.includes(set) ? [] : set)),
  );
  const set = design.set ?? requireSingleName(sets, 'images', 'No image has a category. Give them one under Stimuli.');
  const setImages = requireSetImages(images, set);
  const unlabelled = setImages.filter(({ category }) => category === null);
  if (unlabelled.length > 0)
    throw new UserError(`${formatImagePaths(unlabelled)}: each image needs a category. Give it one, or exclude it.`);
  // An image that was shown in practice would not be novel in its block.
  const isPracticeInSameSet = (design.practiceSet ?? set) === set;
  const practice = selectPracticeImages(
    isPracticeInSameSet ? setImages : requireSetImages(images, design.practiceSet ?? set),
    design.practiceTrials,
    design.seed,
  );
  const items = setImages.filter((image) => !practice.includes(image));
  if (items.length < design.blocks.length)
    throw new UserError(
      `The set "${set}" has too few images for ${formatCount(design.practiceTrials, 'practice trial')} and ${formatCount(design.blocks.length, 'block')}.`,
    );
  const animateCategories = new Set(
    setImages.flatMap((image) => (parseBooleanCell(getMetadataValue(image, 'animate')) ? image.category : [])),
  );
  const categories = uniq(setImages.flatMap(({ category }) => category ?? [])).sort(
    (a, b) => Number(animateCategories.has(b)) - Number(animateCategories.has(a)) || compareCodePoints(a, b),
  );
  return { set, continuum: null, items, practice, categories };
}

function selectForcedChoiceImages(design: TaskDesign, images: StoredImage[]): SelectedImages {
  const continua = findContinua(images);
  const names = continua.map((continuum) => continuum.name);
  const name =
    design.continuum ??
    requireSingleName(names, 'continuum', 'The project has no continuum. Make or import one under Stimuli.');
  const continuum = continua.find((candidate) => candidate.name === name);
  if (!continuum)
    throw new UserError(`There is no continuum "${name}". The project has: ${formatTruncatedList(names) || 'none'}.`);
  if (continuum.validationError) throw new UserError(`"${name}" cannot be shown: ${continuum.validationError}.`);
  const items = continuum.images.map((image, index) => ({ ...image, level: continuum.levels[index] }));
  const practiceCount = Math.min(design.practiceTrials, items.length);
  const practice = range(practiceCount).map(
    (step) => items[Math.round((step * (items.length - 1)) / Math.max(1, practiceCount - 1))],
  );
  const choiceCategories = design.choices.map(({ category }) => category);
  const categories = continuum.ends ?? (choiceCategories.length === 2 ? choiceCategories : ['low', 'high']);
  return { set: continuum.set, continuum: name, items, practice, categories };
}

function buildChoices(design: TaskDesign, categories: string[], images: StoredImage[]): TaskChoice[] {
  if (categories.length < 2 || categories.length > RESPONSE_KEYS.length)
    throw new UserError(
      `A task offers 2 to ${RESPONSE_KEYS.length} responses, and these images have ${formatCount(categories.length, 'category', 'categories')}.`,
    );
  const choicesByCategory = new Map(design.choices.map((choice) => [choice.category, choice]));
  const listed = [...choicesByCategory.keys()].filter((category) => categories.includes(category));
  const order = design.paradigm === 'categorisation' ? uniq([...listed, ...categories]) : categories;
  const usedKeys = listed.map((category) => choicesByCategory.get(category)?.key);
  const unusedKeys = Array.from(order.length === 2 ? `fj${RESPONSE_KEYS}` : RESPONSE_KEYS).filter(
    (key) => !usedKeys.includes(key),
  );
  const icons = design.iconSet === null ? [] : requireSetImages(images, design.iconSet);
  const choices = order.map((category): TaskChoice => {
    const { label, key } = choicesByCategory.get(category) ?? {};
    const matchesCategory = (name: string | null): boolean => name?.toLowerCase() === category.toLowerCase();
    const icon =
      icons.find(({ path }) => matchesCategory(stripExtension(path))) ??
      icons.find((image) => matchesCategory(image.category));
    if (icons.length > 0 && !icon)
      throw new UserError(`The set "${icons[0].set}" has no icon named after "${category}".`);
    return { category, label: label || category, key: key || (unusedKeys.shift() ?? ''), icon: icon?.id ?? null };
  });
  if (uniq(choices.map(({ key }) => key)).length < choices.length)
    throw new UserError('Two responses have the same key.');
  return choices;
}

export function buildTaskStimuli(project: Project, design: TaskDesign): TaskStimuli {
  const images = loadStoredImages(project).filter(({ excluded }) => excluded === null);
  const isCategorisation = design.paradigm === 'categorisation';
  const { items, practice, categories, ...source } = (
    isCategorisation ? selectCategorisationImages : selectForcedChoiceImages
  )(design, images);
  const trialCount =
    items.length * design.repeats * (isCategorisation ? 1 : design.blocks.length * design.conditions.length);
  if (trialCount > LIMITS.trialsPerSession)
    throw new UserError(
      `That makes ${formatCount(trialCount, 'trial')}, and the limit is ${LIMITS.trialsPerSession.toLocaleString('en')}.`,
    );
  const boxNames = uniq(design.conditions.flatMap(listBoxNames));
  const getBoxes = boxNames.length > 0 ? createBoxLookup(project, design.boxes) : null;
  const buildItem = (image: CandidateImage): TaskItem => {
    const { id, path, width, height, category, level } = image;
    const imageBoxes = getBoxes?.(image);
    const boxes = boxNames.map((name) => {
      const box = imageBoxes?.get(name);
      if (!box)
        throw new UserError(`The box "${name}" has no place on ${path}. Give the image landmarks, or place the box.`);
      return [name, box] as const;
    });
    return { id, path, width, height, category, level, boxes: Object.fromEntries(boxes) };
  };
  return {
    ...source,
    items: items.map(buildItem),
    practice: practice.map(buildItem),
    choices: buildChoices(design, categories, images),
  };
}
