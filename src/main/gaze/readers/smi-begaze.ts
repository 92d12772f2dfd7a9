// The raw data export of SMI BeGaze: milliseconds, one row per sample, and each sample's event category.
import { mean } from '../../statistics/descriptive.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import { findRowRange, estimateSampleInterval } from '../positions.ts';
import { EVENT_KINDS, EYES, type GazeEvent, type GazeStream, type TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';
import { GazeStreamBuilder } from './stream-builder.ts';
import { readTrackerTable, type TrackerTable } from './tracker-table.ts';

/** In the order of EYE_CODES. */
const EYE_NAMES = ['Left', 'Right', 'Binocular'];
const CATEGORIES = new Map<string, number>([...Object.entries(EVENT_KINDS), ['visual intake', EVENT_KINDS.fixation]]);

function findEyeColumns(table: TrackerTable): Record<'eye' | 'x' | 'y' | 'pupil' | 'category' | 'index', number>[] {
  return EYE_NAMES.flatMap((name, eye) => {
    const x = table.findColumn(`Point of Regard ${name} X`);
    if (x < 0) return [];
    return {
      eye,
      x,
      y: table.requireColumn(`Point of Regard ${name} Y`),
      pupil: table.findColumn(`Pupil Diameter ${name}`),
      category: table.findColumn([`Category ${name}`, 'Category']),
      index: table.findColumn([`Index ${name}`, 'Index']),
    };
  });
}

/** Extends each event by its last sample's interval, and sets each fixation's mean position. */
function completeEvents(stream: GazeStream): GazeStream {
  const { samples, events } = stream;
  const intervalMs = estimateSampleInterval(samples.time) || 0;
  for (const event of events) {
    const rows = findRowRange(samples.time, event.start, event.start + event.duration + intervalMs / 2);
    event.duration += intervalMs;
    if (event.kind !== EVENT_KINDS.fixation) continue;
    event.x = mean(samples[`${EYES[event.eye]}X`]?.subarray(...rows) ?? []);
    event.y = mean(samples[`${EYES[event.eye]}Y`]?.subarray(...rows) ?? []);
  }
  return stream;
}

export default async function readSmiBeGaze(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const builders: GazeStreamBuilder[] = [];
  const isTruncated = await readTrackerTable(file, HEADER_PATTERNS.smiBeGaze, onProgress, (table) => {
    const timeColumn = table.requireColumn('RecordingTime');
    const participantColumn = table.findColumn('Participant');
    const trialColumn = table.findColumn('Trial');
    const stimulusColumn = table.findColumn('Stimulus');
    const groupColumn = table.findColumn('Category Group');
    const messageColumns = [table.findColumn('Annotation Name'), table.findColumn('Content')];
    const eyes = findEyeColumns(table);
    let builder: GazeStreamBuilder | undefined;
    let currentParticipant = '';
    let openEvents: ({ key: string; event: GazeEvent } | undefined)[] = [];

    return () => {
      // A note has no time.
      if (isMissing(table.getText(timeColumn))) return;
      const time = table.getNumber(timeColumn);
      const participant = table.getText(participantColumn) || table.sheetName;
      const isSample =
        groupColumn >= 0
          ? table.getKeyword(groupColumn) === 'eye'
          : eyes.some(({ x, category }) => !isMissing(table.getText(x)) || CATEGORIES.has(table.getKeyword(category)));
      if (!builder || participant !== currentParticipant || (isSample && time < builder.samples.lastTime)) {
        builder = new GazeStreamBuilder(file, participant);
        currentParticipant = participant;
        builders.push(builder);
        openEvents = [];
      }
      if (!isSample) {
        const text = messageColumns.map((column) => table.getText(column)).find((cell) => !isMissing(cell));
        if (text) builder.messages.push({ time, text });
        return;
      }
      const label = table.getText(trialColumn);
      const stimulus = table.getText(stimulusColumn);
      const trialKey = `${label}\0${stimulus}`;
      builder.markTrial(trialKey, time, () => ({
        ...(label && { label }),
        variables: { stimulus },
        imageName: isMissing(stimulus) ? undefined : stimulus,
      }));
      builder.addSample(time, table.line);
      for (const { eye, x, y, pupil, category, index } of eyes) {
        const kind = CATEGORIES.get(table.getKeyword(category));
        const isLost = kind === EVENT_KINDS.blink || (table.getNumber(x) === 0 && table.getNumber(y) === 0);
        builder.samples.setEye(eye, isLost ? NaN : table.getNumber(x), table.getNumber(y), table.getNumber(pupil));
        const key = `${trialKey}\0${table.getText(category)}\0${table.getText(index)}`;
        const openEvent = openEvents[eye];
        if (kind === undefined) openEvents[eye] = undefined;
        else if (openEvent?.key === key) openEvent.event.duration = time - openEvent.event.start;
        else {
          const event = { kind, eye, start: time, duration: 0 };
          openEvents[eye] = { key, event };
          builder.events.push(event);
        }
      }
    };
  });
  const streams = builders
    .filter(({ samples }) => samples.length > 0)
    .map((streamBuilder) => completeEvents(streamBuilder.finish()));
  return { streams, warnings: [], isTruncated };
}
