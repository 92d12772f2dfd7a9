// The WebGPU backend, for any GPU.
import { build, MAX_WEBGPU_ELEMENT_COUNT } from './backend.ts';
import {
  ADAM_BETAS,
  BATCH_NORM_MOMENTUM,
  type Kernels,
  type EngineVariable,
  type TransposeOptions,
} from '../kernels.ts';
import { packPixels, type InputNormalisation } from '../pixels.ts';
import { replaceKernel, tf, type Tensor, type Tensor4D } from '../tensorflow.ts';
import { releaseCachedMemory } from './cached-memory.ts';
import { convolutionKernels } from './convolutions.ts';
import { createMatrixOperand, runMatMul } from './matmul.ts';
import { fuse } from './replay.ts';
import { reduceColumns, runElementwise, sumRows } from './shaders.ts';

replaceKernel('webgpu', tf.BatchMatMul, ({ a, b }, { transposeA, transposeB }: TransposeOptions) => {
  const leftShape = a.shape.slice(-2);
  const rightShape = b.shape.slice(-2);
  const [rowCount, innerSize] = transposeA ? leftShape.toReversed() : leftShape;
  const columnCount = rightShape[transposeB ? 0 : 1];
  const batchShape = (a.rank >= b.rank ? a : b).shape.slice(0, -2);
  return runMatMul(
    createMatrixOperand(a, leftShape, transposeA ? 'outer' : 'inner'),
    createMatrixOperand(b, rightShape, transposeB ? 'inner' : 'outer'),
    { batches: tf.util.sizeFromShape(batchShape), rows: rowCount, columns: columnCount, inner: innerSize },
    [...batchShape, rowCount, columnCount],
  );
});

/** The buffer of `value` never changes, so that recorded dispatches can refer to it. */
interface WebGpuVariable extends EngineVariable {
  value: Tensor;
}

/** `body` is WGSL that returns the new element `i`, and `result[i]` is the current one. */
function updateVariable({ value }: WebGpuVariable, inputs: Record<string, Tensor>, body: string): void {
  runElementwise(value.shape, inputs, body, value);
}

/** Unpacks the bytes on the GPU, which uploads a quarter as much data as floats would. */
function normalizePixels(
  images: readonly Uint8Array[],
  imageShape: number[],
  { order, mean, sd }: InputNormalisation,
): Tensor {
  const { buffer, length } = packPixels(images);
  const packed = tf.tensor1d(new Int32Array(buffer, 0, Math.ceil(length / 4)), 'int32');
  const body = `let channel = i % 3; let source = u32(i${order === 'BGR' ? ' + 2 - 2 * channel' : ''});
    let byte = f32(extractBits(bitcast<u32>(packed[source / 4u]), 8u * (source % 4u), 8u));
    return (byte - vec3f(${mean.join()})[channel]) / vec3f(${sd.join()})[channel];`;
  const values = runElementwise([images.length, ...imageShape], { packed }, body);
  packed.dispose();
  return values;
}

const getChannelCount = ({ shape }: Tensor): number => shape[shape.length - 1];

/** Unlike `max`, this ReLU propagates NaN, so that a diverged run is detected. */
const generateActivation = (relu: boolean): string => (relu ? 'select(value, 0.0, value < 0.0)' : 'value');

