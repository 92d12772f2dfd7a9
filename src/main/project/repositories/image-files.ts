// Reads an image's original file, which the project either stores or links to.
import { readFileSync, statSync, type Stats } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import type { Decoding, ImageSource } from '../../stimuli/decoding.ts';
import { hashBytes } from '../../utils/digest.ts';
import { createFileError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { loadBlob } from './blobs.ts';
import type { Project } from '../project.ts';

export interface ImageFile {
  digest: string;
  /** The path relative to the project's directory, or null if the project stores the file. */
  link: string | null;
  decoding: Decoding | null;
}

export function parseDecoding(json: string | null): Decoding | null {
  return json === null ? null : (JSON.parse(json) as Decoding);
}

type ProjectLocation = Pick<Project, 'path'>;

/** Detects a UNC or device path. Windows authenticates to the remote computer as soon as such a path is accessed. */
export const isNetworkPath = (link: string): boolean => /^([\\/]{2}|[\\/]\?\?)/.test(link);

/** Returns the link to `file`. It is relative, so that a project and its training set can be moved together. */
export function createImageLink(project: ProjectLocation, file: string): string {
  const link = relative(dirname(project.path), file).replaceAll(sep, '/');
  if (isNetworkPath(link))
    throw createFileError(file, 'an image on another computer cannot be linked. Give its share a drive letter first.');
  return link;
}

const resolveLink = (project: ProjectLocation, link: string): string => resolve(dirname(project.path), link);

/** Converts a link of the project `from` into a link to the same file for the project `to`. */
export function rebaseLink(link: string, from: ProjectLocation, to: ProjectLocation): string {
  return isNetworkPath(link) ? link : createImageLink(to, resolveLink(from, link));
}

/** A link is untrusted, so this never returns a device or a pipe. The caller must verify the file's digest. */
export function findLinkedFile(project: Project, link: string): { path: string; stats: Stats } | null {
  if (isNetworkPath(link)) return null;
  try {
    const path = resolveLink(project, link);
    const stats = statSync(path);
    return stats.isFile() && stats.size > 0 && stats.size <= LIMITS.imageBytes ? { path, stats } : null;
  } catch {
    return null;
  }
}

/** Returns the file as it was imported. To decode it, use `loadImageSource`. */
export function loadImageBytes(project: Project, { digest, link }: ImageFile): Buffer {
  if (link === null) return loadBlob(project, digest);
  const path = resolveLink(project, link);
  if (!findLinkedFile(project, link))
    throw createFileError(
      path,
      'this linked image is not there. Locate it in the Overview, or with "likeness images relink".',
    );
  const bytes = readFileSync(path);
  if (hashBytes(bytes) !== digest)
    throw createFileError(
      path,
      'this linked image has changed since it was imported. Put the original back, or use the edited file: in the Overview, or with "likeness images accept-edits".',
    );
  return bytes;
}

export function loadImageSource(project: Project, image: ImageFile): ImageSource {
  return { bytes: loadImageBytes(project, image), decoding: image.decoding };
}
