// Exports of Tobii Pro Lab and Tobii Studio, which hold the same things under different names.
import { median } from '../../statistics/descriptive.ts';
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { estimateSampleInterval } from '../positions.ts';
import {
  EVENT_KINDS,
  EYE_CODES,
  scaleTimes,
  type TrialInterval,
  type GazeStream,
  type TrackerFile,
} from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable, type TrackerTable } from './tracker-table.ts';

const SCREEN_PIXELS = /^(DACS|ADCS)? ?px$/i;
const MIN_FIXATION_MS = 50;
const KINDS: Partial<Record<string, number>> = { fixation: EVENT_KINDS.fixation, saccade: EVENT_KINDS.saccade };

/** Pro Lab says "Invalid", and Studio gives a code of 2 or more. */
const isInvalid = (validity: string): boolean => /^invalid$/i.test(validity) || Number(validity) >= 2;

function createSampleReader(table: TrackerTable): ((builder: GazeStreamBuilder, time: number) => void) | null {
  const findGazeColumns = (eye: string): number[] =>
    ['X', 'Y'].map((axis) => table.findColumn([`Gaze point ${eye} ${axis}`, `GazePoint${axis}${eye}`], SCREEN_PIXELS));
  const eyes = ['left', 'right', ''].map((eye) => [
    ...findGazeColumns(eye),
    table.findColumn([`Pupil diameter ${eye || 'filtered'}`, `Pupil${eye || 'Size'}`]),
  ]);
  const [left, right] = ['left', 'right'].map((eye) => table.findColumn(`Validity ${eye}`));
  if (eyes.every(([x]) => x < 0)) return null;
  return (builder, time) => {
    builder.addSample(time, table.line);
    const lost = [isInvalid(table.getText(left)), isInvalid(table.getText(right))];
    lost.push(lost[0] && lost[1]);
    eyes.forEach(([x, y, pupil], eye) => {
      if (x >= 0)
        builder.samples.setEye(
          eye,
          lost[eye] ? NaN : table.getNumber(x),
          table.getNumber(y),
          lost[eye] ? NaN : table.getNumber(pupil),
        );
    });
  };
}

function createStimulusReader(table: TrackerTable): {
  getKey(): string | null;
  getCorner(): number[];
  describe(time: number): Partial<TrialInterval>;
} {
  const stimulus = table.findColumn(['Presented Stimulus name', 'StimuliName', 'MediaName']);
  const media = table.findColumn(['Presented Media name', 'StimuliName', 'MediaName']);
  const corner = ['X', 'Y'].map((axis) => table.findColumn([`Presented Media position ${axis}`, `MediaPos${axis}`]));
  const size = ['width', 'height'].map((dimension) =>
    table.findColumn([`Presented Media ${dimension}`, `Media${dimension}`]),
  );
  return {
    getKey: () =>
      /^(|No media|Eyetracker Calibration)$/i.test(table.getText(stimulus)) ? null : table.getText(stimulus),
    getCorner: () => corner.map((column) => table.getNumber(column) || 0),
    describe(onset) {
      const [left, top, width, height] = [...corner, ...size].map((column) => table.getNumber(column));
      const imageName = table.getText(media) || table.getText(stimulus);
      const placement = { anchor: 'rectangle', left, top, width, height } as const;
      const viewings =
        width > 0 && height > 0 && !Number.isNaN(left + top) ? [{ imageName, placement, onset, offset: null }] : [];
      return { variables: { stimulus: table.getText(stimulus) }, imageName, viewings };
    },
  };
}

/** An event is repeated on every one of its rows. */
function createEventReader(
  table: TrackerTable,
  getCorner: () => number[],
): (builder: GazeStreamBuilder, time: number) => void {
  const type = table.findColumn(['Eye movement type', 'GazeEventType']);
  const indices = [
    table.findColumn(['Eye movement type index', 'FixationIndex']),
    table.findColumn(['Eye movement type index', 'SaccadeIndex']),
  ];
  const duration = table.findColumn(['Eye movement event duration', 'Gaze event duration', 'FixationDuration']);
  const onScreen = ['X', 'Y'].map((axis) => table.findColumn(`Fixation point ${axis}`, SCREEN_PIXELS));
  const onMedia = ['X', 'Y'].map((axis) =>
    table.findColumn([`MappedFixationPoint${axis}`, `FixationPoint${axis}`], /MCS ?px/i),
  );
  let visited = { builder: undefined as GazeStreamBuilder | undefined, events: new Set<string>() };
  return (builder, start) => {
    const kind = type < 0 ? EVENT_KINDS.fixation : KINDS[table.getKeyword(type)];
    const index = kind === undefined ? '' : table.getText(indices[kind]);
    if (visited.builder !== builder) visited = { builder, events: new Set() };
    if (
      kind === undefined ||
      index === '' ||
      visited.events.has(`${kind} ${index}`) ||
      !(table.getNumber(duration) >= 0)
    )
      return;
    visited.events.add(`${kind} ${index}`);
    const [x, y] =
      onScreen[0] >= 0
        ? onScreen.map((column) => table.getNumber(column))
        : onMedia.map((column, axis) => table.getNumber(column) + getCorner()[axis]);
    builder.events.push({ kind, eye: EYE_CODES.combined, start, duration: table.getNumber(duration), x, y });
  };
}

