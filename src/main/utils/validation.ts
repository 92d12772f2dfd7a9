// Converts zod's issues to messages for the user.
import type { z } from 'zod';
import { combineErrors, type UserError } from './errors.ts';

/** Returns the rule that a value breaks, as a phrase without a full stop. */
export function describeIssue(issue: z.core.$ZodIssue): string {
  if (issue.code === 'too_small' && issue.origin === 'number')
    return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
  if (issue.code === 'too_big' && issue.origin === 'number')
    return `must be ${issue.inclusive ? 'at most' : 'below'} ${issue.maximum}`;
  if (issue.code === 'invalid_type' && issue.expected === 'int') return 'must be a whole number';
  return issue.message.replace(/^Invalid \w+: /, '');
}

/** Returns an error with a line for each issue of a document. `subject` names the document, as in "The task". */
export function createDocumentError(subject: string, { issues }: z.ZodError): UserError {
  return combineErrors(
    issues.map(({ path, message }) => `${subject}${path.length > 0 ? `’s "${path.join('.')}"` : ''}: ${message}.`),
  );
}
