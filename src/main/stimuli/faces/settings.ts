import { z } from 'zod';

const MATCHINGS = ['luminance', 'histogram', 'frequencies', 'spectrum'] as const;
export type Matching = (typeof MATCHINGS)[number];

const createEnumSchema = <const Names extends readonly string[]>(
  names: Names,
  label: string,
): z.ZodEnum<z.core.util.ToEnum<Names[number]>> => z.enum(names, `${label} must be one of: ${names.join(', ')}.`);

const LENGTH_MESSAGE = 'A width or a height must be an integer from 32 to 4096 pixels.';
const lengthSchema = z.int(LENGTH_MESSAGE).min(32, LENGTH_MESSAGE).max(4096, LENGTH_MESSAGE);
const LEVELS_MESSAGE = 'A continuum has 3 to 201 levels.';

/** The defaults are those of Li and Ying (2022). The field names are saved in projects. */
export const faceSettingsSchema = z.object({
  align: z.boolean().default(true),
  width: lengthSchema.default(562),
  height: lengthSchema.default(762),
  mask: createEnumSchema(['oval', 'outline', 'none'], 'The mask').default('oval'),
  match: z.array(createEnumSchema(MATCHINGS, 'What is matched')).default(['luminance']),
  /** Matches each image within its own mask of this region. */
  within: z.string().nullable().default(null),
  levels: z.int(LEVELS_MESSAGE).min(3, LEVELS_MESSAGE).max(201, LEVELS_MESSAGE).default(21),
  varies: createEnumSchema(['both', 'shape', 'colour'], 'What varies').default('both'),
});

export type FaceSettings = z.output<typeof faceSettingsSchema>;

/** `morph` has two groups of faces, each of which is averaged first; `prepare` treats each image alone. */
export const FACE_GENERATION_KINDS = ['morph', 'average', 'prepare'] as const;

export interface FaceGenerationSettings extends FaceSettings {
  kind: (typeof FACE_GENERATION_KINDS)[number];
}
