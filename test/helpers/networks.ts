import { range } from 'es-toolkit';
import { expect } from 'vitest';
import { sampleEvenly, computeSketch } from '../../bench/gpu/fingerprints.ts';
import { computeTensorValues } from '../../src/main/engine/tensorflow.ts';
import { NETWORKS } from '../../src/main/networks/architectures/index.ts';
import { Network } from '../../src/main/networks/network.ts';
import { Trainer } from '../../src/main/networks/training/trainer.ts';
import { explainBatch } from '../../src/main/saliency/explain.ts';
import { computePearsonR } from '../../src/main/statistics/correlation.ts';
import { projectGaze } from '../../src/main/steps/gaze/project-gaze.ts';
import score from '../../src/main/steps/saliency/score.ts';
import { getMatrixRow } from '../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { hasDropout, STEP_LABELS, STEP_SETTINGS, createTestPixels } from '../reference/oracles/inputs.ts';
import { computeOracleGazeMaps } from './gaze.ts';
import { computeRelativeError } from './numbers.ts';

export const STAGES = ['stage1', 'stage2', 'stage3', 'stage4', 'stage5'];

export function createTestImages({ network }) {
  const inputSize = NETWORKS[network].inputSize;
  const pixels = createTestPixels(inputSize);
  return range(2).map((imageIndex) => getMatrixRow(pixels, imageIndex, 3 * inputSize * inputSize));
}

/** Compares Grad-CAM of the probability and of the logit, and its similarity to gaze, with PyTorch's. */
export async function expectSameSimilarity(model, expected) {
  const { labels } = expected;
  const network = Network.create(model);
  const blockInput = network.createBlockInput(createTestImages(model.modelInfo));
  expect(
    computeRelativeError(await computeTensorValues(() => network.computeLogits(blockInput)), expected.logits),
  ).toBeLessThan(1e-4);
  const { width: mapSize } = model.modelInfo.layers.get(model.modelInfo.saliencyLayer);
  const gaze = projectGaze(
    { sigma: 20, side: mapSize },
    labels.map(() => computeOracleGazeMaps()[0]),
  );
  for (const kind of ['probability', 'logit'] as const) {
    const { probabilities, maps } = await explainBatch(network, blockInput, {
      method: 'grad-cam',
      score: kind,
      layers: [null],
      targets: labels,
    });
    for (const imageIndex of range(labels.length)) {
      const map = getMatrixRow(maps[0], imageIndex, mapSize * mapSize);
      expect(computePearsonR(map, expected[kind].maps[imageIndex])).toBeGreaterThan(0.99999);
      expect(computeRelativeError(map, expected[kind].maps[imageIndex])).toBeLessThan(2e-3);
      expect(score({ side: mapSize }, { runs: [{ probabilities, maps: maps[0] }], gaze })[0].r[imageIndex]).toBeCloseTo(
        expected[kind].r[imageIndex],
        3,
      );
    }
  }
  blockInput.values.dispose();
  network.dispose();
}

/** Returns the RMS error. Maps range from 0 to 1, so their differences need no scaling. */
export function computeMapError(map, expected) {
  const actual = sampleEvenly(map, expected.length);
  return Math.sqrt(
    expected.reduce((total, value, pixelIndex) => total + (value - actual[pixelIndex]) ** 2, 0) / expected.length,
  );
}

const computeSketchError = (values, expected) =>
  Math.max(...computeSketch(values).map((value, index) => Math.abs(value - expected[index]))) / expected[0];

/** Compares logits, maps, losses, gradients and batch-norm statistics with PyTorch's in double precision. */
export async function expectAgreementWithPyTorch(model, expected) {
  const images = createTestImages(model.modelInfo);
  const network = Network.create(model);
  const logits = await computeTensorValues(() => network.computeLogits(network.createBlockInput(images)));
  const errors = {
    logits: computeRelativeError(sampleEvenly(logits, 100), expected.logits),
    maps: 0,
    losses: 0,
    gradients: 0,
    statistics: 0,
  };
  const recordError = (kind, error) => (errors[kind] = Math.max(errors[kind], error));

  const firstInput = network.createBlockInput(images.slice(0, 1));
  const methods = { ...expected.maps, ...(expected.cam && { cam: [expected.cam] }) };
  for (const [method, references] of Object.entries(methods)) {
    const { maps } = await explainBatch(network, firstInput, {
      method,
      score: 'logit',
      layers: method === 'cam' ? [null] : STAGES,
      targets: null,
    });
    // A stage has no reference where Grad-CAM++ divides by nearly zero.
    references.forEach((reference, stage) => reference && recordError('maps', computeMapError(maps[stage], reference)));
  }
  firstInput.values.dispose();
  network.dispose();

  for (const [optimiser, settings] of Object.entries(STEP_SETTINGS)) {
    const { losses, gradients, statistics } = expected[optimiser];
    const trainer = new Trainer(network, model.parameters, { ...settings, from: 0, frozenDropout: false });
    const actualLosses = [];
    for (const step of range(3)) {
      const noise = hasDropout(model.modelInfo) ? createSeededRandom('oracle noise', step) : undefined;
      actualLosses.push(await trainer.step(() => network.createBlockInput(images), STEP_LABELS, noise));
      if (step > 0 || Object.keys(gradients).length === 0) continue;
      // After one step, SGD's velocity is the gradient.
      const state = await trainer.readState();
      for (const [name, sketch] of Object.entries(gradients))
        recordError('gradients', computeSketchError(state[`${name} velocity`], sketch));
    }
    recordError('losses', computeRelativeError(actualLosses, losses));
    const trained = Object.keys(statistics).length > 0 ? await trainer.readParameters() : {};
    for (const [name, sketch] of Object.entries(statistics))
      recordError('statistics', computeSketchError(trained[name], sketch));
    trainer.dispose();
  }
  expect(errors.logits, 'logits').toBeLessThan(1e-4);
  expect(errors.maps, 'maps').toBeLessThan(1e-2);
  expect(errors.losses, 'losses').toBeLessThan(1e-3);
  // Rounding flips a few ReLUs and maxima, in PyTorch's single precision as well as here.
  expect(errors.gradients, 'gradients').toBeLessThan(Math.max(5e-2, 2 * expected.gradientRounding));
  expect(errors.statistics, 'statistics').toBeLessThan(Math.max(1e-3, 2 * (expected.statisticRounding ?? 0)));
}
