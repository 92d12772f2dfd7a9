import { chunk, range } from 'es-toolkit';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sampleEvenly } from '../../bench/gpu/fingerprints.ts';
import { computeTensorValues, tf } from '../../src/main/engine/tensorflow.ts';
import { centreOnCanvas } from '../../src/main/geometry/canvas.ts';
import { computeCoverage } from '../../src/main/geometry/coverage.ts';
import {
  findLayer,
  getFirstTrainedBlockIndex,
  getHeadBlockIndex,
  replaceCanvasSize,
} from '../../src/main/networks/model-info.ts';
import { Network } from '../../src/main/networks/network.ts';
import { augmentImages } from '../../src/main/networks/training/augment.ts';
import { fitOnCanvas, selectCanvas } from '../../src/main/networks/training/canvas.ts';
import { evaluateNetwork } from '../../src/main/networks/training/fit.ts';
import { Trainer } from '../../src/main/networks/training/trainer.ts';
import { createGazeObjective } from '../../src/main/saliency/gaze-loss.ts';
import { getGazeTargetSize } from '../../src/main/saliency/gaze-target-size.ts';
import { argmax } from '../../src/main/statistics/descriptive.ts';
import computeGazeTargets from '../../src/main/steps/gaze/gaze-targets.ts';
import { validateWithGaze } from '../../src/main/steps/training/gaze-validation.ts';
import { renderOnCanvas } from '../../src/main/steps/training/load-example.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { createSeededModel } from '../helpers/models.ts';
import { sampleRectifiedNormal } from '../helpers/network-checks.ts';
import { computeRelativeError, PROPERTY_TEST_OPTIONS } from '../helpers/numbers.ts';
import { STEP_LABELS } from '../reference/oracles/inputs.ts';
import expected from '../reference/oracles/padded-batches.json' with { type: 'json' };
import { createCanvasImages, PADDED_CANVAS, PADDED_CASES, PADDED_LAYOUTS } from '../reference/oracles/padded-inputs.ts';

const SGD_SETTINGS = {
  optimiser: 'sgd',
  learningRate: 0,
  bodyLearningRate: 0,
  momentum: 0,
  weightDecay: 0,
  frozenDropout: false,
};
const GAZE_OPTIONS = { weight: 2, anchor: 0, score: 'probability' };
const TARGET_SIZE = getGazeTargetSize(PADDED_CANVAS);
const TARGET_COVERAGES = PADDED_LAYOUTS.map((layout) => computeCoverage(layout, TARGET_SIZE));
const TARGETS = chunk(range(2 * TARGET_COVERAGES[0].length), TARGET_COVERAGES[0].length).map((indices) =>
  Float32Array.from(indices, (index) => Math.sin(index / 53) ** 2),
);

function createCanvasNetwork(name: string) {
  const { modelInfo, parameters } = createSeededModel(name);
  return {
    parameters,
    network: Network.create({ modelInfo: replaceCanvasSize(modelInfo, PADDED_CANVAS), parameters }),
  };
}

test.each(PADDED_CASES)('the $name and its gradients match PyTorch’s', async ({ name, isPadded, hasGaze }) => {
  const { network, parameters } = createCanvasNetwork('resnet18');
  const gazeSettings = {
    from: getFirstTrainedBlockIndex(network.modelInfo, 'last-stage'),
    objective: createGazeObjective(GAZE_OPTIONS),
    keepsStatistics: true,
  };
  const trainer = new Trainer(network, parameters, { ...SGD_SETTINGS, from: 0, ...(hasGaze && gazeSettings) });
  const loss = await trainer.step(
    () => network.createBlockInput(createCanvasImages()),
    STEP_LABELS,
    undefined,
    hasGaze ? [TARGETS, ...(isPadded ? [TARGET_COVERAGES] : [])] : [],
    isPadded ? PADDED_LAYOUTS : undefined,
  );
  expect(loss).toBeCloseTo(expected[name].loss, 3);
  // After one step, SGD's velocity is the gradient.
  const state = await trainer.readState();
  for (const [parameter, gradient] of Object.entries(expected[name].gradients))
    expect(computeRelativeError(sampleEvenly(state[`${parameter} velocity`], 61), gradient), parameter).toBeLessThan(
      5e-3,
    );
  trainer.dispose();
  network.dispose();
});

test.each(['demo-net', 'mobilenetv3-small'])(
  'the padding of %s’s last layer and of the targets affects neither training nor validation',
  async (name) => {
    const { network, parameters } = createCanvasNetwork(name);
    const { modelInfo } = network;
    const layer = findLayer(modelInfo, modelInfo.saliencyLayer);
    const channelCount = modelInfo.shapes[layer.from][2];
    const trainer = new Trainer(network, parameters, {
      ...SGD_SETTINGS,
      from: getHeadBlockIndex(modelInfo),
      objective: createGazeObjective(GAZE_OPTIONS),
    });
    /** Adds noise to the activations and the targets where `isPerturbed` accepts their coverage. */
    const computeLosses = async (isPerturbed: (coverage: number) => boolean) => {
      const random = createSeededRandom('perturbation');
      const perturb = (values: Float32Array, coverage: Float32Array, stride: number) =>
        values.map(
          (value, index) => value + (isPerturbed(coverage[Math.floor(index / stride)]) ? 9 * random.uniform() : 0),
        );
      const examples = PADDED_LAYOUTS.map((layout, row) => {
        const activations = sampleRectifiedNormal(layer.width * layer.height * channelCount, row);
        return new Uint8Array(perturb(activations, computeCoverage(layout, layer), channelCount).buffer);
      });
      const targets = TARGETS.map((target, row) => perturb(target, TARGET_COVERAGES[row], 1));
      const validationExamples = {
        labels: STEP_LABELS,
        from: layer.from,
        load: async (row) => examples[row],
        getLayout: (row) => PADDED_LAYOUTS[row],
        getTarget: (row) => targets[row],
      };
      const createInput = () => network.createBlockInput(examples, layer.from);
      return [
        await trainer.step(createInput, STEP_LABELS, undefined, [targets, TARGET_COVERAGES], PADDED_LAYOUTS),
        (await evaluateNetwork(network, validationExamples, [0, 1]))[0],
        (await validateWithGaze(network, validationExamples, [0, 1], GAZE_OPTIONS))[0],
      ];
    };
    const losses = await computeLosses(() => false);
    expect(losses.every(Number.isFinite)).toBe(true);
    const tensorCount = tf.memory().numTensors;
    expect(await computeLosses((coverage) => coverage === 0)).toEqual(losses);
    for (const [index, loss] of (await computeLosses((coverage) => coverage > 0)).entries())
      expect(loss).not.toBeCloseTo(losses[index], 3);
    expect(tf.memory().numTensors).toBe(tensorCount);
    trainer.dispose();
    network.dispose();
  },
);

