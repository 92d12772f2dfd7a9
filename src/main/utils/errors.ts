/** A failure that the user can act on. Its message is shown as it is, with no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}

/** The action would replace something, and needs the user's consent. `advice` says how to give it on the command line. */
export class ConfirmationRequiredError extends UserError {
  /** What would be replaced. */
  readonly consequence: string;

  constructor(consequence: string, advice: string) {
    super(`${consequence} ${advice}`);
    this.consequence = consequence;
  }
}

/** The user cancelled the operation. */
export class InterruptedError extends UserError {}

/** The message names the memory that ran out. A caller that knows the work appends the remedy. */
export class OutOfMemoryError extends UserError {}

/** A line number, or in a workbook of several sheets, text such as `3 of sheet "P2"`. */
export type LineNumber = number | string;

/** Creates the error for invalid input, in the format that all readers share. */
export function createFileError(file: string, cause: string, line?: LineNumber): UserError {
  return new UserError(line === undefined ? `${file}: ${cause}` : `${file}, line ${line}: ${cause}`);
}

const SYSTEM_ERROR_MESSAGES: Record<string, string> = {
  ENOENT: 'there is no such file or directory',
  EACCES: 'permission was denied',
  EPERM: 'permission was denied',
  EISDIR: 'this is a directory, not a file',
  ENOTDIR: 'this is not a directory',
  EEXIST: 'a file of this name is in the way',
  ENOSPC: 'the disk is full',
  EROFS: 'the disk is read-only',
};

/** Returns a message for the user that describes any thrown value. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { code, path } = error as NodeJS.ErrnoException;
  const cause = SYSTEM_ERROR_MESSAGES[code ?? ''];
  return cause && path ? `${path}: ${cause}.` : error.message;
}

/** Like `Promise.all`, but reports every failure, so that the user can fix them all at once. */
export async function awaitAllOrThrow<Result>(promises: Promise<Result>[]): Promise<Result[]> {
  const settled = await Promise.allSettled(promises);
  const messages = settled.flatMap((outcome) => (outcome.status === 'rejected' ? [describeError(outcome.reason)] : []));
  if (messages.length > 0) throw combineErrors(messages);
  return Promise.all(promises);
}

export function combineErrors(messages: string[]): UserError {
  const listedMessages = messages.slice(0, 10);
  if (messages.length > listedMessages.length)
    listedMessages.push(`…and ${messages.length - listedMessages.length} more.`);
  return new UserError(listedMessages.join('\n'));
}
