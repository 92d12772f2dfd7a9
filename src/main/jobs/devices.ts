// Probes this computer's devices, and resolves the device `auto`. Each device is probed in a separate process, because a
// faulty driver can crash its process.
import { readFile, rm, writeFile } from 'node:fs/promises';
import { hostname, uptime } from 'node:os';
import { join } from 'node:path';
import {
  DEVICES,
  getEngineEnvironment,
  type Device,
  type DeviceChoice,
  type EngineChoice,
  type Precision,
} from '../engine/environment.ts';
import { EngineLoadError } from '../engine/load-failure.ts';
import { findPluginProblem } from '../engine/xla/plugin.ts';
import { hashValue } from '../utils/digest.ts';
import { describeError } from '../utils/errors.ts';
import { writeFileAtomic } from '../utils/files.ts';
import { getAppDirectory } from '../utils/app-directories.ts';
import { listNvidiaGpus } from './gpus.ts';
import { WorkerPool, type Workload } from './worker-pool.ts';
import { selfTestTask } from '../engine/worker-tasks.ts';

export interface DeviceReport {
  device: Device;
  available: boolean;
  selfTest: 'passed' | 'failed' | null;
  /** The self-test's result, or why the device cannot be used and what to install. */
  detail: string;
  engine: string | null;
  /** The measured speed of the CPU or of one GPU. */
  gigaflops: number | null;
  /** The number of GPUs that a study uses in parallel, if more than one. */
  gpus?: number;
}

/** @saved device probe */
export interface DeviceProbeResult {
  /** The fastest device, which `auto` selects. */
  chosen: Device;
  devices: DeviceReport[];
}

const NO_DRIVER_MESSAGE = 'No NVIDIA driver answers. If this computer has an NVIDIA GPU, install its driver.';
const ALL_HIDDEN_MESSAGE = 'CUDA_VISIBLE_DEVICES names none of this computer’s GPUs.';
const SOME_HIDDEN_MESSAGE =
  'CUDA_VISIBLE_DEVICES hides a GPU, and WebGPU cannot be kept from that one. It is used only if a study names it.';

/** Returns one environment for each GPU. Dawn selects a GPU by model name, which cannot distinguish identical GPUs, so WebGPU has only one. */
async function buildEngineEnvironments(device: Device, precision?: Precision): Promise<NodeJS.ProcessEnv[]> {
  const environment = getEngineEnvironment(device, precision);
  const gpus = device === 'cuda' ? (await listNvidiaGpus()).usable : [];
  return gpus.length > 0 ? gpus.map((gpu) => ({ ...environment, CUDA_VISIBLE_DEVICES: gpu })) : [environment];
}

/** `onError` receives the error, if the device is unavailable because its self-test could not run. */
async function probeDevice(
  workerEntry: string,
  device: Device,
  onError?: (error: unknown) => void,
): Promise<DeviceReport> {
  const createUnavailableReport = (detail: string): DeviceReport => ({
    device,
    available: false,
    selfTest: null,
    detail,
    engine: null,
    gigaflops: null,
  });
  const { usable, hidden: hiddenCount } = await listNvidiaGpus();
  if (device === 'cuda' && usable.length === 0)
    return createUnavailableReport(hiddenCount > 0 ? ALL_HIDDEN_MESSAGE : NO_DRIVER_MESSAGE);
  if (device === 'webgpu' && hiddenCount > 0) return createUnavailableReport(SOME_HIDDEN_MESSAGE);
  const timeout = AbortSignal.timeout(120_000);
  const pool = new WorkerPool(workerEntry, () => buildEngineEnvironments(device), timeout);
  try {
    const { passed, error, build, gigaflops } = await pool.runTask(selfTestTask, undefined);
    const detail = `Convolutions and their gradients differ from plain arithmetic by ${error.toExponential(1)}.`;
    const advice = passed ? '' : ' That is too much, so it is not used. Update its driver.';
    return {
      device,
      available: true,
      selfTest: passed ? 'passed' : 'failed',
      detail: detail + advice,
      engine: build,
      gigaflops,
      ...(device === 'cuda' && usable.length > 1 && { gpus: usable.length }),
    };
  } catch (error) {
    onError?.(error);
    return createUnavailableReport(
      timeout.aborted ? 'It did not answer in two minutes. Update its driver.' : describeError(error),
    );
  } finally {
    await pool.close();
  }
}

/** Returns the fastest device that passed its self-test, counting all its GPUs. */
export function selectFastestDevice(devices: DeviceReport[]): Device {
  const workingDevices = devices.filter(({ selfTest }) => selfTest === 'passed');
  const getTotalGigaflops = ({ gigaflops, gpus: gpuCount = 1 }: DeviceReport): number => (gigaflops ?? 0) * gpuCount;
  return workingDevices.toSorted((a, b) => getTotalGigaflops(b) - getTotalGigaflops(a)).at(0)?.device ?? 'cpu';
}

