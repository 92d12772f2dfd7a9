import { availableParallelism, totalmem } from 'node:os';
import Database from 'better-sqlite3';
import { z } from 'zod';
import { DEVICE_CHOICES } from '../engine/environment.ts';
import { resolveDeviceChoice, findDeviceProblem, probeDevices } from '../jobs/devices.ts';
import { getAppDirectory } from '../utils/app-directories.ts';
import { loadElectronVersions } from './electron-version.ts';
import { procedure } from './procedure.ts';

function getSqliteVersion(): string {
  const database = new Database(':memory:');
  const version = database.prepare<[], string>('SELECT sqlite_version()').pluck().get();
  database.close();
  return version ?? '';
}

/** Returns the device that a study would use for this choice, and its error if any. A passed self-test is not repeated. */
export const deviceInUse = procedure.input(z.enum(DEVICE_CHOICES)).handler(async ({ input, context: { session } }) => {
  const device = await resolveDeviceChoice(session.workerEntry, input);
  return { device, problem: await findDeviceProblem(session.workerEntry, device) };
});

export const doctor = procedure.handler(async ({ context: { session } }) => {
  const { chosen: selectedDevice, devices } = await probeDevices(session.workerEntry, true);
  return {
    ok: devices[0].available && devices.every(({ selfTest }) => selfTest !== 'failed'),
    engine: devices[0].engine,
    device: selectedDevice,
    devices,
    node: process.versions.node,
    electron: await loadElectronVersions(),
    sqlite: getSqliteVersion(),
    libvips: (await import('sharp')).default.versions.vips,
    cores: availableParallelism(),
    memoryGb: Math.round(totalmem() / 2 ** 30),
    weightsFolder: getAppDirectory('weights'),
    cacheFolder: getAppDirectory('cache'),
  };
});
