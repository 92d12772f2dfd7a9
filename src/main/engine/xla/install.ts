// Downloads and unpacks wheels, with no Python.
import { createWriteStream, existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ZipFile } from 'node:zlib';
import { hashFile } from '../../utils/digest.ts';
import { describeDownloadError, downloadFile, fetchWithRetry } from '../../utils/download.ts';
import { createFileError, UserError } from '../../utils/errors.ts';
import { createOutputPath } from '../../utils/files.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import type { Wheel } from './wheels.ts';

export interface WheelInstallation {
  wheels: Wheel[];
  directory: string;
  /** A directory that holds the wheels. Without it they are downloaded. */
  sourceDirectory?: string;
}

/** Looks the file up in the package index (PEP 691) that pip would use. */
async function findWheelUrl({ fileName }: Wheel): Promise<string> {
  const indexUrl = (process.env.PIP_INDEX_URL || 'https://pypi.org/simple').replace(/\/$/, '');
  const projectUrl = `${indexUrl}/${fileName.split('-')[0].replaceAll('_', '-')}/`;
  const response = await fetchWithRetry(projectUrl, { headers: { accept: 'application/vnd.pypi.simple.v1+json' } });
  if (!response.ok) throw new Error(`the package index answered ${response.status}`);
  const { files } = (await response.json()) as { files: { filename: string; url: string }[] };
  const file = files.find(({ filename }) => filename === fileName);
  if (!file) throw new Error('the package index does not list it');
  return new URL(file.url, response.url).href;
}

/** A wheel that an interrupted installation downloaded is not downloaded again. */
async function downloadWheel(wheel: Wheel, path: string, onProgress: ProgressCallback): Promise<void> {
  if (existsSync(path) && (await hashFile(path)) === wheel.sha256) return;
  try {
    await downloadFile(
      { url: await findWheelUrl(wheel), path, checksum: wheel.sha256, maxBytes: wheel.byteCount },
      onProgress,
    );
  } catch (error) {
    throw new UserError(
      `${wheel.fileName} could not be downloaded (${describeDownloadError(error)}). On a computer with a connection, ` +
        'run "likeness cuda download DIRECTORY", and then install from that directory.',
    );
  }
}

/** Splits the progress among the wheels by their sizes. */
async function forEachWheel(
  wheels: Wheel[],
  onProgress: ProgressCallback,
  processWheel: (wheel: Wheel, onProgress: ProgressCallback) => Promise<void>,
): Promise<void> {
  const totalBytes = wheels.reduce((sum, { byteCount }) => sum + byteCount, 0);
  let doneBytes = 0;
  for (const wheel of wheels) {
    await processWheel(wheel, ({ fraction }) =>
      onProgress({ fraction: (doneBytes + fraction * wheel.byteCount) / totalBytes }),
    );
    doneBytes += wheel.byteCount;
    onProgress({ fraction: doneBytes / totalBytes });
  }
}

export function downloadWheels(
  { wheels, directory }: WheelInstallation,
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<void> {
  return forEachWheel(wheels, onProgress, (wheel, onWheelProgress) =>
    downloadWheel(wheel, join(directory, wheel.fileName), onWheelProgress),
  );
}

async function unpackWheel(path: string, { sha256 }: Wheel, directory: string): Promise<void> {
  if ((await hashFile(path)) !== sha256)
    throw createFileError(path, `its SHA-256 is not the expected ${sha256}. Download it again.`);
  await using cleanup = new AsyncDisposableStack();
  const zip = cleanup.adopt(await ZipFile.open(path), (opened) => opened.close());
  for (const [name, entry] of zip.entriesSync()) {
    if (!entry.isFile) continue;
    // Wheels hold programs, such as the assembler ptxas.
    const file = createWriteStream(await createOutputPath(directory, name), { mode: 0o755, flush: true });
    await pipeline(entry.contentIterator(), file);
  }
}

/** `directory` appears only when every wheel has been verified and unpacked. */
export async function installWheels(
  { wheels, directory, sourceDirectory }: WheelInstallation,
  _inputs: unknown,
  onProgress: ProgressCallback,
): Promise<void> {
  const downloadDirectory = `${directory}.downloads`;
  const stagingDirectory = `${directory}.partial`;
  const getPath = ({ fileName }: Wheel): string => join(sourceDirectory ?? downloadDirectory, fileName);
  const missing = sourceDirectory ? wheels.filter((wheel) => !existsSync(getPath(wheel))) : [];
  if (missing.length > 0)
    throw new UserError(
      `${sourceDirectory} lacks ${missing.length} of the ${wheels.length} files: ${missing[0].fileName} is missing. ` +
        'Run "likeness cuda download DIRECTORY" on a computer with a connection to fetch them.',
    );
  await rm(stagingDirectory, { recursive: true, force: true });
  await forEachWheel(wheels, onProgress, async (wheel, onWheelProgress) => {
    if (!sourceDirectory) await downloadWheel(wheel, getPath(wheel), onWheelProgress);
    await unpackWheel(getPath(wheel), wheel, stagingDirectory);
  });
  await rm(directory, { recursive: true, force: true });
  await rename(stagingDirectory, directory);
  await rm(downloadDirectory, { recursive: true, force: true });
}
