// Finds a stream's trial intervals from its format's markers or Data Viewer's, and splits them at the mapping's onset message.
import { isImageName } from '../../stimuli/image-names.ts';
import { findLowerBound } from '../../utils/arrays.ts';
import type { GazeMapping } from '../mapping.ts';
import type { RecordingBlock, TrackerMessage, TrialInterval, GazeStream } from '../recording.ts';

export interface AnnotatedInterval extends TrialInterval {
  messages: TrackerMessage[];
  /** The times of the mapping's onset and offset messages. */
  presentationTimes?: { onset: number; offset: number | null };
}

/** The text after the onset message's prefix becomes a variable of this name. */
export const ONSET_TEXT = 'onset text';
/** A trial that starts at an onset message includes this much time before it, for the fixation cross. */
const PRE_ONSET_MS = 1000;

const createInterval = (label: string, start: number, end: number): AnnotatedInterval => ({
  label,
  start,
  end,
  variables: {},
  viewings: [],
  messages: [],
});

/** A leading integer that text follows is a time offset. Returns the message without it, at its time minus that offset. */
export function applyMessageOffset(message: TrackerMessage): TrackerMessage {
  const { time, text, variables } = message;
  const [, offset, rest] = /^([+-]?\d+)\s+(\S.*)$/s.exec(text) ?? [text, '0', text];
  return { time: time - Number(offset), text: rest, variables };
}

/** Later values replace earlier ones, but a message's empty field replaces nothing. */
export function parseTrialVariables(messages: TrackerMessage[]): Record<string, string> {
  const variables = new Map<string, string>();
  for (const message of messages) {
    const pair = /^!V\s+TRIAL_VAR\s+(\S+)\s*(.*)$/.exec(message.text);
    if (pair) variables.set(pair[1], pair[2]);
    if (!message.variables) continue;
    for (const [name, value] of Object.entries(message.variables))
      if (value !== '' || !variables.has(name)) variables.set(name, value);
  }
  return Object.fromEntries(variables);
}

/** A trial runs from TRIALID to TRIAL_RESULT, or else to the next TRIALID. Messages after TRIAL_RESULT still belong to that trial. */
function findMarkedIntervals(messages: TrackerMessage[]): AnnotatedInterval[] {
  const intervals: AnnotatedInterval[] = [];
  for (const message of messages) {
    const current = intervals.at(-1);
    const label = /^TRIALID\b\s*(.*)$/.exec(message.text)?.[1];
    if (current?.end === Infinity && (label !== undefined || /^TRIAL_RESULT\b/.test(message.text)))
      current.end = message.time;
    if (label === undefined) current?.messages.push(message);
    else intervals.push(createInterval(label || String(intervals.length + 1), message.time, Infinity));
  }
  return intervals;
}

function createBlockIntervals(blocks: RecordingBlock[]): AnnotatedInterval[] {
  if (blocks.length === 0) return [createInterval('1', -Infinity, Infinity)];
  return blocks.map(({ start, end }, index) =>
    createInterval(String(index + 1), start, Math.min(end + 1, blocks.at(index + 1)?.start ?? Infinity)),
  );
}

/** Adds each message to its interval. A message between two trials belongs to the earlier one, unless it is an IMGLOAD. */
function assignMessages(messages: TrackerMessage[], intervals: AnnotatedInterval[]): AnnotatedInterval[] {
  for (const message of messages) {
    const nextEndingIndex = findLowerBound(intervals.length, (index) => intervals[index].end > message.time);
    const lastStartedIndex = findLowerBound(intervals.length, (index) => intervals[index].start > message.time) - 1;
    intervals
      .at(
        Math.max(
          0,
          Math.min(intervals.length - 1, /^!V\s+IMGLOAD/i.test(message.text) ? nextEndingIndex : lastStartedIndex),
        ),
      )
      ?.messages.push(message);
  }
  return intervals;
}