export const webGpuKernels: Kernels<WebGpuVariable> = {
  ...convolutionKernels,
  device: 'webgpu',
  build,
  maxTensorElementCount: MAX_WEBGPU_ELEMENT_COUNT,
  preferredElementCount: Math.min(2 ** 26, MAX_WEBGPU_ELEMENT_COUNT),
  winograd: { moveCost: 300, chunkElementCount: Math.min(2 ** 25, MAX_WEBGPU_ELEMENT_COUNT / 16) },
  precision: 'float32',
  prefersFixedShapes: false,
  compileGraph: fuse,
  fuse,
  releaseCachedMemory,
  normalizePixels,
  multiplyMatrices: tf.matMul,

  // Pooling always has uniform padding.
  maxPool(images, { size, stride, pad }) {
    const value = tf.maxPool(images as Tensor4D, size, stride, pad[0][0]);
    return { value, savedTensors: [images, value] };
  },

  computeMaxPoolGradient: (gradOutput, [input, output], { size, stride, pad }) =>
    tf
      .engine()
      .runKernel(
        tf.MaxPoolGrad,
        { dy: gradOutput, input, output },
        { filterSize: size, strides: stride, pad: pad[0][0] },
      ),

  batchNorm(images, norm, relu) {
    const channelCount = getChannelCount(images);
    const rowCount = images.size / channelCount;
    const batchMean = sumRows(images, channelCount).div(rowCount);
    const squaredDeviation = `let deviation = images[row * ${channelCount} + column] - batchMean[column]; return deviation * deviation;`;
    const squares = reduceColumns(rowCount, channelCount, { images, batchMean }, squaredDeviation);
    const inverseStd = runElementwise(
      [channelCount],
      { squares },
      `return inverseSqrt(squares[i] / ${rowCount}.0 + ${norm.epsilon});`,
    );
    const value = runElementwise(
      images.shape,
      { images, batchMean, inverseStd, gamma: norm.gamma, beta: norm.beta },
      `let c = i % ${channelCount}; let value = (images[i] - batchMean[c]) * inverseStd[c] * gamma[c] + beta[c];
       return ${generateActivation(relu)};`,
    );
    const updateRunningStatistic = (running: Tensor, current: Tensor, divisor: number): Tensor =>
      runElementwise(
        [channelCount],
        { running, current },
        `return mix(running[i], current[i] / ${divisor}.0, ${BATCH_NORM_MOMENTUM});`,
      );
    return {
      value,
      mean: updateRunningStatistic(norm.mean, batchMean, 1),
      variance: updateRunningStatistic(norm.variance, squares, Math.max(1, rowCount - 1)),
      savedTensors: [images, norm.gamma, batchMean, inverseStd],
    };
  },

  computeBatchNormGradients(gradOutput, [images, gamma, batchMean, inverseStd]) {
    const channelCount = getChannelCount(images);
    const rowCount = images.size / channelCount;
    const normalisedCode = `let c = i % ${channelCount}; let normalised = (images[i] - batchMean[c]) * inverseStd[c];`;
    const inputs = { gradOutput, images, batchMean, inverseStd };
    const gradBeta = sumRows(gradOutput, channelCount);
    const gradGamma = reduceColumns(
      rowCount,
      channelCount,
      inputs,
      `let i = row * ${channelCount} + column; ${normalisedCode} return gradOutput[i] * normalised;`,
    );
    const gradInput = runElementwise(
      images.shape,
      { ...inputs, gamma, gradBeta, gradGamma },
      `${normalisedCode} return gamma[c] * inverseStd[c] * (gradOutput[i] - (gradBeta[c] + normalised * gradGamma[c]) / ${rowCount}.0);`,
    );
    return [gradInput, gradGamma, gradBeta];
  },

  scaleChannels: (images, scale, bias, relu) =>
    runElementwise(
      images.shape,
      { images, bias, ...(scale && { scale }) },
      `let c = i % ${getChannelCount(images)}; let value = images[i] ${scale ? '* scale[c]' : ''} + bias[c];
       return ${generateActivation(relu)};`,
    ),

  sumPerChannel: (values) => sumRows(values, getChannelCount(values)),

  wherePositive: (values, mask) =>
    runElementwise(values.shape, { values, mask }, 'return select(0.0, values[i], mask[i] > 0.0);'),

  createVariable(initial) {
    const variable: WebGpuVariable = {
      value: tf.keep(runElementwise(initial.shape, { initial }, 'return initial[i];')),
      read: () => variable.value.clone(),
      assign: (source) => updateVariable(variable, { source }, 'return source[i];'),
      dispose: () => variable.value.dispose(),
    };
    return variable;
  },

  applyMomentumUpdate(weights, velocity, gradient, learningRate, momentum) {
    updateVariable(velocity, { gradient, momentum }, 'return momentum[0] * result[i] + gradient[i];');
    updateVariable(
      weights,
      { velocity: velocity.value, learningRate },
      'return result[i] - learningRate[0] * velocity[i];',
    );
  },

  applyAdamUpdate(weights, [firstMoment, secondMoment], gradient, learningRate, epsilon) {
    updateVariable(firstMoment, { gradient }, `return result[i] + (1 - ${ADAM_BETAS[0]}) * (gradient[i] - result[i]);`);
    updateVariable(
      secondMoment,
      { gradient },
      `return result[i] + (1 - ${ADAM_BETAS[1]}) * (gradient[i] * gradient[i] - result[i]);`,
    );
    const inputs = { first: firstMoment.value, second: secondMoment.value, learningRate, epsilon };
    updateVariable(weights, inputs, 'return result[i] - learningRate[0] * first[i] / (sqrt(second[i]) + epsilon[0]);');
  },
};
