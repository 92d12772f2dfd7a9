// Every export writes into a staging directory first, and then replaces only files that an earlier export wrote.
import { lstat, mkdir, mkdtempDisposable, readdir, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { z } from 'zod';
import { hashFile, hashValue } from '../../utils/digest.ts';
import { ConfirmationRequiredError, createFileError } from '../../utils/errors.ts';
import { writeFileAtomic } from '../../utils/files.ts';
import { foldCase } from '../../utils/normalize-name.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import type { JobContext, JobResult } from '../../jobs/queue.ts';
import { findUnrecordedFiles, type ExportLayout } from './unrecorded-exports.ts';

/** These files are hidden, because a BIDS data set may contain no other extra files. */
const MANIFEST_NAME = '.likeness-export.json';
const STAGING_PREFIX = `.likeness-staging-${hashValue(hostname()).slice(0, 8)}-`;
/** This file marks a directory that contains only pseudonymised exports. */
const PSEUDONYMIZED_MARKER_NAME = '.coded';

const MAX_LISTED_FILES = 10;

export interface ExportDestination {
  directory: string;
  /** Whether to replace files that no earlier export wrote, or that were edited since. */
  overwrite?: boolean;
}

export interface ExportPlan {
  /** Files of an earlier export of the same kind become stale. The value must not contain a participant name. */
  kind: string;
  /** Whether a file of an earlier export of this kind is still valid although this export does not write it. */
  isStillValid?: (path: string) => boolean;
  /** Returns the file layouts of this kind of export, to recognise one that the directory's manifest does not list. */
  findLayouts?: () => ExportLayout[] | Promise<ExportLayout[]>;
  /** Set for a pseudonymised export. `exclusive` rejects a directory with other files, which may contain names. */
  codes?: 'exclusive' | 'shared';
}

const exportedFileSchema = z.object({
  kind: z.string(),
  /** Relative to the output directory, with forward slashes. */
  path: z.string().refine((path) => path.split(/[\\/]/).every((part) => !/^\.{0,2}$/.test(part))),
  digest: z.string(),
});
/** @saved export manifest */
type ExportedFile = z.output<typeof exportedFileSchema>;

/** Returns no files if the manifest is missing or invalid, so that such a manifest causes no file to be replaced. */
async function readManifest(directory: string): Promise<ExportedFile[]> {
  try {
    return z.array(exportedFileSchema).parse(JSON.parse(await readFile(join(directory, MANIFEST_NAME), 'utf8')));
  } catch {
    return [];
  }
}

function writeManifest(directory: string, files: ExportedFile[]): Promise<void> {
  const text = `[\n${files.map((file) => JSON.stringify(file)).join(',\n')}\n]\n`;
  return writeFileAtomic(join(directory, MANIFEST_NAME), (temporaryPath) => writeFile(temporaryPath, text));
}

async function digestFiles(
  directory: string,
  paths: string[],
  kind: string,
  signal: AbortSignal,
): Promise<ExportedFile[]> {
  const files: ExportedFile[] = [];
  for (const path of paths) {
    signal.throwIfAborted();
    files.push({ kind, path, digest: await hashFile(join(directory, path)) });
  }
  return files;
}

async function listFiles(directory: string): Promise<string[]> {
  const entries = await readdir(directory, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => relative(directory, join(entry.parentPath, entry.name)).replaceAll(sep, '/'))
    .sort();
}

/** Returns null if nothing is at `path`, and an empty digest for anything but a regular file. */
async function findDigest(path: string): Promise<string | null> {
  try {
    return (await lstat(path)).isFile() ? await hashFile(path) : '';
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
    throw error;
  }
}

function isProcessRunning(processId: number): boolean {
  try {
    return process.kill(processId, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Removes the staging directories of processes that were killed during an export. */
async function removeAbandonedStaging(directory: string): Promise<void> {
  for (const name of await readdir(directory))
    if (name.startsWith(STAGING_PREFIX) && !isProcessRunning(Number.parseInt(name.slice(STAGING_PREFIX.length))))
      await rm(join(directory, name), { recursive: true, force: true });
}

/** Removes a file, and then each parent below `directory` that is left empty. */
async function removeFile(directory: string, path: string): Promise<void> {
  await rm(join(directory, path), { force: true });
  for (let parent = dirname(path); parent !== '.'; parent = dirname(parent))
    if (
      !(await rmdir(join(directory, parent)).then(
        () => true,
        () => false,
      ))
    )
      return;
}

/** Moves the staged files into the output directory and removes stale ones. Returns warnings. */
async function commitExport(
  stagingDirectory: string,
  { directory: outputDirectory, overwrite = false }: ExportDestination,
  { kind, isStillValid, findLayouts }: ExportPlan,
  signal: AbortSignal,
): Promise<string[]> {
  const recordedFiles = await readManifest(outputDirectory);
  const recordedPaths = new Set(recordedFiles.map(({ path }) => path));
  const unrecordedPaths = await findUnrecordedFiles(outputDirectory, (await findLayouts?.()) ?? [], recordedPaths);
  const earlierFiles = [...recordedFiles, ...(await digestFiles(outputDirectory, unrecordedPaths, kind, signal))];
  // On a case-insensitive file system, a new path may refer to an earlier file whose name differs in case.
  const earlierVersions = new Set(earlierFiles.map(({ path, digest }) => `${digest} ${foldCase(path)}`));
  const isExported = (path: string, digest: string): boolean => earlierVersions.has(`${digest} ${foldCase(path)}`);

  const stagedFiles = await digestFiles(stagingDirectory, await listFiles(stagingDirectory), kind, signal);
  const newFiles: ExportedFile[] = [];
  const foreignPaths: string[] = [];
  for (const file of stagedFiles) {
    signal.throwIfAborted();
    const target = join(outputDirectory, file.path);
    const digest = await findDigest(target);
    const isForeign = digest !== null && !isExported(file.path, digest);
    // An identical file of the user's is not recorded in the manifest, so that no later export removes it.
    if (isForeign && digest === file.digest) continue;
    if (digest === '' && (await lstat(target)).isDirectory())
      throw createFileError(target, 'a directory of this name is in the way.');
    if (isForeign) foreignPaths.push(file.path);
    newFiles.push(file);
  }
  if (foreignPaths.length > 0 && !overwrite)
    throw new ConfirmationRequiredError(
      `${outputDirectory} has ${formatCount(foreignPaths.length, 'file')} of your own, or edited by you, that this export would replace: ${formatTruncatedList(foreignPaths, MAX_LISTED_FILES)}.`,
      'Nothing was written. Choose another directory, or add --overwrite.',
    );

  const stagedPaths = new Set(stagedFiles.map(({ path }) => path));
  const otherFiles = earlierFiles.filter(({ path }) => !stagedPaths.has(path));
  const isStale = (file: ExportedFile): boolean => file.kind === kind && !isStillValid?.(file.path);
  const editedPaths = new Set<string>();
  // Until the end the manifest lists both versions, so that the next export can finish an interrupted one.
  await writeManifest(outputDirectory, [...earlierFiles, ...newFiles]);
  for (const { path } of otherFiles.filter(isStale)) {
    const digest = await findDigest(join(outputDirectory, path));
    if (digest !== null && isExported(path, digest)) await removeFile(outputDirectory, path);
    else if (digest !== null) editedPaths.add(path);
  }
  for (const { path } of newFiles) {
    await mkdir(dirname(join(outputDirectory, path)), { recursive: true });
    await rename(join(stagingDirectory, path), join(outputDirectory, path));
  }
  await writeManifest(outputDirectory, [
    ...otherFiles.filter((file) => !isStale(file) || editedPaths.has(file.path)),
    ...newFiles,
  ]);
  if (editedPaths.size === 0) return [];
  return [
    `These files of an earlier export are out of date, and were not removed because they have been edited: ${formatTruncatedList([...editedPaths], MAX_LISTED_FILES)}.`,
  ];
}

/** Runs `write` on an empty staging directory, and commits its files to `destination`. If it fails, nothing there changes. */
export async function writeExport(
  destination: ExportDestination,
  plan: ExportPlan,
  { signal, update }: Pick<JobContext, 'signal' | 'update'>,
  writeFiles: (stagingDirectory: string) => Promise<JobResult>,
): Promise<JobResult> {
  const { directory: outputDirectory } = destination;
  await mkdir(outputDirectory, { recursive: true });
  await removeAbandonedStaging(outputDirectory);
  const names = (await readdir(outputDirectory)).filter((name) => !/^(\.DS_Store|Thumbs\.db)$/.test(name));
  const isPseudonymizedDirectory = names.length === 0 || names.includes(PSEUDONYMIZED_MARKER_NAME);
  if (plan.codes === 'exclusive' && !isPseudonymizedDirectory)
    throw createFileError(
      outputDirectory,
      'an export with codes needs an empty directory, because the files in this one may hold names.',
    );

  await using staging = await mkdtempDisposable(join(outputDirectory, `${STAGING_PREFIX}${process.pid}-`));
  const { summary, warnings } = await writeFiles(staging.path);
  update({ activity: 'Replacing the earlier export' });
  const commitWarnings = await commitExport(staging.path, destination, plan, signal);
  const markerPath = join(outputDirectory, PSEUDONYMIZED_MARKER_NAME);
  if (plan.codes && isPseudonymizedDirectory)
    await writeFile(markerPath, 'Participants’ names and dates in this export are replaced by codes.\n');
  else await rm(markerPath, { force: true });
  return { summary, warnings: [...warnings, ...commitWarnings] };
}
