// NVIDIA GPUs, through XLA. The tests run the same code on XLA's CPU plugin.
import { client } from './client.ts';
import { DEFAULT_CUDA_PRECISION, PRECISIONS, type Precision } from '../environment.ts';
import type { Kernels } from '../kernels.ts';
import { packPixels } from '../pixels.ts';
import { tf } from '../tensorflow.ts';
import { toNode, toTensor } from './backend.ts';
import { batchNormKernels, listSampleAxes } from './batch-norm.ts';
import * as hlo from './builder.ts';
import { computeFilterGradient, computeInputGradient, convolve, multiplyMatrices } from './contractions.ts';
import { fuse } from './fusion.ts';
import { Node } from './graph.ts';
import { setBuffer } from './memory.ts';
import { describePlugin } from './plugin.ts';
import { computeMaxPoolGradient, poolMaximum } from './spatial.ts';
import { registerStockKernels } from './stock-kernels.ts';
import { xlaVariableKernels, type XlaVariable } from './variables.ts';

registerStockKernels();

const precision: Precision =
  PRECISIONS.find((name) => name === process.env.LIKENESS_PRECISION) ?? DEFAULT_CUDA_PRECISION;

export const xlaKernels: Kernels<XlaVariable> = {
  ...xlaVariableKernels,
  ...batchNormKernels,
  device: 'cuda',
  build: `XLA (${describePlugin()}) on ${client.deviceKind}, ${precision}, tfjs ${tf.version.tfjs}`,
  precision,
  maxTensorElementCount: 2 ** 31 - 1,
  preferredElementCount: 2 ** 28,
  prefersFixedShapes: true,
  // cuDNN has its own Winograd kernels.
  winograd: null,
  compileGraph: fuse,
  fuse,

  normalizePixels(images, imageShape, { order, mean, sd }) {
    const shape = [images.length, ...imageShape];
    const bytes = setBuffer(new Node({ shape, type: 'ui8' }), client.upload(packPixels(images), shape));
    const values = hlo.convert(order === 'BGR' ? hlo.reverse(bytes, [3]) : bytes, 'f32');
    return toTensor(hlo.divide(hlo.subtract(values, hlo.createConstant(mean, [3])), hlo.createConstant(sd, [3])));
  },

  multiplyMatrices: (a, b, transposeA = false, transposeB = false) =>
    toTensor(multiplyMatrices(toNode(a), toNode(b), { transposeA, transposeB }, precision)),

  convolve: (images, filter, options) => toTensor(convolve(toNode(images), toNode(filter), options, precision)),

  computeConv2dInputGradient: (gradOutput, filter, options, inputShape) =>
    toTensor(computeInputGradient(toNode(gradOutput), toNode(filter), options, inputShape, precision)),

  computeConv2dFilterGradient: (images, gradOutput, options) =>
    toTensor(computeFilterGradient(toNode(images), toNode(gradOutput), options, precision)),

  maxPool: (images, options) => ({ value: toTensor(poolMaximum(toNode(images), options)), savedTensors: [images] }),

  computeMaxPoolGradient: (gradOutput, [images], options) =>
    toTensor(computeMaxPoolGradient(toNode(gradOutput), toNode(images), options)),

  scaleChannels(images, scale, bias, relu) {
    const output = hlo.add(scale ? hlo.multiply(toNode(images), toNode(scale)) : toNode(images), toNode(bias));
    return toTensor(relu ? hlo.rectify(output) : output);
  },

  sumPerChannel: (values) => toTensor(hlo.reduce('add', toNode(values), listSampleAxes(toNode(values)))),

  // A gradient takes the type of its activations, which keeps a residual path in bfloat16.
  wherePositive: (values, mask) =>
    toTensor(hlo.select(hlo.compare('GT', toNode(mask), 0), hlo.convert(toNode(values), toNode(mask).type), 0)),
};
