// Reads SR Research's binary format: a text header, then big-endian records. Anything outside the supported layout is rejected.
import { pipeline, Readable } from 'node:stream';
import { createInflate } from 'node:zlib';
import { stat } from 'node:fs/promises';
import { createFileError, type UserError } from '../../utils/errors.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { readByteChunks, limitChunks, readFileHead } from '../../io/byte-stream.ts';
import { findRowRange } from '../positions.ts';
import { EVENT_KINDS, EYES, type GazeEvent, type GazeSamples, type TrackerFile } from '../recording.ts';
import { EyeLinkParser, decodeMessageText } from './eyelink-parser.ts';

// prettier-ignore
const SAMPLE_FLAGS = {
  left: 0x8000, right: 0x4000, time: 0x2000, camera: 0x1000, head: 0x0800, gaze: 0x0400, resolution: 0x0200, pupil: 0x0100,
  status: 0x0080, input: 0x0040, buttons: 0x0020, headData: 0x0010, unknown: 0x000c, halfMillisecond: 0x0002,
};
const RECORD = { samplesBegin: 0x0f, samplesEnd: 0x10, eventsBegin: 0x11, eventsEnd: 0x12, message: 0x18 };
const TAG = {
  start: 0x21,
  end: 0x41,
  rate: 0x41,
  startGaze: 0x2a,
  endGaze: 0x4a,
  meanGaze: 0x6a,
  flags: 0xb4,
  scale: 0x30,
  text: 0x5e,
};
/** Record types 3 to 8 are the start and the end of each of these events. */
const EYE_EVENTS = [EVENT_KINDS.blink, EVENT_KINDS.saccade, EVENT_KINDS.fixation];
/** The parser's starts and stops, interim fixations, buttons and the input port. */
const SKIPPED_RECORDS = [0x01, 0x02, 0x09, 0x19, 0x1c];
const MISSING = -32768;
const POSITION_SCALE = 10;
const MIN_SAMPLE_BYTES = 7;
/** A message's length field has 16 bits, so no record is longer. */
const MAX_RECORD_BYTES = 2 ** 16 + 1024;
/** An interrupted recording can end with a partial sample and a few closing bytes. */
const MAX_TRUNCATED_TAIL_BYTES = 128;

class EdfParser extends EyeLinkParser {
  isEnded = false;
  isTruncated = false;
  private readonly starts = new Map<number, number>();
  private clock = 0;

  /** Parses `bytes`, and returns the unparsed remainder to prepend to the next chunk. */
  readChunk(bytes: Buffer, isLast: boolean): Buffer {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const limit = isLast ? bytes.length : bytes.length - MAX_RECORD_BYTES;
    let offset = 0;
    try {
      while (offset < limit && !this.isEnded) {
        const word = view.getUint16(offset);
        if (word === 0) this.isEnded = true;
        offset =
          word === 0
            ? offset + 2
            : word & 1
              ? this.readSample(view, offset + 2, word)
              : this.readRecord(bytes, view, offset);
      }
    } catch (error) {
      const isOutOfRange = error instanceof RangeError;
      if (!isLast || !(isOutOfRange || bytes.length - offset < MAX_TRUNCATED_TAIL_BYTES))
        throw isOutOfRange ? this.createFormatError('a record that never ends') : error;
      this.isTruncated = true;
      return Buffer.alloc(0);
    }
    const rest = bytes.subarray(offset);
    if (this.isEnded && rest.length > MAX_TRUNCATED_TAIL_BYTES && rest.some((byte) => byte !== 0))
      throw this.createFormatError('data after its end mark');
    return this.isEnded ? Buffer.alloc(0) : rest;
  }

  finish(): TrackerFile {
    const samples = this.samples.finish();
    for (const blink of this.events) if (blink.kind === EVENT_KINDS.blink) this.clearBlinkSamples(samples, blink);
    // The tracker stores a block's settings after its first sample.
    this.messages.sort((a, b) => a.time - b.time);
    return this.buildTrackerFile(samples, this.isTruncated || !this.isEnded);
  }

  private createFormatError(description: string): UserError {
    return createFileError(
      this.file,
      `it holds ${description}, which Likeness does not support, or it is corrupt. Convert it to .asc with edf2asc, and import that.`,
    );
  }

