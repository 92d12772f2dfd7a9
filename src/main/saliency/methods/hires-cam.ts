// Draelos and Carin (2020), arXiv:2011.08891.
import type { Tensor } from '../../engine/tensorflow.ts';

export default function computeHiResCam(activations: Tensor, gradients: Tensor): Tensor {
  return gradients.mul(activations).sum(-1);
}
