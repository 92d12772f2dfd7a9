// Summarises the content of a recording for the `inspect` command.
import { uniq } from 'es-toolkit';
import { sum } from '../statistics/descriptive.ts';
import { describeError } from '../utils/errors.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { computeGazePositions, estimateSampleInterval } from './positions.ts';
import { loadGazeFile, detectFormat, type GazeFileRequest } from './load-file.ts';
import { EVENT_KINDS, EYE_CODES, type Eye, type GazeStream } from './recording.ts';
import { segmentTrials } from './trials/segment.ts';
import { resolveScreen } from './trials/screen.ts';

/** A single count if the file does not distinguish the eyes. */
type CountPerEye = number | Partial<Record<'L' | 'R', number>>;

/** The field names are part of the `--json` output. */
export interface RecordingInspection {
  format: string;
  participants: number;
  trials: number | null;
  samples: number;
  blocks: number;
  messages: number;
  rate_hz: number[];
  eyes: string[];
  screen_px: number[] | null;
  fixations: CountPerEye;
  saccades: CountPerEye;
  blinks: CountPerEye;
  missing_samples: CountPerEye;
  images: string[];
  warnings: string[];
  /** How the file was read. */
  notes: string[];
}

const EYE_LETTERS = { left: 'L', right: 'R' } as const;
const formatEyes = (eyes: Eye[]): string => eyes.map((eye) => (eye === 'combined' ? '' : EYE_LETTERS[eye])).join('');
const countMissing = (column: Float64Array): number =>
  column.reduce((count, value) => count + Number(Number.isNaN(value)), 0);

function countEvents(streams: GazeStream[], kind: number): CountPerEye {
  const allEvents = streams.flatMap(({ events }) => events);
  const countForEye = (eye: number): number =>
    allEvents.filter((event) => event.kind === kind && event.eye === eye).length;
  return allEvents.some(({ eye }) => eye === EYE_CODES.combined)
    ? countForEye(EYE_CODES.combined)
    : { L: countForEye(EYE_CODES.left), R: countForEye(EYE_CODES.right) };
}

function countMissingSamples(streams: GazeStream[]): CountPerEye {
  if (streams.some(({ samples }) => samples.combinedX))
    return sum(streams.map(({ samples }) => countMissing(computeGazePositions(samples).x)));
  const counts = (['left', 'right'] as const).flatMap((eye) => {
    const columns = streams.flatMap(({ samples }) => samples[`${eye}X`] ?? []);
    return columns.length > 0 ? [[EYE_LETTERS[eye], sum(columns.map(countMissing))] as const] : [];
  });
  return Object.fromEntries(counts);
}

export default async function inspectRecording(
  request: GazeFileRequest,
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<RecordingInspection> {
  const { format, mapping, data } = await loadGazeFile(request, await detectFormat(request), onProgress);
  const { streams } = data;
  const blocks = streams.flatMap((stream) => stream.blocks);
  const screen = streams
    .map((stream) => resolveScreen(stream, mapping).tracked)
    .find((rectangle) => rectangle !== null);
  const listTrackedEyes = ({ samples }: GazeStream): Eye[] =>
    (['left', 'right'] as const).filter((eye) => samples[`${eye}X`]?.some(Number.isFinite));
  // Measured sampling rates vary, so the rate of the longest stream is reported.
  const longestTimes = streams
    .map(({ samples }) => samples.time)
    .reduce((a, b) => (b.length > a.length ? b : a), new Float64Array());
  const rates =
    blocks.length > 0
      ? blocks.map(({ rate }) => rate ?? NaN)
      : [Math.round(1000 / estimateSampleInterval(longestTimes))];
  const counts = {
    samples: sum(streams.map(({ samples }) => samples.time.length)),
    blocks: blocks.length,
    messages: sum(streams.map(({ messages }) => messages.length)),
    rate_hz: uniq(rates.filter(Number.isFinite)),
    eyes: uniq(
      (blocks.length > 0 ? blocks.map(({ eyes }) => eyes) : streams.map(listTrackedEyes)).map(formatEyes),
    ).filter(Boolean),
    screen_px: screen ? [screen.width, screen.height] : null,
    fixations: countEvents(streams, EVENT_KINDS.fixation),
    saccades: countEvents(streams, EVENT_KINDS.saccade),
    blinks: countEvents(streams, EVENT_KINDS.blink),
    missing_samples: countMissingSamples(streams),
  };
  // A file whose segmentation fails can still be described.
  const segmentation = await segmentTrials(request.file, data, mapping).catch((error: unknown) => ({
    trials: null,
    warnings: [describeError(error)],
    unplacedImages: [],
  }));
  const placedImages = segmentation.trials?.flatMap(({ viewings }) => viewings.map(({ imageName }) => imageName)) ?? [];
  const images = uniq([...placedImages, ...segmentation.unplacedImages]);
  const participants = uniq(streams.map(({ participant }) => participant)).length;
  return {
    format: format.name,
    participants,
    trials: segmentation.trials?.length ?? null,
    ...counts,
    images,
    warnings: segmentation.warnings,
    notes: data.notes ?? [],
  };
}