  /** Marks a blink's samples as missing, as edf2asc does. The tracker may have stored positions for the first of them. */
  private clearBlinkSamples(samples: GazeSamples, { eye, start, duration }: GazeEvent): void {
    const [from, to] = findRowRange(samples.time, start, start + duration);
    for (const [part, value] of [
      ['X', NaN],
      ['Y', NaN],
      ['Pupil', 0],
    ] as const)
      samples[`${EYES[eye]}${part}`]?.fill(value, from, to);
  }

  private readSample(view: DataView, start: number, flags: number): number {
    if (flags & SAMPLE_FLAGS.unknown || !(flags & SAMPLE_FLAGS.gaze))
      throw this.createFormatError(`samples with the flags ${flags.toString(16)}`);
    const eyeCount = (flags >> 15) + ((flags >> 14) & 1);
    const clock = flags & SAMPLE_FLAGS.time ? view.getUint32(start) : this.clock + view.getUint8(start);
    const gazeOffset =
      start +
      (flags & SAMPLE_FLAGS.time ? 4 : 1) +
      (flags & SAMPLE_FLAGS.camera ? 4 * eyeCount : 0) +
      (flags & SAMPLE_FLAGS.head ? 4 * eyeCount : 0);
    const pupilOffset = gazeOffset + 4 * eyeCount + (flags & SAMPLE_FLAGS.resolution ? 4 : 0);
    let end =
      pupilOffset +
      (flags & SAMPLE_FLAGS.pupil ? 2 * eyeCount : 0) +
      (flags & SAMPLE_FLAGS.status ? 2 : 0) +
      (flags & SAMPLE_FLAGS.input ? 2 : 0) +
      (flags & SAMPLE_FLAGS.buttons ? 2 : 0);
    // The low four bits of the first byte count the 16-bit words of head or remote-target data.
    if (flags & SAMPLE_FLAGS.headData) end += 1 + 2 * (view.getUint8(end) & 0x0f);
    if (end > view.byteLength) throw new RangeError();

    const { samples } = this;
    const time = clock + (flags & SAMPLE_FLAGS.halfMillisecond || clock === samples.lastTime ? 0.5 : 0);
    if (!(time > samples.lastTime)) throw this.createFormatError('a sample whose time runs backwards');
    this.clock = clock;
    samples.add(time);
    for (let eyeIndex = 0; eyeIndex < eyeCount; eyeIndex++) {
      const x = view.getInt16(gazeOffset + 4 * eyeIndex);
      const y = view.getInt16(gazeOffset + 4 * eyeIndex + 2);
      const size = flags & SAMPLE_FLAGS.pupil ? view.getUint16(pupilOffset + 2 * eyeIndex) : NaN;
      samples.setEye(
        flags & SAMPLE_FLAGS.left ? eyeIndex : 1,
        x === MISSING ? NaN : x / POSITION_SCALE,
        y === MISSING ? NaN : y / POSITION_SCALE,
        size,
      );
    }
    if (flags & SAMPLE_FLAGS.resolution && samples.length % 256 === 1 && view.getInt16(pupilOffset - 4) > 0) {
      this.resolutions.push((view.getInt16(pupilOffset - 4) + view.getInt16(pupilOffset - 2)) / 2 / POSITION_SCALE);
    }
    return end;
  }

