// Smilkov and others (2017), arXiv:1706.03825.
import { tf, type Tensor } from '../../engine/tensorflow.ts';
import type { PerturbationEvaluator } from '../perturbation-evaluator.ts';

const SAMPLE_COUNT = 32;
/** The noise's standard deviation, as a fraction of the activations' range. */
const NOISE_LEVEL = 0.15;

export default async function computeSmoothGrad(evaluator: PerturbationEvaluator): Promise<Tensor> {
  const { activations, random } = evaluator;
  const total = await evaluator.sumGradients(SAMPLE_COUNT, () => {
    const noise = tf.tensor(
      Float32Array.from({ length: activations.size }, () => random.normal()),
      activations.shape,
    );
    return noise.mul(activations.max().sub(activations.min()).mul(NOISE_LEVEL)).add(activations);
  });
  return evaluator.reduceToMap(total, (sum) => sum.div(SAMPLE_COUNT).abs());
}
