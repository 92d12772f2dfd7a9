import { isAbsolute } from 'node:path';
import { ORPCError, os } from '@orpc/server';
import { z } from 'zod';
import { describeError } from '../utils/errors.ts';
import { excludeSystemFiles } from '../utils/files.ts';
import { logFailure } from '../utils/log.ts';
import type { Session } from '../services/session.ts';

/** The `data` of a procedure's error. `invalidPath` locates the field of the input that failed validation, if one did. */
export interface FailureDetails {
  invalidPath: PropertyKey[];
}

/** The base of every procedure. It logs each failure and converts it to a message for the user. */
export const procedure = os.$context<{ session: Session }>().use(async ({ next, path }) => {
  try {
    return await next();
  } catch (error) {
    logFailure(path.join('.'), error);
    const issue =
      error instanceof ORPCError
        ? (error.data as { issues?: z.core.$ZodIssue[] } | undefined)?.issues?.at(0)
        : undefined;
    const data: FailureDetails = { invalidPath: issue?.path ?? [] };
    throw new ORPCError('BAD_REQUEST', { message: issue?.message ?? describeError(error), data, cause: error });
  }
});

/** Paths must be absolute, because the core does not know its caller's working directory. */
export const absolutePathSchema = z.string().refine(isAbsolute, 'The path must be absolute.');

export const inputFilesSchema = z.array(absolutePathSchema).min(1).transform(excludeSystemFiles);

export const setNameSchema = z
  .string()
  .regex(/^[^/\\\p{Cc}]{1,80}$/u, 'A set’s name has 1 to 80 characters, and no slashes.');

export const participantNameSchema = z.string().trim().min(1, 'A participant needs a name.').max(80);

export const exportDestinationSchema = z.object({ directory: absolutePathSchema, overwrite: z.boolean().optional() });

/** Determines which images the names in an imported file refer to. */
export const imageChoiceSchema = z.object({
  set: setNameSchema.optional(),
  preferredImages: z.array(z.string()).optional(),
});

export const runAddressSchema = z.object({
  study: z.string(),
  variant: z.string(),
  run: z.int('The run must be an integer, from 1.').min(1, 'Runs are numbered from 1.'),
});
