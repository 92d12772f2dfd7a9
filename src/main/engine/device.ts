// Loads the backend that LIKENESS_ENGINE names.
import type { Kernels } from './kernels.ts';

async function loadKernels(device: string | undefined): Promise<Kernels> {
  if (device === 'webgpu') {
    // The adapter is imported first, so that a computer without a GPU does not wait for tfjs to load.
    await import('./webgpu/adapter.ts');
    return (await import('./webgpu/kernels.ts')).webGpuKernels;
  }
  if (device === 'cuda') return (await import('./xla/kernels.ts')).xlaKernels;
  return (await import('./native/kernels.ts')).nativeKernels;
}

export const kernels = await loadKernels(process.env.LIKENESS_ENGINE);
