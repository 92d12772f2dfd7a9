// Reads gaze files in the test's own process.
import inspect from '../../src/main/gaze/inspect.ts';
import readRecording from '../../src/main/gaze/read-recording.ts';
import { decodeGaze } from '../../src/main/gaze/stored-gaze.ts';

const ignoreProgress = () => undefined;

/** Returns the recording as it would be stored, with its trials' samples and events decoded. */
export async function readGaze(file: string, mapping?: object) {
  const recording = await readRecording({ file, mapping }, null, ignoreProgress);
  return { ...recording, trials: recording.trials.map((trial) => ({ ...trial, ...decodeGaze(trial) })) };
}

export const inspectFile = (file: string) => inspect({ file }, null, ignoreProgress);

export function listImageNames({ trials }: Awaited<ReturnType<typeof readGaze>>) {
  return trials.flatMap(({ viewings }) => viewings.map(({ imageName }) => imageName));
}
