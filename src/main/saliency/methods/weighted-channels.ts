import { tf, type Tensor } from '../../engine/tensorflow.ts';

/** `activations` is [images, height, width, channels] and `weights` is [images, channels]. */
export function sumWeightedChannels(activations: Tensor, weights: Tensor): Tensor {
  const [batchSize, height, width, channelCount] = activations.shape;
  const sums = tf.matMul(
    activations.reshape([batchSize, -1, channelCount]),
    weights.reshape([batchSize, channelCount, 1]),
  );
  return sums.reshape([batchSize, height, width]);
}
