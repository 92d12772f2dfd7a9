// The schema of a psychophysics task. Its keys are those of task files, and are saved in projects.
import { uniq } from 'es-toolkit';
import { z } from 'zod';
import { combineErrors } from '../../utils/errors.ts';
import { createDocumentError } from '../../utils/validation.ts';

export const PARADIGMS = ['categorisation', 'forced-choice'] as const;

const durationMsSchema = z.number().min(0).max(600_000);
const degreesSchema = z.number().positive().max(120);
const optionalNameSchema = z.coerce.string().nullable().default(null);
const nameSchema = z.coerce
  .string()
  .trim()
  .regex(/^[^\p{Cc}]{1,80}$/u, 'a name has 1 to 80 characters');
const textSchema = z.coerce.string().max(5000);
const pixelSchema = z.int().min(-100_000).max(100_000);

export const blockSchema = z.strictObject({
  name: nameSchema,
  /** Null shows the image until the response. */
  imageMs: durationMsSchema.min(1).nullable(),
  maskMs: durationMsSchema.default(0),
});

const choiceSchema = z.strictObject({
  category: z.coerce.string(),
  label: z.coerce.string().max(80).default(''),
  key: z.coerce
    .string()
    .toLowerCase()
    .regex(
      /^([\p{L}\p{N}]|arrow(left|right|up|down))?$/u,
      'a key is one letter or digit, or an arrow such as arrowleft',
    )
    .default(''),
});

export const screenSchema = z.strictObject({
  width: z.int().min(320).max(16_384),
  height: z.int().min(200).max(16_384),
  widthCm: z.number('Measure the screen’s width, in cm.').min(5).max(2000),
  distanceCm: z.number('Measure the distance from the eyes to the screen, in cm.').min(10).max(2000),
});

export const taskDesignSchema = z.strictObject({
  name: nameSchema,
  paradigm: z.enum(PARADIGMS),
  set: optionalNameSchema,
  continuum: optionalNameSchema,
  conditions: z.array(z.string()).min(1).default(['colour']),
  boxes: z
    .record(
      z.string(),
      z.strictObject({ left: pixelSchema, top: pixelSchema, width: pixelSchema.min(1), height: pixelSchema.min(1) }),
    )
    .default({}),
  blocks: z.array(blockSchema).min(1).max(20),
  rotateBlocks: z.boolean().default(false),
  repeats: z.int().min(1).max(1000),
  practiceTrials: z.int().min(0).max(200),
  practiceSet: optionalNameSchema,
  feedback: z.boolean().default(false),
  breakEvery: z.int().min(1).nullable(),
  crossMs: durationMsSchema.default(500),
  answerMs: durationMsSchema.min(1).nullable(),
  blankMs: durationMsSchema,
  /** Null shows the image at its original size in pixels. */
  imageDegrees: degreesSchema.nullable(),
  eccentricity: z.number().min(0).max(60),
  square: z.boolean(),
  background: z.int().min(0).max(255).default(128),
  answerBy: z.enum(['mouse', 'keys']),
  choices: z.array(choiceSchema).default([]),
  iconSet: optionalNameSchema,
  ringDegrees: degreesSchema.default(18),
  instructions: textSchema,
  breakText: textSchema.default('Take a short break.'),
  endText: textSchema.default('That was the last trial. Thank you.'),
  photodiode: z.boolean().default(false),
  seed: z.int().min(0).default(1),
  /** The most recently used screen. Wrong values would show every image at the wrong size, so there are no defaults. */
  screen: screenSchema.partial().default({}),
});

/** @saved tasks.design */
export type TaskDesign = z.output<typeof taskDesignSchema>;
export type TaskBlock = TaskDesign['blocks'][number];
export type TaskScreen = z.output<typeof screenSchema>;

/**
 * `categorisation` is the task of van Dyck and others (2022), except that it shows whole images, as studies analyse
 * them. Li and Ying (2022) specify only the keys and the repeats.
 */
const PARADIGM_DEFAULTS = {
  categorisation: {
    blocks: [
      { name: 'long', imageMs: 1500, maskMs: 0 },
      { name: 'brief', imageMs: 150, maskMs: 150 },
    ],
    repeats: 1,
    practiceTrials: 12,
    breakEvery: 120,
    answerMs: 5000,
    blankMs: 1000,
    imageDegrees: 11.52,
    eccentricity: 13,
    square: false,
    answerBy: 'mouse',
    instructions:
      'Look at the cross. A picture then appears, sometimes only very briefly.\n\nChoose its category as quickly as you can. If you are not sure, guess.',
  },
  'forced-choice': {
    blocks: [{ name: 'main', imageMs: null, maskMs: 0 }],
    repeats: 20,
    practiceTrials: 6,
    breakEvery: 105,
    answerMs: null,
    blankMs: 500,
    imageDegrees: 8,
    eccentricity: 0,
    square: false,
    answerBy: 'keys',
    instructions:
      'Look at the cross. A picture then appears.\n\nPress the key of the answer that fits it better. If you are not sure, guess.',
  },
} satisfies Record<TaskDesign['paradigm'], Partial<TaskDesign>>;

function findDesignConflicts({ paradigm, blocks, answerBy }: TaskDesign): string[] {
  const untimedBlocks = blocks.filter(({ imageMs }) => imageMs === null);
  return [
    uniq(blocks.map((block) => block.name.toLowerCase())).length < blocks.length && 'Two blocks have the same name.',
    untimedBlocks.some(({ maskMs }) => maskMs > 0) && 'A mask needs an image that is shown for a set time.',
    untimedBlocks.length > 0 &&
      answerBy === 'mouse' &&
      'An image can stay until the answer only if that is given by key.',
    paradigm === 'forced-choice' && answerBy === 'mouse' && 'A forced choice is answered by key.',
  ].filter((message) => message !== false);
}

/** Validates `document`. Omitted options take the defaults of its paradigm. */
export function parseTaskDesign(document: Record<string, unknown>): TaskDesign {
  const paradigm = PARADIGMS.find((candidate) => candidate === document.paradigm);
  if (!paradigm) throw combineErrors([`A task’s "paradigm" is ${PARADIGMS.join(' or ')}.`]);
  const parsed = taskDesignSchema.safeParse({ name: paradigm, ...PARADIGM_DEFAULTS[paradigm], ...document });
  if (!parsed.success) throw createDocumentError('The task', parsed.error);
  const conflicts = findDesignConflicts(parsed.data);
  if (conflicts.length > 0) throw combineErrors(conflicts);
  return parsed.data;
}
