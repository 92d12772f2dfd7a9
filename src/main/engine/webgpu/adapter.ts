// Finds the GPU through Dawn. It does not load tfjs, so that it fails quickly on a machine without a GPU.
import { describeError, UserError } from '../../utils/errors.ts';

const DRIVER_REMEDY =
  'Install the GPU maker’s current driver and, on Linux, the Vulkan loader (the package libvulkan1).';

async function findAdapter(): Promise<GPUAdapter> {
  const dawn = await import('webgpu').catch((error: unknown) => {
    throw new UserError(`Dawn, which provides WebGPU, could not be loaded: ${describeError(error).split('\n')[0]}`);
  });
  const gpu = dawn.create([]);
  // tfjs expects a browser's globals. The reference also keeps Dawn from being garbage-collected.
  Object.assign(globalThis, dawn.globals);
  Object.assign(navigator, { gpu });
  const selectedAdapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!selectedAdapter) throw new UserError(`WebGPU finds no GPU. ${DRIVER_REMEDY}`);
  return selectedAdapter;
}

export const adapter = await findAdapter();
