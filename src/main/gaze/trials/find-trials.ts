// Finds each stream's trials, from the recording and from its sidecar tables.
import { basename } from 'node:path';
import { UserError } from '../../utils/errors.ts';
import type { GazeMapping } from '../mapping.ts';
import type { TrackerMessage, GazeStream, TrackerFile } from '../recording.ts';
import { inferTrialListMapping } from './list-conventions.ts';
import { expandResourceMessages } from './resources.ts';
import { findTrialIntervals, applyMessageOffset, type AnnotatedInterval } from './intervals.ts';
import {
  applyOrderedList,
  applyTimedList,
  findSidecarTable,
  inferMessageConventions,
  readTrialList,
  resolveTrialList,
  type TrialList,
} from './trial-list.ts';

export interface StreamTrials {
  stream: GazeStream;
  messages: TrackerMessage[];
  intervals: AnnotatedInterval[];
  /** The Experiment Builder resource files that could not be found. */
  missingFiles: string[];
}

interface FoundTrials {
  streams: StreamTrials[];
  /** The user's mapping, with defaults from the file's conventions. */
  mapping: GazeMapping;
}

/** Returns whether the recording itself gives the placement of any image. */
export function hasImagePlacements({ streams }: TrackerFile): boolean {
  return streams.some(
    ({ intervals, messages }) =>
      intervals?.some(({ viewings }) => viewings.length > 0) === true ||
      messages.some(({ text }) => /!V\s+(IMGLOAD|DRAW_LIST)/i.test(text)),
  );
}

function registerSidecar(data: TrackerFile, list: TrialList, role: string): void {
  data.sidecarFiles = [...(data.sidecarFiles ?? []), list.file];
  const listNotes = list.notes.map((note) => `in ${basename(list.file)}, ${note}`);
  data.notes = [...(data.notes ?? []), `its ${role} were read from ${basename(list.file)}.`, ...listNotes];
}

/** Reads NAME_msg.csv, or the like, into a recording that has no messages. */
export async function addMessageFile(file: string, data: TrackerFile): Promise<void> {
  if (data.streams.some(({ messages }) => messages.length > 0)) return;
  const messageFile = await findSidecarTable(file, 'messages');
  if (!messageFile) return;
  const list = await readTrialList(messageFile);
  if (applyTimedList(list, data, false)) registerSidecar(data, list, 'messages');
  data.conventions = { ...data.conventions, ...inferMessageConventions(data.streams) };
}

async function findIntervals(file: string, data: TrackerFile, userMapping: GazeMapping): Promise<FoundTrials> {
  // A mapping that was saved for another experiment must not override the conventions of Likeness's trial lists.
  const mapping = { ...data.conventions, ...userMapping, ...inferTrialListMapping(data.streams) };
  const streams: StreamTrials[] = [];
  for (const stream of data.streams) {
    const adjustedMessages = stream.intervals ? stream.messages : stream.messages.map(applyMessageOffset);
    const { messages, missing } = await expandResourceMessages(file, adjustedMessages, mapping.resourceFolder);
    streams.push({ stream, messages, intervals: findTrialIntervals(stream, messages, mapping), missingFiles: missing });
  }
  return { streams, mapping };
}

async function applyTrialList(
  file: string,
  data: TrackerFile,
  found: FoundTrials,
  list: TrialList,
): Promise<FoundTrials> {
  const marksTrials = found.streams.some(({ intervals }) => intervals.length > 1);
  const imageVariable = list.position.image < 0 ? undefined : list.header[list.position.image];
  const isTimed = applyTimedList(list, data, marksTrials);
  if (!isTimed) {
    const groups = Map.groupBy(found.streams, ({ stream }) => stream.participant);
    const getPresentedIntervals = (streams: StreamTrials[]): AnnotatedInterval[] =>
      streams.flatMap(({ intervals }) =>
        intervals.filter(({ presentationTimes }) => presentationTimes ?? !found.mapping.onsetMessage),
      );
    const intervals = new Map(
      [...groups].map(([participant, streams]) => [participant, getPresentedIntervals(streams)]),
    );
    applyOrderedList(list, intervals, data.isTruncated ?? false);
  }
  registerSidecar(data, list, 'trials’ images');
  const hasMessages = isTimed && list.position.message >= 0;
  const mapping = { imageVariable, ...(hasMessages && inferMessageConventions(data.streams)), ...found.mapping };
  return isTimed ? findIntervals(file, data, mapping) : { ...found, mapping };
}

/** Uses the mapping's `trialList`, or else NAME_trials.csv beside a recording that names no image. */
export async function findTrials(file: string, data: TrackerFile, userMapping: GazeMapping): Promise<FoundTrials> {
  const found = await findIntervals(file, data, userMapping);
  if (userMapping.trialList) {
    const listFile = resolveTrialList(file, userMapping.trialList);
    return data.sidecarFiles?.includes(listFile)
      ? found
      : applyTrialList(file, data, found, await readTrialList(listFile));
  }
  const imageVariable = found.mapping.imageVariable?.toLowerCase();
  const namesImage = ({ imageName, variables }: AnnotatedInterval): boolean =>
    imageName !== undefined || Object.keys(variables).some((name) => name.toLowerCase() === imageVariable);
  if (found.streams.some(({ intervals }) => intervals.some(namesImage)) || hasImagePlacements(data)) return found;
  const listFile = await findSidecarTable(file, 'trials');
  if (!listFile) return found;
  try {
    return await applyTrialList(file, data, found, await readTrialList(listFile));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // The user did not ask for this list, so the recording is still imported.
    data.warnings.push(`the trial list beside it was not used. ${error.message.replace(listFile, basename(listFile))}`);
    return found;
  }
}
