// Grad-CAM for many heads on one frozen network. It needs only each channel's spatially summed gradient, which pooling
// preserves. So the first dense layer reduces to one column per channel, and all heads share one forward pass.
import { range } from 'es-toolkit';
import { computeGradients } from '../engine/tape.ts';
import { tf, type Tensor } from '../engine/tensorflow.ts';
import type { BlockInput, Network } from '../networks/network.ts';
import { findLayer, getHeadBlockIndex, getBlockInputLayer, type ModelInfo } from '../networks/model-info.ts';
import type { ParameterSource } from '../networks/weights/parameters.ts';
import { sum } from '../statistics/descriptive.ts';
import { getMatrixRow, getElementCount } from '../utils/arrays.ts';
import {
  buildExplanations,
  readAndDisposeTensors,
  createScoreFunction,
  type Explanations,
  type SaliencyRequest,
} from './explain.ts';

/** The heads of several runs. `weights` is [runs, classes, features], and `biases` is [runs, classes]. */
export interface StackedHeads {
  weights: Tensor;
  biases: Tensor;
}

export function canShareGradCam(
  modelInfo: ModelInfo,
  { method, layers }: Pick<SaliencyRequest, 'method' | 'layers'>,
): boolean {
  const { name, from } = findLayer(modelInfo, modelInfo.saliencyLayer);
  const isDefaultLayer = layers.every((layer) => layer === null || findLayer(modelInfo, layer).name === name);
  const hasDenseTail =
    (modelInfo.hasPooledHead || modelInfo.hidden !== undefined) && getBlockInputLayer(modelInfo, from) === name;
  return (method === 'grad-cam' || method === 'cam') && isDefaultLayer && hasDenseTail;
}

export class SharedGradCam {
  private readonly network: Network;
  /** For each hidden layer after the saliency layer: the index of the block after it, and its weight matrix. */
  private readonly hidden: { nextBlockIndex: number; matrix: Tensor }[];

  constructor(network: Network, parameters: ParameterSource) {
    const { modelInfo } = network;
    const channelCount = modelInfo.shapes[findLayer(modelInfo, modelInfo.saliencyLayer).from][2];
    this.network = network;
    this.hidden = (modelInfo.hidden ?? []).map((layer, depth) => {
      const { shape = [], block = 0 } = modelInfo.parameters.get(`${layer}.weight`) ?? {};
      const fullMatrix = parameters(`${layer}.weight`, shape);
      const positionCount = getElementCount(shape) / shape[0] / channelCount;
      const sumByChannel = (): number[] =>
        range(shape[0] * channelCount).map((column) => sum(getMatrixRow(fullMatrix, column, positionCount)));
      const values = depth === 0 ? new Float32Array(sumByChannel()) : fullMatrix;
      return { nextBlockIndex: block + 1, matrix: tf.keep(tf.tensor2d(values, [shape[0], values.length / shape[0]])) };
    });
  }

  /** Returns what all heads share: each hidden layer's output, and then the head's input features. */
  forward(blockInput: BlockInput): Tensor[] {
    const stopIndices = [
      ...this.hidden.map(({ nextBlockIndex }) => nextBlockIndex),
      getHeadBlockIndex(this.network.modelInfo),
    ];
    let current = blockInput;
    return stopIndices.map((to) => (current = this.network.advance(current, to)).values);
  }

  /** Returns the explanations of each head. `layerOutputs` is the result of `forward`. */
  async explain(
    activations: Tensor,
    layerOutputs: Tensor[],
    { weights, biases }: StackedHeads,
    request: SaliencyRequest,
  ): Promise<Explanations[]> {
    const [runCount, classCount, featureCount] = weights.shape;
    const [imageCount, , , channelCount] = activations.shape;
    const targets = request.targets && range(runCount).flatMap(() => request.targets ?? []);
    const outputs = await readAndDisposeTensors(
      tf.tidy(() => {
        const logits = tf
          .matMul(layerOutputs[this.hidden.length], weights.reshape([-1, featureCount]), false, true)
          .reshape([imageCount, runCount, classCount])
          .add(biases)
          .transpose([1, 0, 2])
          .reshape([-1, classCount]);
        const [gradLogits] = computeGradients(() => ({
          value: createScoreFunction(request)(logits, targets),
          of: [logits],
        })).gradients;
        const channelWeights = this.hidden.reduceRight(
          (gradOutput, { matrix }, depth) =>
            tf
              .matMul(gradOutput.mul(layerOutputs[depth].sign()).reshape([runCount * imageCount, -1]), matrix)
              .reshape([runCount, imageCount, -1]),
          tf.matMul(gradLogits.reshape([runCount, imageCount, classCount]), weights),
        );
        const maps = tf.matMul(
          channelWeights.transpose([1, 0, 2]),
          activations.reshape([imageCount, -1, channelCount]),
          false,
          true,
        );
        return [logits, maps.transpose([1, 0, 2])];
      }),
    );
    return range(runCount).map((runIndex) =>
      buildExplanations(
        outputs.map((values) => getMatrixRow(values, runIndex, values.length / runCount)),
        imageCount,
      ),
    );
  }

  dispose(): void {
    tf.dispose(this.hidden.map(({ matrix }) => matrix));
  }
}
