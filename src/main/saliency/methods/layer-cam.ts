// Jiang and others (2021), doi:10.1109/TIP.2021.3089943.
import type { Tensor } from '../../engine/tensorflow.ts';

export default function computeLayerCam(activations: Tensor, gradients: Tensor): Tensor {
  return gradients.relu().mul(activations).sum(-1);
}
