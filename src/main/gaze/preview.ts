// Builds the preview that the import dialog shows before anything is stored.
import { uniq } from 'es-toolkit';
import type { Rectangle } from '../geometry/placement.ts';
import { describeError, UserError } from '../utils/errors.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import type { GazeMapping } from './mapping.ts';
import { loadGazeFile, detectFormat, type GazeFileRequest } from './load-file.ts';
import { TABLE_FORMAT } from './readers/index.ts';
import type { GazeStream, GazeTrial } from './recording.ts';
import { buildTrialReplay, type TrialReplay } from './replay.ts';
import { segmentTrials } from './trials/segment.ts';
import { findTrialIntervals, applyMessageOffset } from './trials/intervals.ts';
import type { TrialWarning } from './trials/warnings.ts';

export interface FilePreview {
  format: string;
  isTable: boolean;
  mapping: GazeMapping;
  /** The name of the saved import settings that `mapping` is from. */
  settingsName: string | null;
  /** Whether the file's y axis has no known direction. */
  hasCentreOrigin: boolean;
  /** `columns`, `messages` and `variables` are the choices for the mapping form's fields. */
  columns: string[];
  messages: string[];
  variables: Record<string, string[]>;
  /** Why the file cannot be imported with this mapping. */
  validationError: string | null;
  warnings: string[];
  /** The code and values of those `warnings` that concern trials. */
  trialWarnings: TrialWarning[];
  notes: string[];
  participants: string[];
  screen: Rectangle | null;
  trialCount: number;
  placedCount: number;
  imageNames: string[];
  trials: (TrialReplay & { participant: string; label: string })[];
}

const MAX_TRIAL_COUNT = 60;
const MAX_CHOICE_COUNT = 200;
const MAX_VALUE_COUNT = 12;
const TRACKER_MESSAGE =
  /^(!|TRIAL(ID|_RESULT)|RECCFG|ELCL|GAZE_COORDS|DISPLAY_COORDS|THRESHOLDS|VALIDATE|DRIFTCORRECT|PUPIL_DATA|CAMERA|RETRACE|FRAMERATE|[-\d.]+$)/;

/** Returns the first word of each experiment message, and each variable with example values. `trials` add a trial list's variables. */
function listChoices(
  streams: GazeStream[],
  mapping: GazeMapping,
  trials?: GazeTrial[],
): Pick<FilePreview, 'messages' | 'variables'> {
  const prefixes = new Set<string>();
  const values = new Map<string, Set<string>>();
  const addVariables = ({ variables }: Pick<GazeTrial, 'variables'>): void => {
    for (const [name, value] of Object.entries(variables)) {
      const examples = values.get(name) ?? new Set();
      values.set(name, examples.size < MAX_VALUE_COUNT ? examples.add(value) : examples);
    }
  };
  for (const stream of streams) {
    const messages = stream.intervals ? stream.messages : stream.messages.map(applyMessageOffset);
    for (const { text } of messages) if (text && !TRACKER_MESSAGE.test(text)) prefixes.add(text.split(/[\s:=]/, 1)[0]);
    if (!trials) findTrialIntervals(stream, messages, mapping).forEach(addVariables);
  }
  trials?.forEach(addVariables);
  return {
    messages: [...prefixes].slice(0, MAX_CHOICE_COUNT),
    variables: Object.fromEntries(
      [...values].slice(0, MAX_CHOICE_COUNT).map(([name, examples]) => [name, [...examples]]),
    ),
  };
}

export default async function previewRecording(
  request: GazeFileRequest,
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<FilePreview> {
  const detectedFormat = await detectFormat(request);
  const { format, selection } = detectedFormat;
  const preview: FilePreview = {
    format: format.name,
    isTable: format === TABLE_FORMAT,
    mapping: detectedFormat.mapping,
    settingsName: selection.settings?.name ?? null,
    hasCentreOrigin: false,
    columns: uniq(detectedFormat.header).slice(0, MAX_CHOICE_COUNT),
    messages: [],
    variables: {},
    validationError: null,
    warnings: [],
    trialWarnings: [],
    notes: selection.note ? [selection.note] : [],
    participants: [],
    screen: null,
    trialCount: 0,
    placedCount: 0,
    imageNames: [],
    trials: [],
  };
  try {
    const loaded = await loadGazeFile(request, detectedFormat, onProgress);
    const { data, mapping } = loaded;
    Object.assign(preview, listChoices(data.streams, mapping), {
      mapping,
      settingsName: loaded.selection.settings?.name ?? null,
      hasCentreOrigin: data.streams.some(({ origin }) => /cent/i.test(origin?.[0] ?? '')),
    });
    const { trials, screen, warnings, trialWarnings, notes } = await segmentTrials(request.file, data, mapping);
    return {
      ...preview,
      ...listChoices(data.streams, mapping, trials),
      notes,
      screen,
      warnings,
      trialWarnings,
      participants: uniq(trials.map(({ participant }) => participant)),
      trialCount: trials.length,
      placedCount: trials.filter(({ viewings }) => viewings.length > 0).length,
      imageNames: uniq(trials.flatMap(({ viewings }) => viewings.map(({ imageName }) => imageName))),
      trials: trials
        .slice(0, MAX_TRIAL_COUNT)
        .map((trial) => ({ participant: trial.participant, label: trial.label, ...buildTrialReplay(trial, 300) })),
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { ...preview, validationError: describeError(error) };
  }
}
