import { resolve } from 'node:path';
import { UserError } from '../utils/errors.ts';

/** Resolves a path argument against the working directory. */
export const parsePathArgument = (argument: string): string => resolve(argument);

export const OVERWRITE_OPTION = ['--overwrite', 'also replace files that no earlier export wrote'] as const;

/** Accumulates the values of a repeatable option. */
export const collectOptionValues = (value: string, previousValues: string[] = []): string[] => [
  ...previousValues,
  value,
];

/** Parses a size such as "562x762". Returns an empty object if `text` is undefined. */
export function parseSizeArgument(text: string | undefined): { width?: number; height?: number } {
  const lengths = text?.split(/\s*[x×]\s*/i).map(Number);
  if (lengths && lengths.length !== 2)
    throw new UserError(`The size must be written as in 562x762. Got "${text ?? ''}".`);
  return lengths ? { width: lengths[0], height: lengths[1] } : {};
}
