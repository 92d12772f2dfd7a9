// Batch normalisation in training mode. Statistics are computed in float32, whatever the activations' type.
import { range } from 'es-toolkit';
import { getElementCount } from '../../utils/arrays.ts';
import { BATCH_NORM_MOMENTUM, type Kernels } from '../kernels.ts';
import type { Tensor } from '../tensorflow.ts';
import { toNode, toTensor } from './backend.ts';
import { add, applyUnary, computeMean, convert, multiply, rectify, reduce, subtract } from './builder.ts';
import type { Node } from './graph.ts';

/** Returns every axis but the channels'. */
export function listSampleAxes({ shape }: Node): number[] {
  return range(shape.length - 1);
}

function countSamples({ shape }: Node): number {
  return getElementCount(shape.slice(0, -1));
}

function updateRunningStatistic(running: Tensor, current: Node): Tensor {
  return toTensor(add(multiply(toNode(running), 1 - BATCH_NORM_MOMENTUM), multiply(current, BATCH_NORM_MOMENTUM)));
}

export const batchNormKernels: Pick<Kernels, 'batchNorm' | 'computeBatchNormGradients'> = {
  batchNorm(images, norm, relu) {
    const input = convert(toNode(images), 'f32');
    const axes = listSampleAxes(input);
    const sampleCount = countSamples(input);
    // Both moments come from one pass over the activations.
    const mean = computeMean(input, axes);
    const variance = rectify(subtract(computeMean(multiply(input, input), axes), multiply(mean, mean)));
    const inverseStd = applyUnary('rsqrt', add(variance, norm.epsilon));
    const output = add(multiply(subtract(input, mean), multiply(inverseStd, toNode(norm.gamma))), toNode(norm.beta));
    return {
      value: toTensor(convert(relu ? rectify(output) : output, toNode(images).type)),
      mean: updateRunningStatistic(norm.mean, mean),
      variance: updateRunningStatistic(norm.variance, multiply(variance, sampleCount / Math.max(1, sampleCount - 1))),
      savedTensors: [images, norm.gamma, toTensor(mean), toTensor(inverseStd)],
    };
  },

  computeBatchNormGradients(gradient, savedTensors) {
    const [input, gamma, mean, inverseStd] = savedTensors.map(toNode);
    const axes = listSampleAxes(input);
    const gradOutput = convert(toNode(gradient), 'f32');
    const normalized = multiply(subtract(convert(input, 'f32'), mean), inverseStd);
    const gradGamma = reduce('add', multiply(gradOutput, normalized), axes);
    const gradBeta = reduce('add', gradOutput, axes);
    const projection = multiply(add(gradBeta, multiply(normalized, gradGamma)), 1 / countSamples(input));
    const gradInput = multiply(subtract(gradOutput, projection), multiply(gamma, inverseStd));
    return [convert(gradInput, input.type), gradGamma, gradBeta].map(toTensor);
  },
};
