import { z } from 'zod';
import { spotlightRequestSchema } from '../services/previews/spotlight-images.ts';
import { startSpotlightSetJob } from '../services/previews/spotlight-set.ts';
import { procedure } from './procedure.ts';

export const createSpotlightSet = procedure
  .input(spotlightRequestSchema.omit({ image: true }).extend({ set: z.string(), condition: z.enum(['HS', 'AS']) }))
  .handler(({ input, context }) => startSpotlightSetJob(context.session, input));