/** Returns the message's text after `prefix`, or null if it does not start with `prefix`. */
export function stripMessagePrefix(prefix: string, { text }: TrackerMessage): string | null {
  if (text.slice(0, prefix.length).toLowerCase() !== prefix.toLowerCase()) return null;
  const rest = text.slice(prefix.length);
  if (/^($|[\s:=])/.test(rest) || /[_:=]$/.test(prefix)) return rest.replace(/^[\s:=]+/, '');
  // An underscore ends the prefix in "onset_harbour.png", but not in "image_off".
  return /^_\S+$/.test(rest) && isImageName(rest) ? rest.slice(1) : null;
}

export function hasMessage(streams: GazeStream[], prefix: string): boolean {
  const isMatch = (message: TrackerMessage): boolean =>
    stripMessagePrefix(prefix, message) !== null || stripMessagePrefix(prefix, applyMessageOffset(message)) !== null;
  return streams.some(({ messages }) => messages.some(isMatch));
}

function splitAtOnsets(interval: AnnotatedInterval, onsetMessage: string, offsetMessage?: string): AnnotatedInterval[] {
  const messages = interval.messages.toSorted((a, b) => a.time - b.time);
  const onsetIndices = messages.flatMap((message, messageIndex) =>
    stripMessagePrefix(onsetMessage, message) === null ? [] : [messageIndex],
  );
  if (onsetIndices.length === 0) return [interval];
  let previousOffset = interval.start;
  const parts = onsetIndices.map((messageIndex, index): AnnotatedInterval => {
    const partMessages = messages.slice(messageIndex, onsetIndices.at(index + 1));
    const onset = partMessages[0].time;
    const offset =
      partMessages.slice(1).find((message) => offsetMessage && stripMessagePrefix(offsetMessage, message) !== null)
        ?.time ?? null;
    const text = stripMessagePrefix(onsetMessage, partMessages[0]);
    const start =
      onsetIndices.length === 1 ? interval.start : Math.min(onset, Math.max(previousOffset, onset - PRE_ONSET_MS));
    previousOffset = offset ?? Infinity;
    return {
      ...interval,
      ...(onsetIndices.length > 1 && {
        label: `${interval.label}.${index + 1}`,
        idLabel: interval.idLabel && `${interval.idLabel}.${index + 1}`,
        messages: index === 0 ? messages.slice(0, onsetIndices[1]) : partMessages,
      }),
      start,
      variables: {
        ...(onsetIndices.length === 1 || interval.messages.length === 0 ? interval.variables : {}),
        // The onset message's fields take precedence.
        ...parseTrialVariables([...partMessages, partMessages[0]]),
        ...(text && { [ONSET_TEXT]: text }),
      },
      presentationTimes: { onset, offset },
    };
  });
  parts.forEach((part, index) => (part.end = parts.at(index + 1)?.start ?? interval.end));
  // A variable that is sent once applies to every part. One that is sent for each part must not leak between them.
  const sharedVariables = Object.entries(interval.variables).filter(
    ([name]) => parts.filter(({ variables }) => name in variables).length <= 1,
  );
  return parts.map((part) => ({ ...part, variables: { ...Object.fromEntries(sharedVariables), ...part.variables } }));
}

export function findTrialIntervals(
  stream: GazeStream,
  messages: TrackerMessage[],
  { onsetMessage, offsetMessage }: GazeMapping,
): AnnotatedInterval[] {
  const marked = stream.intervals ? [] : findMarkedIntervals(messages);
  const intervals =
    marked.length > 0
      ? marked
      : assignMessages(
          messages,
          stream.intervals?.map((interval) => ({ ...interval, messages: [] })) ?? createBlockIntervals(stream.blocks),
        );
  for (const interval of intervals)
    interval.variables = { ...interval.variables, ...parseTrialVariables(interval.messages) };
  return onsetMessage
    ? intervals.flatMap((interval) => splitAtOnsets(interval, onsetMessage, offsetMessage))
    : intervals;
}
