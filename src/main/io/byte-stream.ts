import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { createFileError } from '../utils/errors.ts';
import { LIMITS } from '../utils/limits.ts';
import type { ProgressCallback } from '../utils/progress.ts';
import { decodeChunks } from './text.ts';

const CHUNK_BYTES = 2 ** 20;

/** Yields a file's bytes in chunks, decompressed if it is gzipped. */
export async function* readByteChunks(file: string, onProgress?: ProgressCallback): AsyncGenerator<Buffer> {
  const handle = await open(file);
  const [{ buffer: magic }, { size }] = await Promise.all([
    handle.read(Buffer.alloc(2), 0, 2, 0),
    handle.stat(),
  ]).finally(() => handle.close());
  const source = createReadStream(file, { highWaterMark: CHUNK_BYTES });
  // An error in either stream is thrown by the loop below.
  const stream: Readable =
    magic.readUInt16BE() === 0x1f8b
      ? pipeline(source, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined)
      : source;
  for await (const chunk of limitChunks(file, stream)) {
    yield chunk;
    onProgress?.({ fraction: source.bytesRead / size });
  }
}

/** Yields the chunks of `stream`, which may be decompressing. Throws if their total exceeds the size limit. */
export async function* limitChunks(file: string, stream: Readable): AsyncGenerator<Buffer> {
  let totalBytes = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      totalBytes += chunk.length;
      if (totalBytes > LIMITS.recordingTextBytes)
        throw createFileError(
          file,
          `it decompresses to more than ${LIMITS.recordingTextBytes / 1e6} MB, which is the limit.`,
        );
      yield chunk;
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code?.startsWith('Z_'))
      throw createFileError(file, 'the compressed file is corrupt or truncated.');
    throw error;
  }
}

export async function readFileHead(file: string): Promise<Buffer> {
  for await (const chunk of readByteChunks(file)) return chunk.subarray(0, 2 ** 16);
  return Buffer.alloc(0);
}

const LINE_FEED = 10;
const BYTE_ORDER_MARK = /^(efbbbf|fffe|feff)/;

async function* transcodeToUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const text of decodeChunks(chunks)) yield Buffer.from(text);
}

/**
 * Visits each line as a byte range, without allocating a string. A last line without a line end is not visited but
 * returned, so that the caller can decide whether it is complete.
 */
export async function forEachLine(
  file: string,
  onProgress: ProgressCallback,
  visit: (bytes: Buffer, start: number, end: number, line: number) => void,
): Promise<{ remainder: Buffer; lineCount: number }> {
  let remainder: Buffer = Buffer.alloc(0);
  let line = 0;
  // The visitor expects one byte per digit, so UTF-16 is transcoded.
  const hasByteOrderMark = BYTE_ORDER_MARK.test((await readFileHead(file)).toString('hex', 0, 3));
  for await (const chunk of hasByteOrderMark
    ? transcodeToUtf8(readByteChunks(file, onProgress))
    : readByteChunks(file, onProgress)) {
    const bytes = remainder.length > 0 ? Buffer.concat([remainder, chunk]) : chunk;
    let start = 0;
    // Buffer.indexOf has a wrapper that costs more than scanning a line.
    const view = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let end = view.indexOf(LINE_FEED); end >= 0; end = view.indexOf(LINE_FEED, start)) {
      visit(bytes, start, end, ++line);
      start = end + 1;
    }
    remainder = bytes.subarray(start);
    if (remainder.length > LIMITS.recordingLineBytes)
      throw createFileError(file, 'a line is longer than 1 MB, which is the limit.', line + 1);
  }
  return { remainder, lineCount: line };
}
