import { createFileError, type LineNumber } from '../../utils/errors.ts';
import type { GazeEvent, TrackerMessage, TrialInterval, GazeStream } from '../recording.ts';
import { getDefaultParticipant } from './participant-names.ts';
import { SampleBuffer } from './sample-buffer.ts';

/** Builds one gaze stream from a table's rows, which must be sorted by time. */
export class GazeStreamBuilder {
  readonly samples: SampleBuffer;
  readonly events: GazeEvent[] = [];
  readonly messages: TrackerMessage[] = [];
  readonly intervals: TrialInterval[] = [];
  /** Further properties of the stream, which `finish` includes. */
  metadata: Partial<GazeStream> = {};
  private readonly file: string;
  private readonly participant: string;
  private trialKey: string | null = null;

  constructor(file: string, participant = '') {
    this.file = file;
    this.participant = participant || getDefaultParticipant(file);
    this.samples = new SampleBuffer(file);
  }

  addSample(time: number, line: LineNumber): void {
    if (Number.isNaN(time)) throw createFileError(this.file, 'the sample has no time.', line);
    if (time < this.samples.lastTime) throw createFileError(this.file, 'time runs backwards here.', line);
    this.samples.add(time);
  }

  /** Ends the current trial and starts another whenever `key` changes. A null `key` means that no trial is running. */
  markTrial(key: string | null, time: number, describe: () => Partial<TrialInterval> = () => ({})): void {
    if (key === this.trialKey) return;
    const current = this.intervals.at(-1);
    if (current && this.trialKey !== null) current.end = time;
    this.trialKey = key;
    if (key !== null)
      this.intervals.push({
        label: String(this.intervals.length + 1),
        start: time,
        end: Infinity,
        variables: {},
        viewings: [],
        ...describe(),
      });
  }

  /** A stream in which no trial was marked is one trial. */
  finish(): GazeStream {
    if (this.intervals.length === 0) this.markTrial('all', -Infinity);
    const { participant, events, messages, intervals } = this;
    return { participant, samples: this.samples.finish(), events, messages, blocks: [], intervals, ...this.metadata };
  }
}
