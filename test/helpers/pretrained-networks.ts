// The tests of each published set of weights.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Network } from '../../src/main/networks/network.ts';
import { loadModel } from '../../src/main/networks/weights/load.ts';
import { explainBatch } from '../../src/main/saliency/explain.ts';
import { argmax } from '../../src/main/statistics/descriptive.ts';
import { decodeSquarePixels } from './decode.ts';
import { REAL_CASES } from '../reference/oracles/inputs.ts';
import pytorch from '../reference/oracles/networks.json';
import { getDataPath } from './data.ts';
import { ensureWeights } from './models.ts';
import { expectAgreementWithPyTorch } from './networks.ts';

/** The expected classes are model-labelled, from the images. */
const PHOTOGRAPHS = {
  'animal/1097.jpg': /corgi/,
  'animal/1375.jpg': /elephant|tusker/,
  'animal/1473.jpg': /egret/,
  // The banana is beside a cup of coffee.
  'food/1667.jpg': /banana|espresso/,
};

export const QUICK_REAL_CASES = REAL_CASES.filter(({ network }) => ['resnet18', 'mobilenetv3-small'].includes(network));

export function describePretrainedNetworks(cases: typeof REAL_CASES) {
  describe.each(cases)('$name', ({ name, network, weights }) => {
    test('matches PyTorch’s logits, maps, gradients, losses and statistics', async () =>
      expectAgreementWithPyTorch(await loadModel(await ensureWeights(weights), network), pytorch.cases[name]));

    test('classifies clear photographs correctly, and with lower confidence when red and blue are swapped', async () => {
      const model = await loadModel(await ensureWeights(weights));
      const classifier = Network.create(model);
      const request = { method: 'grad-cam', score: 'logit', layers: [null], targets: null };
      let logRatioSum = 0;
      for (const [photograph, expectedClass] of Object.entries(PHOTOGRAPHS)) {
        const pixels = await decodeSquarePixels(readFileSync(getDataPath('osie-240', 'images', photograph)), 224);
        const swapped = pixels.map((_, index) => pixels[index + 2 - 2 * (index % 3)]);
        const { probabilities } = await explainBatch(
          classifier,
          classifier.createBlockInput([pixels, swapped]),
          request,
        );
        const bestIndex = argmax(probabilities.subarray(0, 1000));
        expect(model.classNames[bestIndex], photograph).toMatch(expectedClass);
        logRatioSum += Math.log(probabilities[bestIndex] / probabilities[1000 + bestIndex]);
      }
      expect(logRatioSum).toBeGreaterThan(0);
      classifier.dispose();
    });
  });
}
