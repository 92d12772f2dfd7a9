// Loads the XLA plugin that this process was given.
import { describeError, OutOfMemoryError, UserError } from '../../utils/errors.ts';
import { PjrtClient } from './pjrt.ts';
import { findPluginProblem, getPluginPath } from './plugin.ts';

function createClient(): PjrtClient {
  const problem = findPluginProblem();
  if (problem) throw new UserError(problem);
  try {
    return new PjrtClient(getPluginPath());
  } catch (error) {
    if (error instanceof OutOfMemoryError) throw error;
    const [cause] = describeError(error).split('\n');
    throw new UserError(
      `CUDA could not start (${cause}). It needs an NVIDIA GPU of compute capability 7.5 or higher, and driver 580 or later.`,
    );
  }
}

export const client = createClient();
