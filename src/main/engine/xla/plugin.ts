// Where XLA's CUDA plugin is, and the environment that it needs. This file loads nothing.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getAppDirectory } from '../../utils/app-directories.ts';
import { CUDA_WHEELS } from './wheels.ts';

const PLUGIN_VERSION = CUDA_WHEELS[0].fileName.split('-')[1];
export const PLATFORM_UNSUPPORTED = 'CUDA is supported only under Linux on x86-64. Use the device "webgpu" here.';
const PLUGIN_MISSING =
  'CUDA support is not installed. Run "likeness cuda install", or press "Install CUDA support" under Device in the window.';

export function isCudaPlatform(): boolean {
  return process.platform === 'linux' && process.arch === 'x64';
}

/** The plugin and NVIDIA's libraries are unpacked here as pip would, which is where the plugin searches for them. */
export function getInstallDirectory(): string {
  return join(getAppDirectory('cuda'), PLUGIN_VERSION);
}

/** LIKENESS_XLA_PLUGIN names another PJRT plugin, such as that of a JAX installation. */
export function getPluginPath(): string {
  return (
    process.env.LIKENESS_XLA_PLUGIN || join(getInstallDirectory(), 'jax_plugins', 'xla_cuda13', 'xla_cuda_plugin.so')
  );
}

/** Returns why there is no plugin to load, or null. */
export function findPluginProblem(): string | null {
  if (existsSync(getPluginPath())) return null;
  if (process.env.LIKENESS_XLA_PLUGIN) return `LIKENESS_XLA_PLUGIN is ${getPluginPath()}, and there is no such file.`;
  return isCudaPlatform() ? PLUGIN_MISSING : PLATFORM_UNSUPPORTED;
}

/** For a step's provenance, which must not hold a path. */
export function describePlugin(): string {
  return process.env.LIKENESS_XLA_PLUGIN ? 'external plugin' : `jax-cuda13-pjrt ${PLUGIN_VERSION}`;
}

export function getPluginEnvironment(): NodeJS.ProcessEnv {
  return { TF_CPP_MIN_LOG_LEVEL: '2' };
}
