// Pooling and resampling. Images are [batch, height, width, channels].
import type { AvgPoolGradAttrs } from '@tensorflow/tfjs';
import { getOutputSize, type KernelOptions } from '../kernels.ts';
import * as hlo from './builder.ts';
import { multiplyMatrices } from './contractions.ts';
import { createNode, type Node } from './graph.ts';

function formatWindow({ size, stride, pad }: KernelOptions): string {
  const attributes = [
    `window_dimensions = ${hlo.formatArray([1, size, size, 1])}`,
    `window_strides = ${hlo.formatArray([1, stride, stride, 1])}`,
    `padding = dense<${JSON.stringify([[0, 0], ...pad, [0, 0]])}> : tensor<4x2xi64>`,
  ];
  return `{${attributes.join()}}`;
}

export function poolMaximum(input: Node, options: KernelOptions): Node {
  const { shape, type } = input;
  const attributes = `(${hlo.formatRegion('maximum', type)}) ${formatWindow(options)}`;
  const outputType = { shape: [shape[0], ...getOutputSize(shape, options), shape[3]], type };
  return createNode('reduce_window', [input, hlo.createScalar(-Infinity, type)], outputType, attributes);
}

/** Each window's gradient goes to its first maximum. */
export function computeMaxPoolGradient(gradOutput: Node, input: Node, options: KernelOptions): Node {
  const { type } = input;
  const attributes = `(${hlo.formatRegion('GE', type)}, ${hlo.formatRegion('add', type)}) ${formatWindow(options)}`;
  const operands = [input, hlo.convert(gradOutput, type), hlo.createScalar(0, type)];
  return createNode('select_and_scatter', operands, input, attributes);
}

/** Returns the shape in which each window has its own two axes, 2 and 4. */
function getWindowedShape(
  [batchSize, height, width, channelCount]: number[],
  { filterSize, strides }: AvgPoolGradAttrs,
): number[] {
  if (typeof filterSize !== 'number' || strides !== filterSize)
    throw new TypeError(
      `XLA's average pooling needs equal filterSize and strides; got ${String(filterSize)} and ${String(strides)}.`,
    );
  return [
    batchSize,
    Math.floor(height / filterSize),
    filterSize,
    Math.floor(width / filterSize),
    filterSize,
    channelCount,
  ];
}

function mergeWindows([batchSize, rowCount, height, columnCount, width, channelCount]: number[]): number[] {
  return [batchSize, rowCount * height, columnCount * width, channelCount];
}

/** Rows and columns that do not fill a window are ignored. */
export function poolAverage(input: Node, attributes: AvgPoolGradAttrs): Node {
  const shape = getWindowedShape(input.shape, attributes);
  const covered = hlo.slice(input, [0, 0, 0, 0], mergeWindows(shape));
  return hlo.convert(hlo.computeMean(hlo.reshape(covered, shape), [2, 4]), input.type);
}

export function computeAveragePoolGradient(gradOutput: Node, inputShape: number[], attributes: AvgPoolGradAttrs): Node {
  const shape = getWindowedShape(inputShape, attributes);
  const spread = hlo.broadcast(hlo.multiply(gradOutput, shape[2] ** -2), shape, [0, 1, 3, 5]);
  const covered = hlo.reshape(spread, mergeWindows(shape));
  return hlo.pad(
    covered,
    inputShape.map((size, axis) => [0, size - covered.shape[axis]]),
    0,
  );
}

/**
 * Returns [batch, outputLength, inputLength] weights of linear interpolation, for the boxes' rows (0) or columns (1).
 */
function computeInterpolationWeights(boxes: Node, axis: number, inputLength: number, outputLength: number): Node {
  const [batchSize] = boxes.shape;
  const [start, end] = [axis, axis + 2].map((column) =>
    hlo.reshape(hlo.slice(boxes, [0, column], [batchSize, 1]), [batchSize, 1, 1]),
  );
  const step = hlo.multiply(hlo.subtract(end, start), (inputLength - 1) / (outputLength - 1));
  const offsets = hlo.multiply(hlo.createIota([outputLength, 1], 0, 'f32'), step);
  const positions = hlo.add(hlo.multiply(start, inputLength - 1), offsets);
  const distances = hlo.applyUnary('abs', hlo.subtract(positions, hlo.createIota([inputLength], 0, 'f32')));
  return hlo.rectify(hlo.subtract(1, distances));
}

/** Bilinear, as TensorFlow's. `boxes` has a row of top, left, bottom and right for each image, each from 0 to 1. */
export function cropAndResize(images: Node, boxes: Node, cropSize: number[]): Node {
  let result = images;
  for (const [axis, outputLength] of cropSize.entries()) {
    const [batchSize, length, otherLength, channelCount] = result.shape;
    const weights = computeInterpolationWeights(boxes, axis, length, outputLength);
    const rows = hlo.reshape(result, [batchSize, length, otherLength * channelCount]);
    const resized = multiplyMatrices(weights, rows, { transposeA: false, transposeB: false }, 'float32');
    // The second pass works on the columns, and its transpose restores the order.
    result = hlo.transpose(hlo.reshape(resized, [batchSize, outputLength, otherLength, channelCount]), [0, 2, 1, 3]);
  }
  return result;
}
