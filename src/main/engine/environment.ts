// The environment variables that a worker process needs before it loads TensorFlow. This module loads no engine.
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createEngineLoadError } from './load-failure.ts';
import { getPluginEnvironment } from './xla/plugin.ts';

export const DEVICES = ['cpu', 'cuda', 'webgpu'] as const;
export type Device = (typeof DEVICES)[number];

export const DEVICE_CHOICES = ['auto', ...DEVICES] as const;
export type DeviceChoice = (typeof DEVICE_CHOICES)[number];

/** The precisions of a network's convolutions and matrix multiplications. Only CUDA supports the reduced ones. */
export const PRECISIONS = ['float32', 'tf32', 'bfloat16'] as const;
export type Precision = (typeof PRECISIONS)[number];
export const DEFAULT_CUDA_PRECISION: Precision = 'tf32';

/** The engine that a study or a job requests. A null `precision` is the device's default. */
export interface EngineChoice {
  device: DeviceChoice;
  precision?: Precision | null;
}

/** Makes glibc retain freed memory and use huge pages. Otherwise every large tensor causes new page faults. */
export const MALLOC_SETTINGS = ['mmap_max=0', 'trim_threshold=17179869184', 'arena_max=1', 'hugetlb=1']
  .map((setting) => `glibc.malloc.${setting}`)
  .join(':');

/** Respects SLURM_CPUS_PER_TASK, because not every cluster confines a job to its allocated cores. */
export function getUsableCoreCount(): number {
  return Math.min(availableParallelism(), Number(process.env.SLURM_CPUS_PER_TASK) || Infinity);
}

function findPackageDirectory(): string {
  try {
    return dirname(createRequire(import.meta.url).resolve('@tensorflow/tfjs-node-gpu/package.json'));
  } catch (error) {
    throw createEngineLoadError(error);
  }
}

/** A worker process uses one device and one precision for its lifetime. */
export function getEngineEnvironment(device: Device, precision = DEFAULT_CUDA_PRECISION): NodeJS.ProcessEnv {
  if (device === 'webgpu') return { LIKENESS_ENGINE: device };
  if (device === 'cuda') return { LIKENESS_ENGINE: device, LIKENESS_PRECISION: precision, ...getPluginEnvironment() };
  const libraryDirectories = [join(findPackageDirectory(), 'deps', 'lib'), process.env.LD_LIBRARY_PATH].filter(Boolean);
  const coreCount = String(getUsableCoreCount());
  return {
    LIKENESS_ENGINE: device,
    // The system's C++ runtime may be older than the one TensorFlow was built with.
    LD_LIBRARY_PATH: libraryDirectories.join(delimiter),
    TF_CPP_MIN_LOG_LEVEL: '2',
    // oneDNN is off by default on AMD processors.
    TF_ENABLE_ONEDNN_OPTS: '1',
    GLIBC_TUNABLES: MALLOC_SETTINGS,
    ...(getUsableCoreCount() < availableParallelism() && {
      TF_NUM_INTRAOP_THREADS: coreCount,
      TF_NUM_INTEROP_THREADS: coreCount,
      OMP_NUM_THREADS: coreCount,
    }),
    CUDA_VISIBLE_DEVICES: '-1',
  };
}
