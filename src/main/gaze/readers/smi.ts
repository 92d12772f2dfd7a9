// Functions that SMI's sample and event readers share.
import { isImageName } from '../../stimuli/image-names.ts';
import type { GazeStreamBuilder } from './stream-builder.ts';

export function getSmiSetting(preamble: string, name: string): string {
  const lines = preamble.split('\n').map((line) => line.replace(/^#+\s*/, ''));
  const line = lines.find((candidate) => candidate.toLowerCase().startsWith(`${name.toLowerCase()}:`));
  return line?.slice(name.length + 1).trim() ?? '';
}

/** By SMI's convention, a message that is an image's file name gives the trial's stimulus. */
export function addSmiMessage(builder: GazeStreamBuilder, time: number, rawText: string): void {
  const text = rawText.replace(/^# Message:\s*/i, '');
  builder.messages.push({ time, text });
  const interval = builder.intervals.at(-1);
  if (interval && isImageName(text)) interval.imageName ??= text;
}
