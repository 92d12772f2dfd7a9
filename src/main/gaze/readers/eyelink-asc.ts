// Reads the text that SR Research's edf2asc writes.
import { stat } from 'node:fs/promises';
import { mean } from '../../statistics/descriptive.ts';
import { createFileError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { forEachLine } from '../../io/byte-stream.ts';
import {
  EVENT_KINDS,
  EYE_CODES,
  EYES,
  type RecordingBlock,
  type Eye,
  type GazeEvent,
  type TrackerFile,
} from '../recording.ts';
import { EyeLinkParser, decodeMessageText } from './eyelink-parser.ts';

// prettier-ignore
const SPACE = 32, COMMA = 44, MINUS = 45, DOT = 46, ZERO = 48, NINE = 57;
/** More digits would not be exact in a float64. */
const MAX_DIGIT_COUNT = 15;
const POWERS_OF_TEN = Float64Array.from({ length: MAX_DIGIT_COUNT + 1 }, (_, power) => 10 ** power);
const NAN_IF_NO_DIGITS = POWERS_OF_TEN.map((_, digitCount) => (digitCount === 0 ? NaN : 0));
/** The vendor's library writes this where there is no value. */
const MISSING_CODE = 1e8;

const MIN_SAMPLE_BYTES = 20;

const MIN_FIELD_COUNTS = new Map([
  ['EFIX', 8],
  ['ESACC', 9],
  ['EBLINK', 5],
]);

const isDigit = (byte: number): boolean => byte >= ZERO && byte <= NINE;

function parseField(field = '.'): number {
  const value = Number(field.replace(',', '.'));
  return Math.abs(value) < MISSING_CODE ? value : NaN;
}

const parseEyes = (fields: string[]): Eye[] => EYES.filter((eye) => fields.includes(eye.toUpperCase()));

class AscParser extends EyeLinkParser {
  /** The codes of the eyes in a sample line; null outside a recording. */
  private eyes: number[] | null = null;
  private line = 0;
  private position = 0;

  readLine(bytes: Buffer, start: number, end: number, line: number): void {
    this.line = line;
    if (!isDigit(bytes[start])) return this.readStatement(decodeMessageText(bytes, start, end));
    // An export of only samples has no layout line. Seven columns mean two eyes.
    if (line === 1)
      this.eyes =
        bytes.toString('latin1', start, end).split('\t').length >= 7
          ? [EYE_CODES.left, EYE_CODES.right]
          : [EYE_CODES.combined];
    // Outside a recording, a leading digit belongs to a message that runs over several lines.
    if (this.eyes) this.readSample(bytes, start, end, this.eyes);
  }

  /** Returns whether a last line that has no line end was written completely. */
  isCompleteLine(text: string): boolean {
    const fields = text.trim().split(/\s+/);
    if (fields[0] === '' || text.endsWith('\r') || /^(END\s+\d+\s|MSG\s+\S+\s+TRIAL_RESULT)/.test(text)) return true;
    if (this.eyes && isDigit(text.charCodeAt(0))) return fields.length > 3 * this.eyes.length;
    if (this.blocks.at(-1)?.end === Infinity) return false;
    // A TRIALID whose TRIAL_RESULT is missing shows that the file ends too early.
    const lastMarker = this.messages.findLast((message) => /^(-?\d+\s+)?TRIAL(ID|_RESULT)/.test(message.text));
    const isInTrial =
      lastMarker?.text.includes('TRIALID') && this.messages.some((message) => message.text.includes('TRIAL_RESULT'));
    return !isInTrial && fields.length >= (MIN_FIELD_COUNTS.get(fields[0]) ?? 3);
  }

  finish(isTruncated: boolean): TrackerFile {
    return this.buildTrackerFile(this.samples.finish(), isTruncated);
  }

  /** Parses one field of a sample line directly from the bytes. This is the reader's hot path. */
  private readNumber(bytes: Buffer, end: number): number {
    let offset = this.position;
    while (offset < end && bytes[offset] <= SPACE) offset++;
    const start = offset;
    const isNegative = Number(bytes[offset] === MINUS);
    offset += isNegative;
    let mantissa = 0;
    let digitCount = 0;
    let decimalCount = 0;
    let isPastPoint = 0;
    for (; offset < end; offset++) {
      const byte = bytes[offset];
      if (byte >= ZERO && byte <= NINE) {
        mantissa = mantissa * 10 + (byte - ZERO);
        digitCount++;
        decimalCount += isPastPoint;
      } else if (byte <= SPACE) break;
      else if (isPastPoint++ > 0 || (byte !== DOT && byte !== COMMA)) return this.readNumberSlowly(bytes, start, end);
    }
    if (offset === start)
      throw createFileError(this.file, 'the sample has too few columns for the eyes that are recorded.', this.line);
    if (digitCount > MAX_DIGIT_COUNT) return this.readNumberSlowly(bytes, start, end);
    this.position = offset;
    // Arithmetic replaces branches here: a branch that is first taken late, at a blink, deoptimises the function.
    return ((1 - 2 * isNegative) * mantissa) / POWERS_OF_TEN[decimalCount] + NAN_IF_NO_DIGITS[digitCount];
  }

  private readNumberSlowly(bytes: Buffer, start: number, end: number): number {
    const [field] = bytes.toString('latin1', start, end).split(/\s/, 1);
    if (!Number.isFinite(Number(field)) && !/^(nan|\.+)$/i.test(field)) {
      throw createFileError(this.file, `"${field.slice(0, 40)}" in a sample is not a number.`, this.line);
    }
    this.position = start + field.length;
    return Number(field);
  }

  private readSample(bytes: Buffer, start: number, end: number, eyes: number[]): void {
    const { samples } = this;
    this.position = start;
    let time = this.readNumber(bytes, end);
    const previous = samples.lastTime;
    // At 2000 Hz the clock still counts integer milliseconds, so each time occurs twice.
    if (time === previous) time += 0.5;
    if (!(time > previous))
      throw createFileError(
        this.file,
        'time runs backwards here. Import each recording as a file of its own.',
        this.line,
      );
    samples.add(time);
    for (let eyeIndex = 0; eyeIndex < eyes.length; eyeIndex++) {
      const x = this.readNumber(bytes, end);
      const y = this.readNumber(bytes, end);
      samples.setEye(
        eyes[eyeIndex],
        Math.abs(x) + Math.abs(y) >= MISSING_CODE ? NaN : x,
        y,
        this.readNumber(bytes, end),
      );
    }
  }

  private readStatement(text: string): void {
    const fields = text.trim().split(/\s+/);
    const openBlock = this.eyes ? this.blocks.at(-1) : undefined;
    switch (fields[0]) {
      case 'MSG':
        this.messages.push({ time: this.parseTime(fields[1]), text: text.trim().replace(/^MSG\s+\S+\s*/, '') });
        // A calibration inside a block shows that its END was lost.
        if (fields[2] === '!CAL') this.eyes = null;
        break;
      case 'START':
        this.blocks.push({ start: this.parseTime(fields[1]), end: Infinity, rate: null, eyes: parseEyes(fields) });
        this.eyes = parseEyes(fields).map((eye) => EYE_CODES[eye]);
        break;
      case 'END':
        if (openBlock) openBlock.end = this.parseTime(fields[1]);
        if (fields.includes('RES'))
          this.resolutions.push(mean(fields.slice(fields.indexOf('RES') + 1).map(parseField)));
        this.eyes = null;
        break;
      case 'SAMPLES':
      case 'EVENTS':
        if (openBlock) this.readLayout(openBlock, fields);
        break;
      case 'EFIX':
        this.readEvent(EVENT_KINDS.fixation, fields, { x: parseField(fields[5]), y: parseField(fields[6]) });
        break;
      case 'ESACC':
        this.readEvent(EVENT_KINDS.saccade, fields, {
          x: parseField(fields[5]),
          y: parseField(fields[6]),
          endX: parseField(fields[7]),
          endY: parseField(fields[8]),
        });
        break;
      case 'EBLINK':
        this.readEvent(EVENT_KINDS.blink, fields, {});
        break;
    }
  }

  private readLayout(block: RecordingBlock, fields: string[]): void {
    if (['HREF', 'PUPIL', 'RAW'].includes(fields[1])) {
      const cause = `the ${fields[0].toLowerCase()} are ${fields[1]} data, not screen positions. Convert the .edf again with GAZE output.`;
      throw createFileError(this.file, cause, this.line);
    }
    if (fields.includes('RATE')) block.rate = parseField(fields[fields.indexOf('RATE') + 1]) || null;
    // This line, not START, says which eyes were exported.
    if (fields[0] !== 'SAMPLES' || parseEyes(fields).length === 0) return;
    block.eyes = parseEyes(fields);
    this.eyes = block.eyes.map((eye) => EYE_CODES[eye]);
  }

  /** The duration is the one that the tracker reports, which is one sample longer than end minus start. */
  private readEvent(kind: number, fields: string[], coordinates: Partial<GazeEvent>): void {
    const eye = fields[1] === 'L' ? EYE_CODES.left : EYE_CODES.right;
    // An event that began before the recording has no start.
    if (fields[2] === '.') return;
    this.events.push({
      kind,
      eye,
      start: this.parseTime(fields[2]),
      duration: this.parseTime(fields[4]),
      ...coordinates,
    });
  }

  private parseTime(field = ''): number {
    const time = field === '' ? NaN : Number(field.replace(',', '.'));
    if (!Number.isFinite(time)) throw createFileError(this.file, `"${field.slice(0, 40)}" is not a time.`, this.line);
    return time;
  }
}

export default async function readAsc(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const parser = new AscParser(file, (await stat(file)).size / MIN_SAMPLE_BYTES);
  const { remainder, lineCount } = await forEachLine(file, onProgress, parser.readLine.bind(parser));
  const isComplete = parser.isCompleteLine(remainder.toString('latin1'));
  if (isComplete) parser.readLine(remainder, 0, remainder.length, lineCount + 1);
  return parser.finish(!isComplete);
}
