import { kernels } from '../device.ts';
import type { KernelOptions } from '../kernels.ts';
import { defineCustomGradient } from '../tape.ts';
import type { Tensor } from '../tensorflow.ts';

export function maxPool(images: Tensor, options: KernelOptions): Tensor {
  return defineCustomGradient(
    { images },
    (isRecording) => {
      const { value, savedTensors } = kernels.maxPool(images, options, isRecording);
      return [value, ...savedTensors];
    },
    (gradOutput, savedTensors) => ({ images: () => kernels.computeMaxPoolGradient(gradOutput, savedTensors, options) }),
  );
}

/** Replaces tfjs's mean, whose gradient fills a tensor of ones in JavaScript. */
export function globalAveragePool(images: Tensor): Tensor {
  const [batchSize, height, width, channelCount] = images.shape;
  return defineCustomGradient(
    { images },
    () => [images.mean([1, 2])],
    (gradOutput) => ({
      images: () =>
        gradOutput
          .div(height * width)
          .reshape([batchSize, 1, channelCount])
          .tile([1, height * width, 1])
          .reshape(images.shape),
    }),
  );
}
