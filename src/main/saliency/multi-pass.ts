import { range } from 'es-toolkit';
import { tf, computeTensorValues, type Tensor } from '../engine/tensorflow.ts';
import type { BlockInput, Network } from '../networks/network.ts';
import type { NamedLayer } from '../networks/model-info.ts';
import { argmax } from '../statistics/descriptive.ts';
import { createSeededRandom } from '../utils/random.ts';
import { PerturbationEvaluator } from './perturbation-evaluator.ts';

interface MultiPassOptions {
  score: (logits: Tensor, targets: readonly number[]) => Tensor;
  target?: number;
  method: (evaluator: PerturbationEvaluator) => Promise<Tensor>;
  onProgress: (fraction: number) => void;
}

/** Explains one image. Returns the logits, and then each layer's map. */
export async function runMultiPassMethod(
  network: Network,
  blockInput: BlockInput,
  layers: NamedLayer[],
  { score, target, method, onProgress }: MultiPassOptions,
): Promise<Float32Array[]> {
  const logits = await computeTensorValues(() => network.computeLogits(blockInput));
  // The target class comes from the unperturbed image, and is the same for all perturbations.
  const targetClass = target ?? argmax(logits);
  const outputs = [logits];
  for (const [index, layer] of layers.entries()) {
    const [image, baselineImage] = tf
      .tidy(() => {
        const zeroInput = { values: tf.zeros([1, ...network.modelInfo.shapes[0]]), from: 0 };
        return [blockInput, zeroInput].map((start) => network.advance(start, layer.from).values);
      })
      .map((values) => ({ values, from: layer.from }));
    const evaluator = new PerturbationEvaluator({
      network,
      layer,
      image,
      baselineImage,
      score: (perturbedLogits) =>
        score(
          perturbedLogits,
          range(perturbedLogits.shape[0]).map(() => targetClass),
        ),
      random: createSeededRandom('saliency noise'),
      onProgress: (fraction) => onProgress((index + fraction) / layers.length),
    });
    try {
      const map = await method(evaluator);
      outputs.push(await computeTensorValues(() => map));
    } finally {
      evaluator.dispose();
      tf.dispose([image.values, baselineImage.values]);
    }
  }
  return outputs;
}
