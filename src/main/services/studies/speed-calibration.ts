// The speed factor is the ratio of actual to estimated duration on this computer. Each finished study updates it.
import { readFile, writeFile } from 'node:fs/promises';
import { availableParallelism, hostname } from 'node:os';
import { join } from 'node:path';
import type { DeviceChoice } from '../../engine/environment.ts';
import { hashValue } from '../../utils/digest.ts';
import { writeFileAtomic } from '../../utils/files.ts';
import { getAppDirectory } from '../../utils/app-directories.ts';

/** In shorter studies, worker start-up dominates the duration. */
const MIN_CALIBRATION_SECONDS = 20;

const getSpeedFactorPath = (device: DeviceChoice): string =>
  join(getAppDirectory('cache'), 'pace', hashValue([hostname(), device]));

export async function loadSpeedFactor(device: DeviceChoice): Promise<number> {
  const savedFactor = Number(await readFile(getSpeedFactorPath(device), 'utf8').catch(() => NaN));
  return savedFactor > 0 ? savedFactor : Math.sqrt(2 / availableParallelism());
}

export async function updateSpeedFactor(
  device: DeviceChoice,
  estimatedSeconds: number,
  actualSeconds: number,
): Promise<void> {
  if (Math.max(estimatedSeconds, actualSeconds) < MIN_CALIBRATION_SECONDS || estimatedSeconds === 0) return;
  const speedFactor = Math.sqrt(((await loadSpeedFactor(device)) * actualSeconds) / estimatedSeconds);
  await writeFileAtomic(getSpeedFactorPath(device), (temporaryPath) => writeFile(temporaryPath, String(speedFactor)));
}
