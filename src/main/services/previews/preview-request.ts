// The images and maps that the window can request through the shell's protocol.
import { z } from 'zod';
import { IMAGE_FITS } from '../../geometry/fit.ts';
import { boxesOption } from '../../recipes/human-benchmark/options.ts';
import { gazeSelectionSchema } from './gaze-selection.ts';
import { spotlightRequestSchema } from './spotlight-images.ts';

const image = z.string();
const study = z.string();
const index = z.int().min(0);
/** The maximum length of the longer edge, in pixels. */
const size = z.int().min(1).max(4096).default(900);
const outputSize = { width: z.int().min(1).max(16_384), height: z.int().min(1).max(16_384) };
const testCondition = { condition: z.string(), boxes: boxesOption, seed: z.int() };

/** Identifies one of a study's saliency maps. `condition` and `layer` are indices. */
export const mapKeySchema = z.object({ variant: z.string(), condition: index.optional(), layer: index.optional() });

export const previewRequestSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('thumbnail'), image }),
  z.object({
    kind: z.literal('analysed'),
    image,
    fit: z.enum(IMAGE_FITS),
    /** The maximum length of the shorter edge, in pixels. */
    size: size.default(600),
  }),
  z.object({ kind: z.literal('whole'), image, size }),
  z.object({ kind: z.literal('mask'), image, digest: z.string(), size }),
  z.object({ kind: z.literal('condition'), image, ...testCondition, size }),
  z.object({ kind: z.literal('shown'), image, ...testCondition, square: z.boolean(), ...outputSize }),
  spotlightRequestSchema.extend({ kind: z.literal('manipulated') }),
  z.object({ kind: z.literal('noise'), seed: z.int(), number: z.int(), ...outputSize }),
  z.object({ kind: z.literal('tested'), study, image, condition: index }),
  gazeSelectionSchema.extend({ kind: z.literal('gaze-map') }),
  mapKeySchema.extend({
    kind: z.literal('saliency-map'),
    image,
    study,
    /** Without a run number, the map is the mean over all runs. */
    run: z.int().min(1).optional(),
    /** Whether to upsample the map to the resolution of a gaze map. */
    enlarge: z.boolean(),
  }),
]);

export type PreviewRequest = z.output<typeof previewRequestSchema>;

export interface RenderedPreview {
  /** The MIME type. */
  type: string;
  bytes: Uint8Array;
}
