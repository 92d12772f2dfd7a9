// The base class of the parsers for EyeLink's .asc and .edf formats.
import iconv from 'iconv-lite';
import { mean } from '../../statistics/descriptive.ts';
import { findLowerBound } from '../../utils/arrays.ts';
import {
  EVENT_KINDS,
  type RecordingBlock,
  type GazeEvent,
  type TrackerMessage,
  type GazeSamples,
  type TrackerFile,
} from '../recording.ts';
import { getDefaultParticipant } from './participant-names.ts';
import { SampleBuffer } from './sample-buffer.ts';

/** The tracker reports a saccade around each blink, which is not an eye movement. */
function flagSaccadesAroundBlinks(events: GazeEvent[]): void {
  for (const eyeEvents of Map.groupBy(events, ({ eye }) => eye).values()) {
    const blinks = eyeEvents.filter(({ kind }) => kind === EVENT_KINDS.blink);
    for (const saccade of eyeEvents.filter(({ kind }) => kind === EVENT_KINDS.saccade)) {
      const next = blinks.at(findLowerBound(blinks.length, (index) => blinks[index].start >= saccade.start));
      saccade.aroundBlink = Number(next !== undefined && next.start < saccade.start + saccade.duration);
    }
  }
}

export abstract class EyeLinkParser {
  protected readonly file: string;
  protected readonly samples: SampleBuffer;
  protected readonly events: GazeEvent[] = [];
  protected readonly messages: TrackerMessage[] = [];
  protected readonly blocks: RecordingBlock[] = [];
  protected readonly resolutions: number[] = [];

  constructor(file: string, expectedSampleCount: number) {
    this.file = file;
    this.samples = new SampleBuffer(file, expectedSampleCount);
  }

  protected buildTrackerFile(samples: GazeSamples, isTruncated: boolean): TrackerFile {
    const { events, messages, blocks } = this;
    flagSaccadesAroundBlinks(events);
    const isOpen = ({ end }: RecordingBlock): boolean => end === Infinity;
    const warnings = blocks
      .slice(0, -1)
      .filter(isOpen)
      .map(({ start }) => `the recording that starts at ${start} ms has no END.`);
    if (messages.some(({ text }) => text.includes('ERROR MESSAGES LOST')))
      warnings.push('the tracker lost messages, so trials or images may be missing.');
    const pixelsPerDegree = mean(this.resolutions);
    return {
      streams: [
        {
          samples,
          events,
          messages,
          blocks,
          pixelsPerDegree,
          participant: getDefaultParticipant(this.file),
          intervals: null,
        },
      ],
      warnings,
      isTruncated: isTruncated || blocks.slice(-1).some(isOpen),
    };
  }
}

/** The tracker keeps a message's bytes as they were sent, and older experiments on Windows do not send UTF-8. */
export function decodeMessageText(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString('utf8', start, end);
  return text.includes('\ufffd') ? iconv.decode(bytes.subarray(start, end), 'windows-1252') : text;
}
