import { constants, existsSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hashFile } from './digest.ts';
import { describeError } from './errors.ts';
import type { ProgressCallback } from './progress.ts';

export interface DownloadOptions {
  url: string;
  path: string;
  /** The expected checksum in hexadecimal, or a prefix of it. */
  checksum: string;
  /** By default the file's SHA-256. */
  computeChecksum?: (path: string) => Promise<string>;
  maxBytes: number;
  /** Sends the requests. By default `fetchWithRetry`. */
  fetch?: typeof fetch;
  /** Rejects a complete file that must not be kept. */
  validate?: (path: string) => Promise<void>;
}

const MAX_ATTEMPTS = 5;
const RETRIED_STATUSES = [429, 502, 503, 504];
/** Hugging Face counts requests in windows of five minutes. */
const MAX_RETRY_DELAY_SECONDS = 300;

/** Returns the delay that `Retry-After` or `RateLimit` requests, or else an exponential backoff. */
function getRetryDelaySeconds(headers: Headers, attempt: number): number {
  const seconds =
    /^\d+$/.exec(headers.get('retry-after') ?? '')?.[0] ?? /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1];
  return Number(seconds ?? 2 ** (attempt - 1));
}

/** `fetch`, repeated while the server is rate-limiting or unavailable. Returns the last response. */
export const fetchWithRetry: typeof fetch = async (url, options) => {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url, options);
    const delaySeconds = getRetryDelaySeconds(response.headers, attempt);
    if (!RETRIED_STATUSES.includes(response.status)) return response;
    if (attempt === MAX_ATTEMPTS || delaySeconds > MAX_RETRY_DELAY_SECONDS) return response;
    await response.body?.cancel();
    await sleep(1000 * delaySeconds);
  }
};

export class HttpError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number) {
    super(`the server answered ${statusCode}`);
    this.statusCode = statusCode;
  }
}

/**
 * Fetches the bytes that `partialPath` lacks, and returns whether it had any already.
 * Writes are positional, so concurrent downloads of one file write the same bytes at the same offsets.
 */
async function fetchRemainder(
  download: DownloadOptions,
  partialPath: string,
  onProgress: ProgressCallback,
): Promise<boolean> {
  const { url, maxBytes, fetch = fetchWithRetry } = download;
  await using file = await open(partialPath, constants.O_WRONLY | constants.O_CREAT);
  const { size } = await file.stat();
  const response = await fetch(url, { headers: size > 0 ? { range: `bytes=${size}-` } : {} });
  // The range starts at the end of the file: nothing is missing.
  if (response.status === 416 && size > 0) return true;
  if (!response.ok || !response.body) throw new HttpError(response.status);
  let position = response.status === 206 ? size : 0;
  const totalBytes = position + Number(response.headers.get('content-length'));
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if (Math.max(totalBytes, position + chunk.length) > maxBytes)
      throw new Error(`the file is larger than ${maxBytes / 1e6} MB`);
    await file.write(chunk, 0, chunk.length, position);
    position += chunk.length;
    onProgress({ fraction: totalBytes >= position ? position / totalBytes : 0 });
  }
  await file.sync();
  return size > 0;
}

/** `fetch` throws this error if the connection breaks while the body is being received. */
const isBrokenConnection = (error: unknown): boolean => error instanceof TypeError && error.message === 'terminated';

/**
 * `path` exists afterwards only if the complete file arrived, has the expected checksum and passed `validate`.
 * An interrupted download is resumed, by this call or by a later one.
 */
export async function downloadFile(download: DownloadOptions, onProgress: ProgressCallback): Promise<void> {
  const { path, checksum, computeChecksum = hashFile, validate } = download;
  const partialPath = `${path}.${checksum.slice(0, 16)}.incomplete`;
  await mkdir(dirname(path), { recursive: true });
  const isIntact = async (file: string): Promise<boolean> => (await computeChecksum(file)).startsWith(checksum);
  for (let attempt = 1; ; attempt++) {
    let isResumed: boolean;
    try {
      isResumed = await fetchRemainder(download, partialPath, onProgress);
    } catch (error) {
      if (isBrokenConnection(error) && attempt < MAX_ATTEMPTS) continue;
      throw error;
    }
    try {
      if (await isIntact(partialPath)) {
        await validate?.(partialPath);
        return await rename(partialPath, path);
      }
    } catch (error) {
      // A concurrent download has verified and renamed the file.
      if (existsSync(path) && (await isIntact(path))) return;
      throw error;
    } finally {
      await rm(partialPath, { force: true });
    }
    // The bytes from an earlier attempt may be the corrupt ones.
    if (!isResumed || attempt >= MAX_ATTEMPTS) throw new Error('the file’s checksum is not the expected one');
  }
}

/** `fetch` puts the reason for a network failure in the error's `cause`. */
export function describeDownloadError(error: unknown): string {
  return describeError(error instanceof Error && error.cause ? error.cause : error) || 'no connection';
}