/** The path depends on the host and the GPU variables, because cluster jobs share a home directory but see different GPUs. */
function getProbeCachePath(workerEntry: string): string {
  const settings = Object.entries(process.env).filter(([name]) => /^(CUDA_|NVIDIA_|VK_|LIKENESS_XLA_)/.test(name));
  return join(getAppDirectory('cache'), 'devices', hashValue([hostname(), workerEntry, settings.sort()]));
}

const getBootTimeSeconds = (): number => Date.now() / 1000 - uptime();

function saveProbeResult(workerEntry: string, probeResult: DeviceProbeResult): Promise<void> {
  return writeFileAtomic(getProbeCachePath(workerEntry), (temporaryPath) =>
    writeFile(temporaryPath, JSON.stringify({ ...probeResult, bootedAt: getBootTimeSeconds() })),
  );
}

/** Without a working GPU there is nothing to compare the CPU with, so TensorFlow is then loaded only if `shouldAlwaysProbeCpu`. */
export async function probeDevices(workerEntry: string, shouldAlwaysProbeCpu: boolean): Promise<DeviceProbeResult> {
  const devices: DeviceReport[] = [];
  for (const device of DEVICES.filter((name) => name !== 'cpu')) devices.push(await probeDevice(workerEntry, device));
  if (shouldAlwaysProbeCpu || devices.some(({ selfTest }) => selfTest === 'passed'))
    devices.unshift(await probeDevice(workerEntry, 'cpu'));
  const probeResult = { chosen: selectFastestDevice(devices), devices };
  await saveProbeResult(workerEntry, probeResult);
  return probeResult;
}

/** The cached result is valid until the computer restarts, or until `doctor` probes again. */
async function loadProbeResult(workerEntry: string): Promise<DeviceProbeResult> {
  const cached = await readFile(getProbeCachePath(workerEntry), 'utf8')
    .then((text) => JSON.parse(text) as DeviceProbeResult & { bootedAt: number })
    .catch(() => null);
  return cached && Math.abs(cached.bootedAt - getBootTimeSeconds()) < 60 ? cached : probeDevices(workerEntry, false);
}

export async function resolveDeviceChoice(workerEntry: string, choice: DeviceChoice): Promise<Device> {
  return choice === 'auto' ? (await loadProbeResult(workerEntry)).chosen : choice;
}

/** The speed of the CPU on which the steps' cost estimates were fitted. */
const REFERENCE_GIGAFLOPS = 150;
/** The approximate time to compile the executables of one kind of step on one network. */
const COMPILE_SECONDS = 15;

/** Returns the fastest device, unless that is CUDA and the CPU would finish in the time that compiling takes. */
export function chooseDevice(
  { chosen, devices }: DeviceProbeResult,
  { referenceSeconds, kindCount }: Workload,
): Device {
  const cpu = devices.find(({ device, selfTest }) => device === 'cpu' && selfTest === 'passed');
  if (chosen !== 'cuda' || !cpu?.gigaflops) return chosen;
  const cpuSeconds = (referenceSeconds * REFERENCE_GIGAFLOPS) / cpu.gigaflops;
  return cpuSeconds < kindCount * COMPILE_SECONDS ? 'cpu' : chosen;
}

export async function resolveEngineEnvironments(
  workerEntry: string,
  { device, precision }: EngineChoice,
  workload: Workload,
): Promise<NodeJS.ProcessEnv[]> {
  const chosen = device === 'auto' ? chooseDevice(await loadProbeResult(workerEntry), workload) : device;
  return buildEngineEnvironments(chosen, precision ?? undefined);
}

export function deleteProbeCache(workerEntry: string): Promise<void> {
  return rm(getProbeCachePath(workerEntry), { force: true });
}

/** Returns why the device's engine cannot be loaded, or null. A failure is never cached, so that a repair takes effect immediately. */
export async function findDeviceProblem(workerEntry: string, choice: Device): Promise<string | null> {
  if (choice !== 'cpu') return choice === 'cuda' ? findPluginProblem() : null;
  const probeResult = await loadProbeResult(workerEntry);
  if (probeResult.devices.some(({ device, available }) => device === 'cpu' && available)) return null;
  let failure: unknown;
  const cpu = await probeDevice(workerEntry, 'cpu', (error) => (failure = error));
  if (!cpu.available) return failure instanceof EngineLoadError ? cpu.detail : null;
  await saveProbeResult(workerEntry, {
    ...probeResult,
    devices: [cpu, ...probeResult.devices.filter(({ device }) => device !== 'cpu')],
  });
  return null;
}
