// A test condition is a sequence of image transforms, which its name specifies in full: "grey+cover-eyes+blur-4".
import { upperFirst, uniq } from 'es-toolkit';
import { UserError } from '../utils/errors.ts';
import { PAPER_BOXES } from './boxes.ts';

export interface EffectInfo {
  title: string;
  description: string;
  amount?: {
    unit: string;
    /** `min` and `max` are the valid range, and `defaultValue` is the default. */
    min: number;
    max: number;
    defaultValue: number;
    slider: [min: number, max: number, step: number];
  };
}

export const EFFECTS = {
  grey: { title: 'Grey', description: 'Converts the image to greyscale.' },
  invert: { title: 'Upside down', description: 'Turns the image by 180°.' },
  blur: {
    title: 'Blur',
    description: 'A Gaussian of this SD, in pixels of the original image.',
    amount: { unit: ' px', min: 0.3, max: 200, defaultValue: 8, slider: [0.5, 40, 0.5] },
  },
  noise: {
    title: 'Noise',
    description: 'Adds grey Gaussian noise of this SD, in grey levels, to every pixel.',
    amount: { unit: '', min: 0, max: 1000, defaultValue: 40, slider: [0, 250, 5] },
  },
  contrast: {
    title: 'Contrast',
    description: 'Scales the distance from mid-grey to this percentage.',
    amount: { unit: '%', min: 0, max: 1000, defaultValue: 30, slider: [0, 150, 1] },
  },
} satisfies Record<string, EffectInfo>;

export type ImageEffect = keyof typeof EFFECTS;

/** `box` is the transform's full name, such as "cover-nose" or "only-eyes-small". */
export type ImageTransform = { effect: ImageEffect; amount: number } | { effect: 'cover' | 'only'; box: string };

export const ORIGINAL_CONDITION = 'colour';
const MAX_TRANSFORM_COUNT = 8;
export const MAX_CONDITION_COUNT = 100;

const listGreyBoxConditions = (kind: string): string[] =>
  Object.keys(PAPER_BOXES).flatMap((box) => (box.startsWith(kind) ? `grey+${box}` : []));

/** The experiments of Li and Ying (2022). A group's name is an alias for its conditions. */
export const CONDITION_GROUPS = {
  'whole-face': ['grey', ORIGINAL_CONDITION],
  occlusion: listGreyBoxConditions('cover'),
  apertures: listGreyBoxConditions('only'),
};
export const PAPER_FACE_CONDITIONS = Object.values(CONDITION_GROUPS).flat();
export type ConditionGroup = keyof typeof CONDITION_GROUPS | 'other';

function parseTransform(text: string): ImageTransform {
  const box = /^(cover|only)-[\p{L}\p{N}][\p{L}\p{N}_-]{0,39}$/u.exec(text);
  if (box) return { effect: box[1] as 'cover' | 'only', box: text };
  const [, name = '', amountText] = /^([a-z]+)(?:-(\d+\.?\d*))?$/.exec(text) ?? ([] as (string | undefined)[]);
  if (!Object.hasOwn(EFFECTS, name))
    throw new UserError(
      `There is no manipulation "${text.slice(0, 60)}". Join any of these with +: colour, grey, invert, blur-N, noise-N, contrast-N, ${Object.keys(PAPER_BOXES).join(', ')}.`,
    );
  const effect = name as ImageEffect;
  const amount = Number(amountText ?? NaN);
  const limits = (EFFECTS[effect] as EffectInfo).amount;
  if (!limits && amountText === undefined) return { effect, amount: 0 };
  if (limits && amount >= limits.min && amount <= limits.max) return { effect, amount };
  throw new UserError(
    limits
      ? `"${text}" needs an amount from ${limits.min} to ${limits.max}, as in ${name}-${limits.defaultValue}.`
      : `"${name}" takes no amount.`,
  );
}

export function parseCondition(condition: string): ImageTransform[] {
  return condition === ORIGINAL_CONDITION ? [] : condition.split('+').map(parseTransform);
}

