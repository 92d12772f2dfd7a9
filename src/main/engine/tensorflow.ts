// Loads tfjs. Only workers may import this module, directly or indirectly; `device.ts` registers the backend.
import { createRequire } from 'node:module';
import type * as TensorFlow from '@tensorflow/tfjs';

export type { Tensor, Tensor2D, Tensor3D, Tensor4D } from '@tensorflow/tfjs';

export const requirePackage = createRequire(import.meta.url);
export const tf = requirePackage('@tensorflow/tfjs') as typeof TensorFlow;

/** Replaces the kernel of one of tfjs's ops on one backend. */
export function replaceKernel(
  backendName: string,
  kernelName: string,
  compute: (inputs: Record<string, TensorFlow.Tensor>, attributes: never) => TensorFlow.Tensor,
): void {
  tf.unregisterKernel(kernelName, backendName);
  tf.registerKernel({
    kernelName,
    backendName,
    kernelFunc: ({ inputs, attrs }) =>
      tf.tidy(() => compute(inputs as Record<string, TensorFlow.Tensor>, attrs as never)),
  });
}

/** Computes a tensor, frees every intermediate and the tensor itself, and returns its values. */
export async function computeTensorValues(compute: () => TensorFlow.Tensor): Promise<Float32Array> {
  const tensor = tf.tidy(compute);
  try {
    return await tensor.data<'float32'>();
  } finally {
    tensor.dispose();
  }
}
