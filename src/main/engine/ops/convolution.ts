import { kernels } from '../device.ts';
import type { Conv2dOptions } from '../kernels.ts';
import { defineCustomGradient } from '../tape.ts';
import type { Tensor } from '../tensorflow.ts';
import { shouldUseWinograd, convolveWinograd, transformWinogradFilter, computeWinogradGradients } from './winograd.ts';

/** Caches a tensor that is derived from a frozen filter. */
export type FilterCache = (derive: () => Tensor) => Tensor;

/** If `getCached` is given, `filter` is frozen: it gets no gradient, so `images` is not saved for the backward pass. */
export function conv2d(images: Tensor, filter: Tensor, options: Conv2dOptions, getCached?: FilterCache): Tensor {
  const usesWinograd = shouldUseWinograd(images, filter, options, !getCached);
  const transformFilter = (): Tensor => transformWinogradFilter(filter);
  return defineCustomGradient(
    { images, filter },
    () => [
      usesWinograd
        ? convolveWinograd(images, getCached?.(transformFilter) ?? transformFilter(), options.size)
        : kernels.convolve(images, filter, options),
      filter,
      ...(getCached ? [] : [images]),
    ],
    (gradOutput, [savedFilter, savedImages]) => {
      const gradients = usesWinograd ? computeWinogradGradients(gradOutput, savedFilter, savedImages) : null;
      return {
        images: () =>
          gradients?.[0] ?? kernels.computeConv2dInputGradient(gradOutput, savedFilter, options, images.shape),
        filter: () => gradients?.[1] ?? kernels.computeConv2dFilterGradient(savedImages, gradOutput, options),
      };
    },
  );
}