/** Expands a list of amounts: "blur-2/4/8" gives three conditions. */
function expandAmounts(condition: string): string[] {
  if (condition === '') throw new UserError('A condition needs a name. The unmanipulated image has the name "colour".');
  const transforms = condition.split('+').filter((transform) => transform !== ORIGINAL_CONDITION);
  if (transforms.length > MAX_TRANSFORM_COUNT)
    throw new UserError(
      `A condition can combine up to ${MAX_TRANSFORM_COUNT} manipulations; got ${transforms.length}.`,
    );
  return transforms
    .reduce<string[][]>(
      (pipelines, transform) => {
        const [, name, amounts] = /^(blur|noise|contrast)-([\d./]+)$/.exec(transform) ?? ([] as (string | undefined)[]);
        const variants = amounts?.split('/').map((amount) => `${name ?? ''}-${Number(amount)}`) ?? [transform];
        return pipelines
          .flatMap((pipeline) => variants.map((variant) => [...pipeline, variant]))
          .slice(0, MAX_CONDITION_COUNT + 1);
      },
      [[]],
    )
    .map((pipeline) => pipeline.join('+') || ORIGINAL_CONDITION);
}

/** Validates `specifications`, expands groups and lists of amounts, and returns the conditions' canonical names. */
export function expandConditions(specifications: string[]): string[] {
  const groups = new Map([...Object.entries(CONDITION_GROUPS), ['paper', PAPER_FACE_CONDITIONS]]);
  const conditions = uniq(
    specifications
      .map((text) =>
        text
          .toLowerCase()
          .replace(/\s/g, '')
          .replace(/\bgray\b/, 'grey')
          .replace(/\bcolor\b/, ORIGINAL_CONDITION),
      )
      .flatMap((text) => groups.get(text) ?? expandAmounts(text)),
  );
  if (conditions.length > MAX_CONDITION_COUNT)
    throw new UserError(`There can be up to ${MAX_CONDITION_COUNT} conditions.`);
  conditions.forEach(parseCondition);
  return conditions;
}

/** Returns the canonical name of a condition that a table names, or else its name in lower case. */
export function normalizeConditionName(conditionName: string | null): string {
  try {
    const [name, ...others] = expandConditions([conditionName ?? '']);
    if (others.length === 0) return name;
  } catch {
    // A table may name a condition that is not defined for networks.
  }
  return conditionName?.toLowerCase() ?? '';
}

export function getConditionGroup(condition: string): ConditionGroup {
  const effects = uniq(parseCondition(condition).flatMap(({ effect }) => (effect === 'grey' ? [] : effect)));
  const groupsByEffect: Partial<Record<string, ConditionGroup>> = {
    '': 'whole-face',
    cover: 'occlusion',
    only: 'apertures',
  };
  return groupsByEffect[effects.join()] ?? 'other';
}

function formatTransformTitle(transform: ImageTransform): string {
  if ('box' in transform) {
    const boxTitle = transform.box
      .replace(/^\w+-/, '')
      .replace(/-(small|medium|large)$/, ' ($1)')
      .replaceAll('-', ' ');
    return transform.effect === 'cover' ? `${boxTitle} covered` : `only ${boxTitle}`;
  }
  const { title, amount } = EFFECTS[transform.effect] as EffectInfo;
  return title.toLowerCase() + (amount ? ` ${transform.amount}${amount.unit}` : '');
}

/** The paper's boxes are all on the grey image, so the titles of those conditions omit "grey". */
export function formatConditionTitle(condition: string): string {
  const transforms = parseCondition(condition);
  const namedTransforms =
    transforms.length > 1 && PAPER_FACE_CONDITIONS.includes(condition) ? transforms.slice(1) : transforms;
  const isColour =
    transforms.some((transform) => 'box' in transform) && !transforms.some(({ effect }) => effect === 'grey');
  const title = [
    ...(isColour || transforms.length === 0 ? [ORIGINAL_CONDITION] : []),
    ...namedTransforms.map(formatTransformTitle),
  ].join(', ');
  return upperFirst(title);
}
