import { stat } from 'node:fs/promises';
import { createFileError } from './errors.ts';

const MEGABYTE = 1_000_000;

/** The size limits of inputs. The manual states the same numbers. */
export const LIMITS = {
  imageBytes: 200 * MEGABYTE,
  imagePixels: 100_000_000,
  imagesPerDirectory: 100_000,
  mapValues: 40_000_000,
  predictionClasses: 25_000,
  predictionConditions: 500,
  predictionRuns: 100,
  directoryDepth: 16,
  landmarks: 5000,
  polygonVertices: 20_000,
  levels: 500,
  generatedPixels: 500_000_000,
  trialsPerLevel: 1_000_000,
  trialsPerSession: 20_000,
  textTableBytes: 200 * MEGABYTE,
  tableRows: 5_000_000,
  jsonTableCells: 50_000_000,
  spreadsheetBytes: 30 * MEGABYTE,
  spreadsheetUnpackedBytes: 400 * MEGABYTE,
  recordingTextBytes: 4000 * MEGABYTE,
  recordingSamples: 30_000_000,
  recordingLineBytes: MEGABYTE,
  weightsBytes: 2000 * MEGABYTE,
  modelConfigBytes: 10 * MEGABYTE,
  minInputSize: 32,
  maxInputSize: 1024,
  pickleBytes: 20 * MEGABYTE,
  settingsBytes: MEGABYTE,
  logBytes: 2 * MEGABYTE,
} as const;

/** Rejects an empty file, or one larger than `maxBytes`, before any of it is read. */
export async function checkFileSize(path: string, maxBytes: number): Promise<void> {
  const stats = await stat(path);
  if (!stats.isFile())
    throw createFileError(path, stats.isDirectory() ? 'this is a directory, not a file.' : 'this is not a file.');
  if (stats.size === 0) throw createFileError(path, 'the file is empty.');
  if (stats.size > maxBytes) {
    throw createFileError(
      path,
      `the file has ${Math.ceil(stats.size / MEGABYTE)} MB, and the limit is ${maxBytes / MEGABYTE} MB.`,
    );
  }
}
