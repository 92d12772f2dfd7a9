import { createHash, hash } from 'node:crypto';
import { createReadStream, statSync, type Stats } from 'node:fs';
import { pipeline } from 'node:stream/promises';

export function hashBytes(bytes: Uint8Array): string {
  return hash('sha256', bytes);
}

/** Returns the SHA-256 of `value` as JSON with sorted keys, so that equal values have equal digests. */
export function hashValue(value: unknown): string {
  const sortKeys = (_key: string, item: unknown): unknown =>
    item !== null && typeof item === 'object' && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item;
  return hash('sha256', JSON.stringify(value, sortKeys));
}

export async function hashFile(path: string): Promise<string> {
  const digest = createHash('sha256');
  await pipeline(createReadStream(path, { highWaterMark: 2 ** 22 }), digest);
  return digest.digest('hex');
}

const cachedDigests = new Map<string, { signature: string; digest: Promise<string> }>();

/** Like `hashFile`, but does not read an unchanged file twice. */
export function getCachedFileDigest(path: string): Promise<string> {
  const { ino, size, ctimeMs } = statSync(path);
  const signature = [ino, size, ctimeMs].join();
  const cached = cachedDigests.get(path);
  if (cached?.signature === signature) return cached.digest;
  const digest = hashFile(path);
  cachedDigests.set(path, { signature, digest });
  return digest;
}

/** Returns a file's size and modification time. While they are unchanged, so is its digest in ordinary use. */
export function formatFileStamp({ size, mtimeMs }: Stats): string {
  return `${size} ${mtimeMs}`;
}
