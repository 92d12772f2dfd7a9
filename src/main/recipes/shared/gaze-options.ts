// The options of every recipe that compares saliency maps with gaze.
import { z } from 'zod';
import { DWELL_CLOCKS } from '../../gaze/dwell.ts';
import { SIGMA_RANGE, type GazeMapSettings } from '../../gaze/maps.ts';
import { PROTOCOLS } from '../../gaze/protocol.ts';
import { GRID_SIZE } from '../../geometry/grid.ts';
import { CLASS_SCORES } from '../../saliency/index.ts';
import { usesRecordedDegrees } from '../../steps/gaze/smoothing.ts';
import { UserError } from '../../utils/errors.ts';
import { createIntegerSchema, type CommonOptions } from './options.ts';

export const gazeOptions = z.object({
  protocol: z.enum(PROTOCOLS).nullable().default(null),
  gazeMs: z.number().positive().max(3_600_000).default(1000),
  gazeClock: z.enum(DWELL_CLOCKS).default('on-image'),
  gazeBlock: z.coerce.string().nullable().default(null),
  gazeSigma: z.number().min(SIGMA_RANGE.min).max(SIGMA_RANGE.max).default(20),
  gazeSigmaPixels: z.number().positive().nullable().default(null),
  gazeSigmaDegrees: z.number().positive().nullable().default(null),
  imageDegrees: z.number().positive().max(180).nullable().default(null),
});

export type GazeOptions = z.output<typeof gazeOptions>;

export const gazeComparisonOptions = {
  set: z.coerce.string().nullable().default(null),
  ...gazeOptions.shape,
  windows: createIntegerSchema(1, 100).default(20),
  responseBlock: z.coerce.string().nullable().default(null),
  score: z.enum(CLASS_SCORES).default('probability'),
  evenShare: z.number().min(0).lt(1).default(0.01),
  leaveOneOut: z.boolean().default(true),
  checkImages: createIntegerSchema(0, 200)
    .refine((count) => count !== 1, 'use 0, or 2 or more')
    .default(16),
  bootstrapDraws: createIntegerSchema(200, 100_000).default(2000),
};

export type GazeStudyOptions = z.output<z.ZodObject<typeof gazeComparisonOptions>> &
  Pick<CommonOptions, 'fit' | 'seed' | 'device'>;

/**
 * Returns the sigma that all images share, in grid pixels. If sigma is set for each image, in its own pixels or from the
 * recordings' geometry, this returns `gazeSigma`, which is then unused.
 */
export function computeGazeSigmaPixels(options: GazeOptions): number {
  const { gazeSigma, gazeSigmaPixels, gazeSigmaDegrees, imageDegrees } = options;
  if (gazeSigmaDegrees !== null && gazeSigmaPixels !== null)
    throw new UserError('Set "gazeSigmaDegrees" or "gazeSigmaPixels", not both.');
  if (gazeSigmaDegrees === null || imageDegrees === null) return gazeSigma;
  const sigmaPixels = (GRID_SIZE * gazeSigmaDegrees) / imageDegrees;
  if (gazeOptions.shape.gazeSigma.safeParse(sigmaPixels).success) return sigmaPixels;
  throw new UserError(
    `${gazeSigmaDegrees} of ${imageDegrees} degrees are ${sigmaPixels.toFixed(1)} pixels of the grid, and smoothing must be 1 to 100.`,
  );
}

/** The result has no `fit`, which depends on the images; see `getFitParameter`. */
export function getGazeMapSettings(options: GazeOptions): GazeMapSettings {
  return {
    protocol: options.protocol ?? undefined,
    durationMs: options.gazeMs,
    clock: options.gazeClock,
    sigma: computeGazeSigmaPixels(options),
    imageSigma: options.gazeSigmaPixels ?? undefined,
    sigmaDegrees: usesRecordedDegrees(options) ? (options.gazeSigmaDegrees ?? undefined) : undefined,
  };
}