/** The Raw filter makes a "fixation" of every sample. Returns whether it removed such events, so that fixations are detected. */
function removeSingleSampleFixations(stream: GazeStream): boolean {
  const durations = stream.events.flatMap(({ kind, duration }) => (kind === EVENT_KINDS.fixation ? duration : []));
  const isRaw =
    median(durations) < 1.5 * estimateSampleInterval(stream.samples.time) && median(durations) < MIN_FIXATION_MS;
  if (isRaw) stream.events = [];
  return isRaw;
}

export default async function readTobii(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const builders: GazeStreamBuilder[] = [];
  let timeUnitMs = 1;
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.tobii, onProgress, (table, preamble) => {
    const time = table.requireColumn(['Recording timestamp', 'Timestamp']);
    const divisor = /^[uµμ]s$/i.test(table.getUnit(time)) ? 1000 : 1;
    timeUnitMs = 1 / divisor;
    const [participant, recording, sensor] = ['Participant name', 'Recording name', 'Sensor'].map((name) =>
      table.findColumn(name),
    );
    const [event, eventValue] = [
      ['Event', 'StudioEvent'],
      ['Event value', 'Descriptor', 'StudioEventData'],
    ].map((names) => table.findColumn(names));
    const validity = table.findColumn('Validity left');
    const validation = table.findColumn('Average validation accuracy', /°|deg/i);
    const resolution = ['width', 'height'].map((dimension) => table.findColumn(`Recording resolution ${dimension}`));
    const resolutionColumn = table.findColumn('RecordingResolution');
    const readSample = createSampleReader(table);
    const stimulus = createStimulusReader(table);
    const readEvent = createEventReader(table, () => stimulus.getCorner());
    if (!readSample && table.findColumn(['Eye movement type index', 'FixationIndex']) < 0) {
      throw createFileError(
        file,
        'it has neither gaze points in screen pixels nor numbered fixations. Export the data again with "Gaze point".',
      );
    }
    let currentKey = '';

    return () => {
      // A note or a row of units has no time.
      if (table.getText(time) === '') return;
      const recordingKey = `${table.getText(participant)}\0${table.getText(recording)}`;
      if (builders.length === 0 || recordingKey !== currentKey) {
        currentKey = recordingKey;
        const resolutionMatch = /(\d+) ?x ?(\d+)/i.exec(
          table.getText(resolutionColumn) || (/Screen resolution:.*/i.exec(preamble)?.[0] ?? ''),
        );
        const [width, height] = resolutionMatch
          ? resolutionMatch.slice(1).map(Number)
          : resolution.map((column) => table.getNumber(column));
        const builder = new GazeStreamBuilder(
          file,
          table.getText(participant) || /^(?:Subject|Participant):\s*(.*\S)/im.exec(preamble)?.[1] || table.sheetName,
        );
        builder.metadata = {
          screen: width > 0 ? { left: 0, top: 0, width, height } : null,
          validationError: table.getNumber(validation),
        };
        builders.push(builder);
      }
      const currentBuilder = builders[builders.length - 1];
      const timeMs = table.getNumber(time) / divisor;
      if (table.getText(event))
        currentBuilder.messages.push({
          time: timeMs,
          text: `${table.getText(event)} ${table.getText(eventValue)}`.trim(),
        });
      // The same stimulus may be shown twice in succession.
      if (/^Image(Stimulus)?Start$/i.test(table.getText(event))) currentBuilder.markTrial(null, timeMs);
      // Mouse data and events are on separate rows.
      if (
        sensor >= 0
          ? !/^eye\s?tracker$/i.test(table.getText(sensor))
          : validity >= 0
            ? table.getText(validity) === ''
            : table.getText(event) !== ''
      )
        return;
      currentBuilder.markTrial(stimulus.getKey(), timeMs, () => stimulus.describe(timeMs));
      readSample?.(currentBuilder, timeMs);
      readEvent(currentBuilder, timeMs);
    };
  });
  const streams = builders.map((builder) => builder.finish());
  // If the header gives no unit, it is inferred: every tracker's sample interval is between 100 microseconds and 100 ms.
  for (const stream of streams.filter(({ samples }) => estimateSampleInterval(samples.time) > 100)) {
    timeUnitMs = 0.001;
    scaleTimes(stream, timeUnitMs);
  }
  const notes =
    streams.filter(removeSingleSampleFixations).length > 0
      ? ['it was exported with the Raw gaze filter, so fixations were detected from its samples.']
      : [];
  return { streams, warnings: [], notes, isTruncated, timeUnitMs };
}
