// Maps each of a study's categories to a group of a network's classes.
import { range, uniq } from 'es-toolkit';
import { UserError } from '../utils/errors.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import { IMAGENET_CATEGORIES } from './imagenet-categories.ts';

/** For each category: class names, class indices, or ranges such as "151-268". */
export type ClassChoices = Record<string, (string | number)[]>;

const normalizeName = (name: string): string => name.toLowerCase().replaceAll('_', ' ').trim();

const findMatchingIndices = (classNames: string[], isName: (name: string) => boolean): number[] =>
  classNames.flatMap((name, index) => (isName(normalizeName(name)) ? index : []));

/** An ImageNet class name is a list of synonyms, any of which matches. */
function findClassesByName(classNames: string[], requestedName: string): number[] {
  const exact = findMatchingIndices(classNames, (name) => name === normalizeName(requestedName));
  return exact.length > 0
    ? exact
    : findMatchingIndices(classNames, (name) => name.split(', ').includes(normalizeName(requestedName)));
}

export function resolveClassIndex(classNames: string[], target: string | number): number {
  const byName = typeof target === 'number' ? [] : findClassesByName(classNames, target);
  if (byName.length > 1) throw new UserError(`"${target}" could be the class ${byName.join(' or ')}. Give its number.`);
  if (byName.length === 1) return byName[0];
  if (/^\d+$/.test(String(target)) && Number(target) < classNames.length) return Number(target);
  throw new UserError(
    `The network has no class "${target}". It has ${formatTruncatedList(classNames.map((name) => name.split(', ')[0]))}.`,
  );
}

function resolveClassIndices(classNames: string[], choices: (string | number)[]): number[] {
  const indices = choices.flatMap((choice) => {
    const bounds = /^(\d+)-(\d+)$/.exec(String(choice))?.slice(1) ?? [choice];
    const boundIndices = bounds.map((bound) => resolveClassIndex(classNames, bound));
    const first = Math.min(...boundIndices);
    const last = Math.max(...boundIndices);
    return range(last - first + 1).map((offset) => first + offset);
  });
  return uniq(indices);
}

export const hasImageNetClasses = (classNames: string[]): boolean =>
  classNames.length === 1000 && classNames[0].startsWith('tench');

/** Returns the class indices of each category. A category without a matching class gets an empty group. */
export function findClassGroups(classNames: string[], categories: string[], choices: ClassChoices): number[][] {
  const isImageNet = hasImageNetClasses(classNames);
  const builtInGroups = new Map(isImageNet ? Object.entries(IMAGENET_CATEGORIES) : []);
  const choicesByName = new Map(
    Object.entries(choices).map(([category, classes]) => [normalizeName(category), classes]),
  );
  return categories.map((category) => {
    const name = normalizeName(category);
    const namedIndices = findClassesByName(classNames, category);
    // For a checkpoint that was trained on the categories, a matching name overrides `choices`.
    if (!isImageNet && namedIndices.length > 0) return namedIndices;
    const singulars = [name, name.replace(/s$/, ''), name.replace(/es$/, ''), name.replace(/ies$/, 'y')];
    const listedClasses =
      choicesByName.get(name) ?? singulars.map((form) => builtInGroups.get(form)?.split(' ')).find(Boolean);
    if (listedClasses) return resolveClassIndices(classNames, listedClasses);
    return singulars.map((form) => findClassesByName(classNames, form)).find(({ length }) => length > 0) ?? [];
  });
}

const PLACEHOLDER_NAME = /^(class|label)?[ _]?\d+$/i;

/**
 * Returns whether a network's classes are `categories`: most names of the shorter list are in the other; or there are
 * equally many, and `choices` pairs them or the classes have no names that would tell.
 */
export function matchesCategories(classNames: string[], categories: string[], choices: ClassChoices): boolean {
  if (classNames.length === 0 || categories.length === 0 || hasImageNetClasses(classNames)) return false;
  const hasEqualCount = classNames.length === categories.length;
  if (hasEqualCount && classNames.every((name) => PLACEHOLDER_NAME.test(name))) return true;
  const groups = findClassGroups(classNames, categories, hasEqualCount ? choices : {});
  // The reverse look-up finds the category "car" from the class "cars".
  const namedIndices = new Set(findClassGroups(categories, classNames, {}).flat());
  const matchCount = groups.filter(({ length }, index) => length > 0 || namedIndices.has(index)).length;
  return 2 * matchCount > Math.min(classNames.length, categories.length);
}
