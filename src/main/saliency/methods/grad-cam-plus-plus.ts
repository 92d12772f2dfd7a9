// Chattopadhay and others (2018), arXiv:1710.11063, equation 19.
import type { Tensor } from '../../engine/tensorflow.ts';
import { sumWeightedChannels } from './weighted-channels.ts';

/** As in pytorch-grad-cam. Where gradients are small it is not negligible, so another value gives other maps. */
const EPSILON = 1e-6;

export default function computeGradCamPlusPlus(activations: Tensor, gradients: Tensor): Tensor {
  const positive = gradients.relu();
  const squares = positive.square();
  const alphas = squares.div(activations.sum([1, 2], true).mul(positive).add(2).mul(squares).add(EPSILON));
  return sumWeightedChannels(activations, alphas.mul(positive).sum([1, 2]));
}
