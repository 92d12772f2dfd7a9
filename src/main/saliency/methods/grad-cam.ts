// Selvaraju and others (2017), arXiv:1610.02391.
import type { Tensor } from '../../engine/tensorflow.ts';
import { sumWeightedChannels } from './weighted-channels.ts';

export default function computeGradCam(activations: Tensor, gradients: Tensor): Tensor {
  return sumWeightedChannels(activations, gradients.mean([1, 2]));
}
