// Prints the learning curves of a short gaze-supervised run on padded batches, on the device that LIKENESS_ENGINE names.
import { range } from 'es-toolkit';
import { createSeededParameters } from '../../bench/networks/seeded.ts';
import { kernels } from '../../src/main/engine/device.ts';
import { computeCoverage } from '../../src/main/geometry/coverage.ts';
import { inferModelInfo, replaceCanvasSize } from '../../src/main/networks/model-info.ts';
import { Network } from '../../src/main/networks/network.ts';
import { evaluateNetwork, fitNetwork } from '../../src/main/networks/training/fit.ts';
import { createGazeObjective } from '../../src/main/saliency/gaze-loss.ts';
import { getGazeTargetSize } from '../../src/main/saliency/gaze-target-size.ts';
import { validateWithGaze } from '../../src/main/steps/training/gaze-validation.ts';
import { createCanvasImages, PADDED_CANVAS, PADDED_LAYOUTS } from '../reference/oracles/padded-inputs.ts';

const modelInfo = replaceCanvasSize(inferModelInfo('demo-net', 3), PADDED_CANVAS);
const base = Network.create({ modelInfo, parameters: createSeededParameters });
const images = createCanvasImages();
const getLayout = (row: number) => PADDED_LAYOUTS[row % 2];
const getCoverage = (row: number) => computeCoverage(getLayout(row), getGazeTargetSize(PADDED_CANVAS));
const getTarget = (row: number) => getCoverage(row).map((_, index) => Math.sin(index / (53 + row)) ** 2);
const examples = {
  labels: range(6).map((row) => row % 3),
  from: 0,
  load: async (row: number) => images[row % 2],
  extras: [getTarget, getCoverage],
  getLayout,
  getTarget,
};
const gazeOptions = { weight: 1, anchor: 0, score: 'probability' };
const [evaluationLoss] = await evaluateNetwork(base, examples, [0, 1, 2]);
const { trainingLoss, validationLoss, validationSimilarity } = await fitNetwork(
  {
    base,
    initial: createSeededParameters,
    examples,
    trainingRows: range(6),
    validationRows: [0, 1, 2],
    seed: [1],
    validate: (network) => validateWithGaze(network, examples, [0, 1, 2], gazeOptions),
  },
  {
    optimiser: 'sgd',
    learningRate: 1e-3,
    bodyLearningRate: 1e-3,
    momentum: 0,
    weightDecay: 0,
    from: 0,
    frozenDropout: false,
    objective: createGazeObjective(gazeOptions),
    augment: ['crop', 'flip'],
    balance: false,
    bestBy: 'loss',
    epochs: 2,
    patience: 2,
    batchSize: 2,
  },
);
const values = [evaluationLoss, ...trainingLoss, ...validationLoss, ...validationSimilarity];
console.log(JSON.stringify({ device: kernels.device, values }));
process.exit();
