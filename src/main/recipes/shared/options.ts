// The option schemas that all recipes share.
import { z } from 'zod';
import { DEVICE_CHOICES, PRECISIONS } from '../../engine/environment.ts';
import { IMAGE_FITS } from '../../geometry/fit.ts';
import { AUGMENTATIONS } from '../../networks/training/settings.ts';

export const createIntegerSchema = (min: number, max: number): z.ZodNumber => z.int().min(min).max(max);
export const fractionSchema = z.number().gt(0).lt(1);

/** The schema accepts a single item as a list of one. */
export const createListSchema = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => [value].flat(), z.array(item));

/** A study's name becomes a directory name in exports, so it must be valid on every operating system. */
export const studyNameSchema = z.coerce
  .string()
  .regex(
    /^[\p{L}\p{N}]([\p{L}\p{N} _.+=()-]{0,78}[\p{L}\p{N})])?$/u,
    'use up to 80 letters, digits, spaces, dots, hyphens and underscores',
  )
  .refine(
    (text) =>
      !/^(gaze-maps|(participants|recordings|sittings|trials)\.csv|con|prn|aux|nul|com\d|lpt\d|simulated\.txt|.*\.out-of-date)$/i.test(
        text,
      ),
    'this name is reserved',
  );

export const augmentationsSchema = createListSchema(z.enum(AUGMENTATIONS)).transform((selected) =>
  AUGMENTATIONS.filter((augmentation) => selected.includes(augmentation)),
);

/** These options have the same meaning and defaults in every recipe. */
export const commonOptions = {
  fit: z.enum(IMAGE_FITS).default('whole'),
  trainingSet: z.coerce.string().nullable().default(null),
  identity: z.union([z.boolean(), z.string().min(1)]).default(true),
  groupDuplicates: z.boolean().default(true),
  assumeUnseen: z.boolean().default(false),
  sample: createIntegerSchema(4, 1_000_000).nullable().default(null),
  sampleBy: createListSchema(z.coerce.string()).default([]),
  keepRuns: createIntegerSchema(0, 1000).default(1),
  bodyLearningRate: z.number().positive().max(100).nullable().default(null),
  momentum: z.number().min(0).lt(1).default(0.9),
  seed: z.int().min(0).default(1),
  device: z.enum(DEVICE_CHOICES).default('auto'),
  precision: z.enum(PRECISIONS).nullable().default(null),
};

export type CommonOptions = z.output<z.ZodObject<typeof commonOptions>>;
