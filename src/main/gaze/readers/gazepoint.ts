// Gazepoint Analysis's all_gaze and fixations files: seconds, from zero for each medium, and fractions of the screen.
import type { ProgressCallback } from '../../utils/progress.ts';
import { EVENT_KINDS, EYE_CODES, type GazeEvent, type GazeStream, type TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { getDefaultParticipant, getFileStem } from './participant-names.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable } from './tracker-table.ts';

const MAX_FIRST_SAMPLE_MS = 10_000;

/** A fixations file has one row per fixation. Its positions are not consecutive, so they are not kept as samples. */
function removeFixationRowSamples(stream: GazeStream, rowsAreFixations: boolean): GazeStream {
  return rowsAreFixations ? { ...stream, samples: { time: new Float64Array() } } : stream;
}

export default async function readGazepoint(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const builders: GazeStreamBuilder[] = [];
  const participant = getDefaultParticipant(file, getFileStem(file).replace(/_(all_gaze|fixations)$/i, ''));
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.gazepoint, onProgress, (table) => {
    const time = table.requireColumn('TIME');
    const [media, user, blink] = ['MEDIA_NAME', 'USER', 'BKID'].map((name) => table.findColumn(name));
    const sampleColumns = ['BPOGX', 'BPOGY', 'BPOGV', 'LPMM'].map((name) => table.findColumn(name));
    const fixationColumns = ['FPOGX', 'FPOGY', 'FPOGV', 'FPOGS', 'FPOGD', 'FPOGID'].map((name) =>
      table.findColumn(name),
    );
    let previous = { media: '', time: Infinity, user: '' };
    let events = new Map<string, GazeEvent>();

    return () => {
      const timeMs = 1000 * table.getNumber(time);
      if (builders.length === 0 || table.getText(media) !== previous.media || timeMs < previous.time) {
        const builder = new GazeStreamBuilder(file, table.sheetName || participant);
        builder.metadata = { inFractions: true };
        builders.push(builder);
        // Analysis restarts the clock with each medium. A script's log runs on the clock of the tracker's server.
        const firstTime = Math.min(timeMs, 1000 * table.getNumber(fixationColumns[3]) || timeMs);
        builder.markTrial('medium', media >= 0 && firstTime < MAX_FIRST_SAMPLE_MS ? 0 : firstTime, () => ({
          label: String(builders.length),
          variables: { media: table.getText(media) },
          imageName: table.getText(media) || undefined,
        }));
        events = new Map();
      }
      const currentBuilder = builders[builders.length - 1];
      // An event is repeated on each of its rows, with an increasing duration.
      const getOrAddEvent = (id: string, kind: number, start: number): GazeEvent => {
        const event = events.get(id) ?? { kind, eye: EYE_CODES.combined, start, duration: 0 };
        if (!events.has(id)) currentBuilder.events.push(event);
        events.set(id, event);
        return event;
      };
      currentBuilder.addSample(timeMs, table.line);
      const [x, y, valid, pupil] = sampleColumns.map((column) => table.getNumber(column));
      currentBuilder.samples.setEye(EYE_CODES.combined, valid === 0 ? NaN : x, y, pupil);
      const [fixationX, fixationY, fixating, start, duration, id] = fixationColumns.map((column) =>
        table.getNumber(column),
      );
      if (fixating === 1 && start + duration >= 0)
        Object.assign(getOrAddEvent(`fixation ${id}`, EVENT_KINDS.fixation, 1000 * start), {
          x: fixationX,
          y: fixationY,
          duration: 1000 * duration,
        });
      if (table.getNumber(blink) > 0) {
        const event = getOrAddEvent(`blink ${table.getText(blink)}`, EVENT_KINDS.blink, timeMs);
        event.duration = timeMs - event.start;
      }
      if (table.getText(user) !== '' && table.getText(user) !== previous.user)
        currentBuilder.messages.push({ time: timeMs, text: table.getText(user) });
      previous = { media: table.getText(media), time: timeMs, user: table.getText(user) };
    };
  });
  const streams = builders.map((builder) => builder.finish());
  const rowsAreFixations = streams.every(({ samples, events }) => samples.time.length <= events.length);
  return {
    streams: streams.map((stream) => removeFixationRowSamples(stream, rowsAreFixations)),
    warnings: [],
    isTruncated,
    timeUnitMs: 1000,
  };
}
