// Decodes text files in the encoding that they were saved in.
import { isAscii } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import chardet from 'chardet';
import iconv from 'iconv-lite';
import { describeError, createFileError } from '../utils/errors.ts';
import { checkFileSize } from '../utils/limits.ts';

/** Out of 100. With few accents, chardet's best match is often wrong: it takes "Niccolò" in Windows-1252 for ISO-8859-2. */
const MIN_CONFIDENCE = 30;

/** chardet takes about a second per megabyte. */
const SAMPLE_BYTES = 2 ** 16;

/** Detects from a sample around the first non-ASCII byte, which may come late in a table of numbers. */
function detectEncoding(bytes: Buffer): 'utf8' {
  if (isAscii(bytes)) return 'utf8';
  const start = Math.max(0, bytes.findIndex((byte) => byte > 127) - SAMPLE_BYTES / 2);
  const matches = chardet.analyse(bytes.subarray(start, start + SAMPLE_BYTES));
  const match = matches.find(({ name, confidence }) => confidence >= MIN_CONFIDENCE && iconv.encodingExists(name));
  return (match?.name ?? 'windows-1252') as 'utf8';
}

export function decodeText(bytes: Buffer): string {
  return iconv.decode(bytes, detectEncoding(bytes));
}

export async function readText(file: string, maxBytes: number): Promise<string> {
  await checkFileSize(file, maxBytes);
  return decodeText(await readFile(file));
}

export async function readJson(file: string, maxBytes: number): Promise<unknown> {
  const text = await readText(file, maxBytes);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw createFileError(file, `this is not valid JSON (${describeError(error)}).`);
  }
}

/** The encoding is detected from the first chunk that is not ASCII. */
export async function* decodeChunks(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decoder: ReturnType<typeof iconv.getDecoder> | undefined;
  for await (const chunk of chunks) {
    if (!decoder && !isAscii(chunk)) decoder = iconv.getDecoder(detectEncoding(chunk));
    yield decoder ? decoder.write(chunk) : chunk.toString('latin1');
  }
}