test('a gaze target peaks at the fixated pixel of the padded input, and is zero in the padding', () => {
  const grid = { width: 681, height: 227, sigma: 20 };
  const map = Float32Array.from(
    range(grid.width * grid.height),
    (index) => 0.1 + Math.exp(-(((index % grid.width) - 640) ** 2 + (Math.floor(index / grid.width) - 40) ** 2) / 800),
  );
  const layout = centreOnCanvas({ width: 224, height: 75 }, { width: 224, height: 224 });
  const parameters = { views: 2, seed: 1, isCentre: false, layouts: [layout] };
  const [original, mirrored] = computeGazeTargets(parameters, { gaze: [{ map, grid }] });
  // The fixation is at (210.7, 87.4) of the input, and a target pixel spans 8 input pixels.
  expect([original, mirrored].map(argmax)).toEqual([10 * 28 + 26, 10 * 28 + 1]);
  // The image spans the rows 74 to 148 of the input, so it covers parts of the target's rows 9 and 18.
  expect(range(28).map((row) => original[28 * row])).toEqual(
    range(28).map((row) => expect.closeTo(row >= 9 && row <= 18 ? 0.1 : 0, 5)),
  );
});

test('a random crop samples 80 to 100% of the image, and leaves its padding unchanged', async () => {
  const canvas = { width: 31, height: 21 };
  const layout = centreOnCanvas({ width: 21, height: 11 }, canvas);
  const isInImage = computeCoverage(layout, canvas);
  const coordinates = range(isInImage.length).flatMap((index) =>
    isInImage[index] ? [(index % canvas.width) - 5, Math.floor(index / canvas.width) - 5] : [-99, -99],
  );
  const images = tf.tensor(coordinates, [1, canvas.height, canvas.width, 2]).tile([100, 1, 1, 1]);
  const layouts = Array(100).fill(layout);
  const cropped = await computeTensorValues(() => augmentImages(images, ['crop'], createSeededRandom(1), layouts));
  const fractions = chunk([...cropped], coordinates.length).map((values) => {
    const inside = values.filter((_, index) => isInImage[index >> 1]);
    expect(new Set(values.filter((_, index) => !isInImage[index >> 1]))).toEqual(new Set([-99]));
    expect(Math.min(...inside)).toBeGreaterThan(-1e-3);
    expect((inside.at(-2) - inside[0]) / 20).toBeCloseTo((inside.at(-1) - inside[1]) / 10, 3);
    return (inside.at(-2) - inside[0]) / 20;
  });
  expect([Math.min(...fractions), Math.max(...fractions)].map((fraction) => fraction.toFixed(1))).toEqual([
    '0.8',
    '1.0',
  ]);
});

test('a canvas holds at least 90% of the images unscaled, and every image undistorted', () => {
  const length = fc.integer({ min: 64, max: 640 });
  const checkCanvas = (sizes: { width: number; height: number }[]) => {
    const canvas = selectCanvas(sizes);
    const images = sizes.map((size) => fitOnCanvas(size, canvas).image);
    const unscaled = images.filter(
      ({ width, height }, index) => width === sizes[index].width && height === sizes[index].height,
    );
    expect(unscaled.length / sizes.length).toBeGreaterThanOrEqual(0.9);
    for (const [index, { width, height }] of sizes.entries())
      expect(Math.abs(images[index].width * height - images[index].height * width)).toBeLessThanOrEqual(
        Math.max(width, height) / 2,
      );
  };
  const sizeLists = fc.array(fc.record({ width: length, height: length }), {
    minLength: 1,
    maxLength: 90,
    size: 'max',
  });
  fc.assert(fc.property(sizeLists, checkCanvas), PROPERTY_TEST_OPTIONS);
});

test('one panorama does not enlarge the canvas, and is scaled down onto it', async () => {
  const panorama = { width: 640, height: 64 };
  const canvas = selectCanvas([...Array(19).fill({ width: 80, height: 64 }), panorama]);
  expect(canvas).toEqual({ width: 80, height: 64 });
  const modelInfo = replaceCanvasSize(createSeededModel('demo-net').modelInfo, canvas);
  const pixels = await renderOnCanvas({ ...panorama, pixels: new Uint8Array(3 * 640 * 64).fill(7) }, modelInfo);
  expect(chunk([...pixels], 3 * 80).map((row) => [...new Set(row)])).toEqual(
    range(64).map((y) => [y >= 28 && y < 36 ? 7 : 180]),
  );
});
