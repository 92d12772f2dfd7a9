import { chunk } from 'es-toolkit';
import { computeCoverage } from '../../geometry/coverage.ts';
import { getCanvasSize, getHeadBlockIndex } from '../../networks/model-info.ts';
import { fitNetwork, type TrainingRun, type TrainedNetwork } from '../../networks/training/fit.ts';
import { computeMaxAuxiliaryLoss, createGazeObjective, type GazeLossOptions } from '../../saliency/gaze-loss.ts';
import { getGazeTargetSize } from '../../saliency/gaze-target-size.ts';
import { concatFloat32, getMatrixRow } from '../../utils/arrays.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import type { GazeWeightSweep } from '../analysis/sweep.ts';
import { IMAGES_PER_STEP, type ImageGroupFile } from '../images/groups.ts';
import { validateWithGaze } from './gaze-validation.ts';
import { loadExample } from './load-example.ts';
import { createLayoutGetter, prepareTrainingRun, type RunSettings, type TrainingInputs } from './train-network.ts';

interface GazeTrainingParameters extends RunSettings, Omit<GazeLossOptions, 'weight'> {
  /** Null means the weight that the sweep selected. */
  weight: number | null;
}

interface GazeTrainingInputs extends TrainingInputs {
  /** Every group of the first augmentation, then every group of the next. */
  groups: ImageGroupFile[];
  /** The head's input features before training, in the same order. Empty if there is no feature-distillation loss. */
  firstFeatures: Float32Array[];
  /** [group, augmentation]. */
  targets: Float32Array[][];
  sweep: GazeWeightSweep[];
}

/** Trains one run on the categories and the gaze targets. A row is one augmentation of one image; validation uses the original images. */
export default async function trainWithGaze(
  { score, anchor: distillationWeight, weight: requestedWeight, ...settings }: GazeTrainingParameters,
  { groups, firstFeatures: initialFeatures, targets, sweep, sizes, weights }: GazeTrainingInputs,
  onProgress: ProgressCallback,
  checkpointPath: string,
): Promise<TrainedNetwork[]> {
  const { labels, entry: startBlockIndex } = settings;
  const weight = requestedWeight ?? sweep[0].chosen;
  const { from: firstTrainedBlockIndex, ...baseRun } = await prepareTrainingRun(
    settings,
    weights,
    onProgress,
    checkpointPath,
  );
  const { modelInfo } = baseRun.base;
  const targetSize = getGazeTargetSize(getCanvasSize(modelInfo));
  const getLayout = createLayoutGetter(modelInfo, sizes);
  const augmentations = chunk(groups, targets.length);
  const locateRow = (row: number): [augmentationIndex: number, imageIndex: number] => [
    Math.floor(row / labels.length),
    row % labels.length,
  ];
  const loadRow = (row: number): Promise<Uint8Array> => {
    const [augmentationIndex, image] = locateRow(row);
    return loadExample(augmentations[augmentationIndex], image, 'STD', modelInfo, startBlockIndex);
  };
  const getTarget = (row: number): Float32Array => {
    const [augmentationIndex, image] = locateRow(row);
    return getMatrixRow(
      targets[Math.floor(image / IMAGES_PER_STEP)][augmentationIndex],
      image % IMAGES_PER_STEP,
      targetSize.width * targetSize.height,
    );
  };
  const features = concatFloat32(initialFeatures);
  const featureCount = modelInfo.shapes[getHeadBlockIndex(modelInfo)][0];
  const extras = [
    getTarget,
    ...(getLayout ? [(row: number): Float32Array => computeCoverage(getLayout(row), targetSize)] : []),
    ...(distillationWeight > 0 ? [(row: number): Float32Array => getMatrixRow(features, row, featureCount)] : []),
  ];
  const examples = {
    labels: augmentations.flatMap(() => labels),
    from: startBlockIndex,
    load: loadRow,
    extras,
    getLayout,
  };
  const run: TrainingRun = {
    ...baseRun,
    examples,
    sampleRow: (row, random) => row + labels.length * random.below(augmentations.length),
    divergence: {
      maxAuxiliaryLoss: computeMaxAuxiliaryLoss({ weight, anchor: distillationWeight }),
      learningRates: { learningRate: settings.learningRate, gazeLearningRate: settings.bodyLearningRate },
    },
    validate: (network) =>
      validateWithGaze(network, { ...examples, getTarget }, baseRun.validationRows, { weight, score }),
  };
  // Pretrained batch-norm statistics are better than those of a few small batches, and give the same maps in training and testing.
  return [
    await fitNetwork(run, {
      ...settings,
      from: firstTrainedBlockIndex,
      objective: createGazeObjective({ weight, anchor: distillationWeight, score }),
      keepsStatistics: 'path' in weights,
    }),
  ];
}
