import { describeError, UserError } from '../utils/errors.ts';

const SUMMARY = 'The engine could not be loaded, so networks cannot be trained or run on the CPU';
const REINSTALL_REMEDY = 'Install Likeness again; in a checkout, delete the directory .toolchain and start again.';

/** The CPU engine could not be loaded. A worker reports it to the core by the error code 'engine-load-failed'. */
export class EngineLoadError extends UserError {}

/** The window, `doctor` and a rejected study all show this message. */
export function createEngineLoadError(cause: unknown, remedy = REINSTALL_REMEDY): EngineLoadError {
  const [firstLine] = describeError(cause).split('\n');
  return new EngineLoadError(
    `${SUMMARY}. Everything else works. ${remedy} The cause: ${firstLine.replace(/[.\s]+$/, '')}.`,
  );
}

/** A library that is corrupt, or built for another processor, crashes the process as it loads. */
export function createEngineCrashError(cause: string): EngineLoadError {
  return cause === 'SIGILL'
    ? createEngineLoadError(
        'it needs instructions that this processor lacks',
        'Train on a newer computer, or on a GPU.',
      )
    : createEngineLoadError(`it crashed: ${cause}`);
}