  private readRecord(bytes: Buffer, view: DataView, start: number): number {
    const type = bytes[start] & 0x3f;
    const fields = new Map<number, number>();
    let offset = start + 2;
    for (let tag = view.getUint8(offset++); tag !== 0; tag = view.getUint8(offset++)) {
      fields.set(tag, offset);
      const fieldType = tag & 0x1f;
      if (fieldType === 0x01 || (fieldType >= 0x09 && fieldType <= 0x0b)) offset += 4;
      else if (fieldType >= 0x10 && fieldType <= 0x16) offset += 2;
      else if (fieldType === 0x1e) offset += 2 + view.getUint16(offset);
      else throw this.createFormatError(`a field of type ${tag.toString(16)}`);
    }
    const readField = (tag: number, read: (offset: number) => number): number =>
      fields.has(tag) ? read(fields.get(tag) ?? 0) : NaN;
    const readUint32 = (tag: number): number => readField(tag, (fieldOffset) => view.getUint32(fieldOffset));
    const readUint16 = (tag: number): number => readField(tag, (fieldOffset) => view.getUint16(fieldOffset));
    const readPoint = (tag: number): number[] =>
      [0, 2].map((axis) =>
        readField(tag, (fieldOffset) =>
          view.getInt16(fieldOffset + axis) === MISSING ? NaN : view.getInt16(fieldOffset + axis) / POSITION_SCALE,
        ),
      );
    const readTime = (tag: number): number => {
      if (!fields.has(tag)) throw this.createFormatError('a record with no time');
      return readUint32(tag);
    };
    const lastBlock = this.blocks.at(-1);

    if (type >= 3 && type <= 8) {
      const kind = EYE_EVENTS[(type - 3) >> 1];
      const eye = bytes[start] & 0x80 ? 0 : 1;
      if (type % 2 === 1) this.starts.set(2 * kind + eye, readTime(TAG.start));
      else {
        // The start record's time is right where the end record's copy differs.
        const startTime = this.starts.get(2 * kind + eye) ?? readTime(TAG.start);
        this.starts.delete(2 * kind + eye);
        const event: GazeEvent = {
          kind,
          eye,
          start: startTime,
          duration: readTime(TAG.end) - startTime + 1000 / (lastBlock?.rate ?? 1000),
        };
        if (kind === EVENT_KINDS.fixation) [event.x, event.y] = readPoint(TAG.meanGaze);
        if (kind === EVENT_KINDS.saccade)
          [event.x, event.y, event.endX, event.endY] = [...readPoint(TAG.startGaze), ...readPoint(TAG.endGaze)];
        this.events.push(event);
      }
    } else if (type === RECORD.message) {
      const textOffset = fields.get(TAG.text);
      const text =
        textOffset === undefined
          ? ''
          : decodeMessageText(bytes, textOffset + 2, textOffset + 2 + view.getUint16(textOffset));
      // edf2asc keeps a message's first line as the message.
      this.messages.push({ time: readTime(TAG.start), text: text.split(/[\0\n]/, 1)[0].trim() });
    } else if (type === RECORD.samplesBegin || type === RECORD.eventsBegin) {
      if (fields.has(TAG.scale) && readUint16(TAG.scale) !== POSITION_SCALE)
        throw this.createFormatError(`positions scaled by ${readUint16(TAG.scale)}`);
      const eyes = EYES.slice(0, 2).filter((_, eye) => (readUint16(TAG.flags) & (SAMPLE_FLAGS.left >> eye)) !== 0);
      const block = { start: readTime(TAG.start), end: Infinity, rate: readUint32(TAG.rate) / 65536 || null, eyes };
      // Samples and events each announce the same block.
      if (lastBlock?.end !== Infinity || Math.abs(lastBlock.start - block.start) > 50) this.blocks.push(block);
      else if (type === RECORD.samplesBegin) Object.assign(lastBlock, { rate: block.rate, eyes });
      this.starts.clear();
    } else if (type === RECORD.samplesEnd || type === RECORD.eventsEnd) {
      if (lastBlock) lastBlock.end = readTime(TAG.end);
    } else if (!SKIPPED_RECORDS.includes(type)) throw this.createFormatError(`a record of type ${type}`);
    return offset;
  }
}

async function* readChunksFrom(
  file: string,
  startOffset: number,
  onProgress: ProgressCallback,
): AsyncGenerator<Buffer> {
  let chunkOffset = 0;
  for await (const chunk of readByteChunks(file, onProgress)) {
    yield chunk.subarray(Math.max(0, startOffset - chunkOffset));
    chunkOffset += chunk.length;
  }
}

export default async function readEdf(file: string, onProgress: ProgressCallback): Promise<TrackerFile> {
  const header = /^(SR_RESEARCH_(?:1000|COMB)FILE( ZIP)?)\s*?\n[^]*?ENDP:\n/.exec(
    (await readFileHead(file)).toString('latin1'),
  );
  if (!header)
    throw createFileError(
      file,
      'its header is truncated, or of a kind that Likeness does not support. Convert it to .asc with edf2asc, and import that.',
    );
  const storedChunks = readChunksFrom(file, header[0].length, onProgress);
  // An error in either stream is thrown by the loop below.
  const records = header.at(2)
    ? limitChunks(
        file,
        pipeline(Readable.from(storedChunks), createInflate({ chunkSize: 2 ** 20 }), () => undefined),
      )
    : storedChunks;
  const parser = new EdfParser(file, (await stat(file)).size / MIN_SAMPLE_BYTES);
  let remainder: Buffer = Buffer.alloc(0);
  for await (const chunk of records) remainder = parser.readChunk(Buffer.concat([remainder, chunk]), false);
  parser.readChunk(remainder, true);
  return parser.finish();
}
