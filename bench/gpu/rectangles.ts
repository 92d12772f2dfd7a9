// Runs networks on wide and tall images. test/reference/oracles/rectangles.py computes the same values in PyTorch.
import { computeTargetLogit } from '../../src/main/engine/ops/scores.ts';
import { computeGradients } from '../../src/main/engine/tape.ts';
import { computeTensorValues, tf } from '../../src/main/engine/tensorflow.ts';
import { getHeadBlockIndex } from '../../src/main/networks/model-info.ts';
import { Network } from '../../src/main/networks/network.ts';
import { computePooledFeatures } from '../../src/main/networks/pooled-features.ts';
import { explainImages } from '../../src/main/saliency/explain-images.ts';
import type { DeviceResults } from './compare.ts';
import { computeSketch, sampleEvenly } from './fingerprints.ts';
import { createRectangleCase, RECTANGLE_TARGET, type RectangleNetwork } from './rectangle-cases.ts';

const SAMPLE_COUNT = 64;

export async function computeRectangleResults(name: RectangleNetwork): Promise<DeviceResults['values']> {
  const { model, images } = createRectangleCase(name);
  const baseNetwork = Network.create(model);
  const passes = await baseNetwork.mapImageBatches(images, async ({ network, examples, layouts }) => {
    const results: { logits: Float32Array; gradient: Float32Array }[] = [];
    for (const [row, example] of examples.entries()) {
      const { left, top, width, height } = layouts[row].image;
      const input = network.createBlockInput([example]);
      const logits = await computeTensorValues(() => network.computeLogits(input));
      // Max pooling has ties in the uniform padding, where rounding decides which pixel gets the gradient.
      const gradient = await computeTensorValues(() =>
        computeGradients(() => ({
          value: computeTargetLogit(network.run(input), tf.tensor1d([RECTANGLE_TARGET], 'int32')),
          of: [input.values],
        })).gradients[0].slice([0, top, left, 0], [1, height, width, 3]),
      );
      input.values.dispose();
      results.push({ logits, gradient });
    }
    return results;
  });
  const features = await baseNetwork.computeImageActivations(images, getHeadBlockIndex(model.modelInfo));
  const pooledFeatures = await computePooledFeatures(baseNetwork, images);
  const explained = await explainImages(baseNetwork, images, {
    method: 'grad-cam',
    score: 'logit',
    layers: ['stage3', 'stage5'],
    targets: images.map(() => RECTANGLE_TARGET),
  });
  baseNetwork.dispose();
  return Object.fromEntries(
    images.flatMap(({ width, height }, index) => {
      const { maps } = explained[index];
      const imageValues = {
        logits: [...passes[index].logits],
        features: sampleEvenly(features[index], SAMPLE_COUNT),
        'exported features': pooledFeatures[index].flatMap((values) => sampleEvenly(values, 10)),
        'input gradient': computeSketch(passes[index].gradient),
        'map sizes': maps.flatMap((map) => [map.height, map.width]),
        'grad-cam': maps.flatMap(({ values }) => sampleEvenly(values, SAMPLE_COUNT)),
      };
      return Object.entries(imageValues).map(([kind, values]) => [`${name}, ${width} x ${height}: ${kind}`, values]);
    }),
  );
}
