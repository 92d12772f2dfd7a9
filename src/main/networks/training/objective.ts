// The loss that training minimises.
import { computeLogProbability } from '../../engine/ops/scores.ts';
import type { Tensor } from '../../engine/tensorflow.ts';
import type { BlockInput, Network } from '../network.ts';
import type { TensorSource } from '../parameter-tensors.ts';

export interface TrainingBatch {
  network: Network;
  /** The trainable parameters. */
  tensors: TensorSource;
  start: BlockInput;
  labels: Tensor;
  masks: Tensor[];
  /** The step's additional inputs, such as target maps. */
  extras: Tensor[];
  /** For a padded batch, [images, height, width, 1]: the fraction of each position of the saliency layer in its image. */
  coverage?: Tensor;
}

/** Only the returned function is recorded for differentiation. */
export type Objective = (batch: TrainingBatch) => () => Tensor;

export const computeCrossEntropy = (logits: Tensor, labels: Tensor): Tensor =>
  computeLogProbability(logits, labels).sum().div(-labels.size);

export const computeClassificationLoss: Objective =
  ({ network, start, labels, masks }) =>
  () =>
    computeCrossEntropy(network.run(start, { masks }), labels);
