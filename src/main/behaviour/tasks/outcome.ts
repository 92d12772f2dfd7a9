// The response and the timing that are saved for each trial.
import { z } from 'zod';
import { screenSchema } from './design.ts';

export const TRIAL_PHASES = ['cross', 'image', 'mask', 'answer'] as const;

const timingSchema = z.strictObject({
  /** The planned number of frames, or null if the phase lasts until the response. */
  planned: z.int().nullable(),
  /** The number of display refreshes from the phase's first frame to the next phase's first frame. */
  frames: z.int(),
  ms: z.number(),
  /** The number of those refreshes for which no frame was ready. */
  dropped: z.int(),
});

export const trialOutcomeSchema = z.strictObject({
  /** A category, or null after a timeout. */
  response: z.string().nullable(),
  /** Measured from the earliest time at which a response was accepted. */
  responseMs: z.number().nullable(),
  timing: z.partialRecord(z.enum(TRIAL_PHASES), timingSchema),
  hz: z.number().positive(),
  screen: screenSchema,
  /** Whether frames were paced by the graphics card, and not by a timer. */
  synchronised: z.boolean(),
  /** Whether this is the first trial after an interruption, in which case its image may have been seen before. */
  resumed: z.boolean(),
});

/** @saved sitting_trials.outcome */
export type TrialOutcome = z.output<typeof trialOutcomeSchema>;

export const countDroppedFrames = ({ timing: phases }: TrialOutcome): number =>
  Object.values(phases).reduce((total, { dropped }) => total + dropped, 0);

/** Returns whether the image's duration differs from the planned one by more than one frame and more than 10%. */
export function isMistimed({ timing: { image } }: TrialOutcome): boolean {
  return image?.planned != null && Math.abs(image.frames - image.planned) > Math.max(1, image.planned / 10);
}
