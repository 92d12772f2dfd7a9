// Combines a study's options `device` and `precision`.
import { DEFAULT_CUDA_PRECISION, type DeviceChoice, type EngineChoice } from '../engine/environment.ts';
import { UserError } from '../utils/errors.ts';

/** A reduced precision exists only on CUDA, so it decides what `auto` means. */
export function resolveDevice({ device, precision }: EngineChoice): DeviceChoice {
  if (!precision || precision === 'float32') return device;
  if (device === 'auto' || device === 'cuda') return 'cuda';
  throw new UserError(
    `The precision "${precision}" needs the device "cuda"; the device "${device}" computes in float32.`,
  );
}

/** Returns the part of a step's key that names its engine. A device's default precision is not spelled out. */
export function getEngineKey({ device, precision }: EngineChoice): string {
  const defaults = { auto: null, cpu: 'float32', webgpu: 'float32', cuda: DEFAULT_CUDA_PRECISION };
  return !precision || precision === defaults[device] ? device : `${device} ${precision}`;
}
