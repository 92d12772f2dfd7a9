// Samples as Tobii's SDKs deliver them, in fractions of the screen: the Pro SDK (also through Titta) and the older Analytics SDK.
import type { ProgressCallback } from '../../utils/progress.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import { estimateSampleInterval } from '../positions.ts';
import { scaleTimes, type TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { getDefaultParticipant, getRecordingName } from './participant-names.ts';
import { COLUMN_NAMES } from './table-columns.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable, type TrackerTable } from './tracker-table.ts';

/** Returns the current row's x, y and pupil diameter for one eye, or null where the eye is lost. */
type EyeReader = () => [x: number, y: number, pupil: number] | null;

function createAnalyticsEyeReader(table: TrackerTable, eye: string): EyeReader {
  const [x, y, pupil, validity] = ['GazePos2dx', 'GazePos2dy', 'PupilDm', 'Validity'].map((name) =>
    table.requireColumn(eye + name),
  );
  return () =>
    table.getNumber(validity) < 2 ? [table.getNumber(x), table.getNumber(y), table.getNumber(pupil)] : null;
}

/** The gaze point is two columns, or one that holds Python's "(x, y)". An eye that the table lacks has no reader. */
function createProEyeReader(table: TrackerTable, eye: string): EyeReader | null {
  const name = `${eye}_gaze_point_on_display_area`;
  const pair = table.findColumn(name);
  if (pair < 0 && table.findColumn([`${name}_x`, `${name}_0`]) < 0) return null;
  const x = pair < 0 ? table.requireColumn([`${name}_x`, `${name}_0`]) : -1;
  const y = pair < 0 ? table.requireColumn([`${name}_y`, `${name}_1`]) : -1;
  const pupil = table.findColumn(`${eye}_pupil_diameter`);
  const validity = table.findColumn([`${eye}_gaze_point_validity`, `${eye}_gaze_point_valid`]);
  return () => {
    if (/^(0([.,]0*)?|false|falsch|faux|invalid)$/.test(table.getKeyword(validity))) return null;
    return pair < 0
      ? [table.getNumber(x), table.getNumber(y), table.getNumber(pupil)]
      : [...table.getNumberPair(pair), table.getNumber(pupil)];
  };
}

/** Scripts save the SDK's microseconds, milliseconds or seconds. Only one of them gives a rate from 10 to 10,000 Hz. */
function inferTimeUnitMs(time: Float64Array): number {
  const interval = estimateSampleInterval(time);
  if (interval <= 0.1) return 1000;
  return interval <= 100 ? 1 : 0.001;
}

export default async function readTobiiSdk(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const builders: GazeStreamBuilder[] = [];
  const defaultParticipant = getDefaultParticipant(file, getRecordingName(file));
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.tobiiSdk, onProgress, (table) => {
    const isAnalytics = table.findColumn('LGazePos2dx') >= 0;
    // Messages are on the system's clock.
    const timeColumn = table.requireColumn(
      isAnalytics ? 'Time' : ['system_time_stamp', 'device_time_stamp', 'timestamp', 'time'],
    );
    const eyeReaders = isAnalytics
      ? ['L', 'R'].map((eye) => createAnalyticsEyeReader(table, eye))
      : ['left', 'right'].map((eye) => createProEyeReader(table, eye));
    // The Analytics SDK's tables are one trial of one participant.
    const findOptional = (names: string[]): number => (isAnalytics ? -1 : table.findColumn(names));
    const participantColumn = findOptional(COLUMN_NAMES.participant);
    const trialColumn = findOptional(COLUMN_NAMES.trial);
    const imageColumn = findOptional(COLUMN_NAMES.image);
    const messageColumn = findOptional(COLUMN_NAMES.message);
    let builder: GazeStreamBuilder | undefined;
    let currentParticipant = '';
    let previousMessage = '';

    return () => {
      // A note has no time.
      if (isMissing(table.getText(timeColumn))) return;
      const participant =
        table.getText(participantColumn) || table.sheetName || (isAnalytics ? '' : defaultParticipant);
      if (!builder || participant !== currentParticipant) {
        builder = new GazeStreamBuilder(file, participant);
        builder.metadata = { inFractions: true, gapsAreLoss: 'within-trials' };
        currentParticipant = participant;
        builders.push(builder);
      }
      const time = table.getNumber(timeColumn);
      const message = table.getText(messageColumn);
      if (message !== previousMessage && !isMissing(message)) builder.messages.push({ time, text: message });
      previousMessage = message;
      if (trialColumn >= 0 || imageColumn >= 0) {
        const label = isMissing(table.getText(trialColumn)) ? '' : table.getText(trialColumn);
        const imageName = isMissing(table.getText(imageColumn)) ? undefined : table.getText(imageColumn);
        const isInTrial = imageColumn >= 0 ? imageName !== undefined : label !== '';
        builder.markTrial(isInTrial ? `${label}\0${imageName ?? ''}` : null, time, () => ({
          ...(label && { label }),
          imageName,
        }));
      }
      builder.addSample(time, table.line);
      for (const [eye, readEye] of eyeReaders.entries())
        if (readEye) builder.samples.setEye(eye, ...(readEye() ?? [NaN, NaN, NaN]));
    };
  });
  const streams = builders.map((streamBuilder) => streamBuilder.finish());
  const timeUnitMs = inferTimeUnitMs(streams.at(0)?.samples.time ?? new Float64Array());
  for (const stream of streams) scaleTimes(stream, timeUnitMs);
  return { streams, warnings: [], isTruncated, timeUnitMs };
}
