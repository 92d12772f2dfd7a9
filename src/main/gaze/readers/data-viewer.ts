// Data Viewer's fixation and sample reports. Their columns are the user's choice, and one report holds many participants.
import type { ProgressCallback } from '../../utils/progress.ts';
import { EVENT_KINDS, EYE_CODES, type GazeStream, type TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable } from './tracker-table.ts';

/** Every other column describes the trial. */
const CHANGES_WITHIN_A_TRIAL =
  /^(CURRENT|PREVIOUS|NEXT|LAST|LEFT|RIGHT|AVERAGE|SAMPLE|RESOLUTION|HTARGET|TARGET_[XY]|VIDEO|EYE_USED|TIMESTAMP|$)/i;

export default async function readDataViewer(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const streams: GazeStream[] = [];
  let builder: GazeStreamBuilder | undefined;
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.dataViewer, onProgress, (table) => {
    const [session, index, message] = ['RECORDING_SESSION_LABEL', 'TRIAL_INDEX', 'SAMPLE_MESSAGE'].map((name) =>
      table.findColumn(name),
    );
    const variableColumns = table.header.flatMap((name, column) =>
      CHANGES_WITHIN_A_TRIAL.test(name) || column === session ? [] : [column],
    );
    const isFixationReport = table.findColumn('CURRENT_FIX_X') >= 0;
    const time = isFixationReport ? table.findColumn('CURRENT_FIX_START') : table.requireColumn('TIMESTAMP');
    const position = isFixationReport
      ? [table.requireColumn('CURRENT_FIX_X'), table.requireColumn('CURRENT_FIX_Y')]
      : [];
    const durationColumn = table.findColumn('CURRENT_FIX_DURATION');
    const endColumn = table.findColumn('CURRENT_FIX_END');
    const order = time >= 0 ? time : table.findColumn('CURRENT_FIX_INDEX');
    const eyes = ['LEFT', 'RIGHT', 'AVERAGE'].map((eye) =>
      ['GAZE_X', 'GAZE_Y', 'PUPIL_SIZE'].map((part) => table.findColumn(`${eye}_${part}`)),
    );
    // The average is empty where one eye was tracked, so it is used only when the eyes were left out.
    if (eyes[0][0] >= 0 || eyes[1][0] >= 0) eyes.pop();
    let previous = { key: '', order: NaN, session: '', trialCount: 0 };

    return () => {
      // A note or a row of units has no participant.
      if (table.cells.length < 2 || (session >= 0 && table.getText(session) === '')) return;
      // Without TRIAL_INDEX, a trial ends where its variables change or its clock restarts.
      const key = [session, ...(index >= 0 ? [index] : variableColumns)]
        .map((column) => table.getText(column))
        .join('\0');
      const rowTime = table.getNumber(time);
      if (!builder || key !== previous.key || table.getNumber(order) < previous.order) {
        if (builder) streams.push(builder.finish());
        const trialCount = table.getText(session) === previous.session ? previous.trialCount + 1 : 1;
        previous = { key, order: NaN, session: table.getText(session), trialCount };
        builder = new GazeStreamBuilder(file, table.getText(session) || table.sheetName);
        builder.markTrial(key, isFixationReport ? 0 : rowTime, () => ({
          label: table.getText(index) || String(trialCount),
          variables: Object.fromEntries(variableColumns.map((column) => [table.header[column], table.getText(column)])),
        }));
      }
      previous.order = table.getNumber(order);
      if (isFixationReport) {
        const [x, y] = position.map((column) => table.getNumber(column));
        const duration = durationColumn >= 0 ? table.getNumber(durationColumn) : table.getNumber(endColumn) - rowTime;
        // A trial with no fixations has one row of dots.
        if (duration >= 0 || (durationColumn < 0 && !Number.isNaN(x)))
          builder.events.push({ kind: EVENT_KINDS.fixation, eye: EYE_CODES.combined, start: rowTime, duration, x, y });
        return;
      }
      builder.addSample(rowTime === builder.samples.lastTime ? rowTime + 0.5 : rowTime, table.line);
      for (const [eye, [x, y, pupil]] of eyes.entries())
        if (x >= 0) builder.samples.setEye(eye, table.getNumber(x), table.getNumber(y), table.getNumber(pupil));
      for (const text of table.getText(message).split(';'))
        if (text !== '' && text !== '.') builder.messages.push({ time: rowTime, text: text.trim() });
    };
  });
  return { streams: builder ? [...streams, builder.finish()] : [], warnings: [], isTruncated };
}
