// Finds linked images whose files were moved or edited. That is not corruption: finished results do not need them.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { hashFile, formatFileStamp } from '../../utils/digest.ts';
import { findLinkedFile } from './image-files.ts';
import type { Project } from '../project.ts';

export interface LinkedImage {
  id: string;
  set: string;
  path: string;
  link: string;
  digest: string;
  /** The file's stamp when its digest was computed, or null if that is unknown. */
  stamp: string | null;
}

export type LinkProblems = Record<'missing' | 'changed', LinkedImage[]>;

const FILES_PER_TICK = 200;

/** For each project, file digests by stamp and path. */
const digestCaches = new WeakMap<Project, Map<string, string>>();

/** Without `shouldHashAll`, a file is read only if its size or modification time has changed. */
export async function findLinkProblems(
  project: Project,
  { shouldHashAll = false, signal }: { shouldHashAll?: boolean; signal?: AbortSignal },
): Promise<LinkProblems> {
  const images = project.queryRows<LinkedImage>(
    'SELECT id, set_name AS "set", path, link, digest, link_stamp AS stamp FROM images WHERE link NOTNULL ORDER BY link',
  );
  const digestCache = digestCaches.getOrInsert(project, new Map());
  const problems: LinkProblems = { missing: [], changed: [] };
  for (const [index, image] of images.entries()) {
    if (index % FILES_PER_TICK === 0) await yieldToEventLoop();
    signal?.throwIfAborted();
    const file = findLinkedFile(project, image.link);
    let digest: string | null = null;
    if (file) {
      const stamp = formatFileStamp(file.stats);
      const cacheKey = `${stamp} ${file.path}`;
      const cachedDigest = digestCache.get(cacheKey) ?? (stamp === image.stamp ? image.digest : undefined);
      digest = cachedDigest && !shouldHashAll ? cachedDigest : await hashFile(file.path).catch(() => null);
      if (digest) digestCache.set(cacheKey, digest);
    }
    if (digest !== image.digest) problems[digest === null ? 'missing' : 'changed'].push(image);
  }
  return problems;
}
