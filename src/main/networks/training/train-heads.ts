// Trains new heads on frozen features. All the runs of a group advance together, in one batched matrix multiplication.
import { uniq } from 'es-toolkit';
import { kernels } from '../../engine/device.ts';
import { tf, computeTensorValues, type Tensor, type Tensor3D } from '../../engine/tensorflow.ts';
import { argmax, logSumExp, mean } from '../../statistics/descriptive.ts';
import { concatFloat32, getMatrixRow } from '../../utils/arrays.ts';
import type { Random } from '../../utils/random.ts';
import { padToMultiple } from '../padding.ts';
import { splitIntoFullBatches } from './batches.ts';
import { assertNotDiverged, assertRecoverable, type DivergenceCriteria } from './divergence.ts';
import { createFeatureSpace, createSmallestSpace, type HeadSpace } from './head-space.ts';
import type { TrainingCurves, OptimiserSettings, TrainingSchedule } from './settings.ts';

export type HeadTrainingSettings = TrainingSchedule &
  Pick<OptimiserSettings, 'learningRate' | 'momentum' | 'weightDecay'>;

export interface HeadExamples {
  /** [rows, features], flattened. */
  features: Float32Array;
  labels: readonly number[];
  classes: number;
  /** Returns the features of `rows` after one epoch's dropout. Losses are measured without dropout. */
  withDropout?: (rows: number[], epoch: number) => Tensor;
}

/** A head is [classes, features + 1], and its last column is the bias. */
export interface HeadRunPlan {
  initialHead: Float32Array;
  /** All the runs of a group must have the same number of training rows. */
  trainingRows: number[];
  validationRows: number[];
  order: Random;
}

export interface TrainedHead extends TrainingCurves {
  head: Float32Array;
}

/** Rows are padded to a multiple of this, because the number in use varies from epoch to epoch. */
const DROPOUT_ROW_MULTIPLE = 256;

/** SGD with momentum and weight decay as PyTorch defines them, on the cross-entropy, with early stopping. */
export async function trainHeads(
  { features, labels, classes: classCount, withDropout }: HeadExamples,
  plans: HeadRunPlan[],
  settings: HeadTrainingSettings,
  onEpochEnd: (epoch: number, runs: TrainingCurves[]) => void,
): Promise<TrainedHead[]> {
  const appendOnesColumn = (values: Tensor): Tensor => tf.concat([values, tf.ones([values.shape[0], 1])], 1);
  const { targets, ...space } = tf.tidy(() => {
    const inputs = appendOnesColumn(tf.tensor2d(features, [labels.length, features.length / labels.length]));
    const initialHeads = tf.tensor3d(concatFloat32(plans.map((plan) => plan.initialHead)), [
      plans.length,
      classCount,
      inputs.size / labels.length,
    ]);
    return {
      ...(withDropout ? createFeatureSpace : createSmallestSpace)(inputs, initialHeads),
      targets: tf.oneHot([...labels], classCount).toFloat(),
    };
  });
  const width = space.initialHeads.shape[2];
  let heads = space.initialHeads.clone();
  let velocity = tf.zerosLike(heads);
  const runs = plans.map((plan): TrainedHead => ({
    head: plan.initialHead,
    trainingLoss: [],
    validationLoss: [],
    validationAccuracy: [],
    bestEpoch: 0,
  }));

  const update = kernels.fuse(([heads, velocity, rows, indices, forwardRows, ...updateRows]) => {
    const gatherBatch = (allRows: Tensor): Tensor => tf.gather(allRows, indices).reshape([plans.length, -1, width]);
    const batch = gatherBatch(forwardRows);
    const oneHotLabels = tf.gather(targets, rows).reshape([plans.length, -1, classCount]);
    // The cross-entropy's gradient with respect to the logits is the probabilities minus the one-hot labels.
    const gradLogits = tf
      .softmax(tf.matMul(batch, heads, false, true))
      .sub(oneHotLabels)
      .div(rows.size / plans.length);
    const nextVelocity = tf.addN([
      tf.matMul(gradLogits, updateRows.length > 0 ? gatherBatch(updateRows[0]) : batch, true, false),
      heads.mul(settings.weightDecay),
      velocity.mul(settings.momentum),
    ]);
    return [heads.sub(nextVelocity.mul(settings.learningRate)), nextVelocity];
  });

  const runStep = (
    batches: number[][],
    { forwardRows, updateRows }: HeadSpace,
    getIndex: (row: number) => number,
  ): void => {
    const previous = [heads, velocity];
    const rows = batches.flat();
    const spaces = updateRows === forwardRows ? [forwardRows] : [forwardRows, updateRows];
    [heads, velocity] = tf.tidy(() => {
      const indices = [rows, rows.map(getIndex)].map((values) => tf.tensor1d(Int32Array.from(values), 'int32'));
      return update.run([heads, velocity, ...indices, ...spaces]) as Tensor3D[];
    });
    tf.dispose(previous);
  };

  const computeLogits = (): Promise<Float32Array> =>
    computeTensorValues(() => tf.matMul(space.forwardRows, heads.reshape([-1, width]), false, true));

  /** Returns the mean loss and the accuracy of one run on `rows`. */
  const evaluateRun = (logits: Float32Array, runIndex: number, rows: number[]): { loss: number; accuracy: number } => {
    const getLogits = (row: number): Float32Array => getMatrixRow(logits, row * plans.length + runIndex, classCount);
    return {
      // Not `mean`, which skips NaN.
      loss:
        rows.reduce((total, row) => total + (logSumExp(getLogits(row)) - getLogits(row)[labels[row]]), 0) / rows.length,
      accuracy: mean(rows.map((row) => Number(argmax(getLogits(row)) === labels[row]))),
    };
  };

  const recordEpoch = (runIndex: number, epoch: number, logits: Float32Array): void => {
    const curves = runs[runIndex];
    const { loss, accuracy } = evaluateRun(logits, runIndex, plans[runIndex].validationRows);
    if (epoch === 1 || loss < curves.validationLoss[curves.bestEpoch - 1]) curves.bestEpoch = epoch;
    curves.trainingLoss.push(evaluateRun(logits, runIndex, plans[runIndex].trainingRows).loss);
    curves.validationLoss.push(loss);
    curves.validationAccuracy.push(accuracy);
  };

  try {
    const initialLogits = await computeLogits();
    const criteria = plans.map(({ trainingRows }, runIndex): DivergenceCriteria => ({
      classCount,
      initialLoss: evaluateRun(initialLogits, runIndex, trainingRows).loss,
      trainsBackbone: false,
      learningRates: { learningRate: settings.learningRate },
    }));
    let activeRunIndices = runs.map((_, runIndex) => runIndex);
    for (let epoch = 1; epoch <= settings.epochs && activeRunIndices.length > 0; epoch++) {
      const batchesByRun = plans.map(({ trainingRows, order }) =>
        splitIntoFullBatches(order.shuffle(trainingRows), settings.batchSize),
      );
      const usedRows = withDropout && uniq(batchesByRun.flat(2));
      const indexByRow = new Map(usedRows?.map((row, index) => [row, index]));
      const droppedOutFeatures =
        usedRows && tf.tidy(() => appendOnesColumn(withDropout(padToMultiple(usedRows, DROPOUT_ROW_MULTIPLE), epoch)));
      const epochSpace = droppedOutFeatures ? createFeatureSpace(droppedOutFeatures, heads) : space;
      for (const index of batchesByRun[0].keys())
        runStep(
          batchesByRun.map((batches) => batches[index]),
          epochSpace,
          (row) => indexByRow.get(row) ?? row,
        );
      droppedOutFeatures?.dispose();
      const logits = await computeLogits();
      const values = await heads.data<'float32'>();
      for (const runIndex of activeRunIndices) {
        recordEpoch(runIndex, epoch, logits);
        assertRecoverable(runs[runIndex], criteria[runIndex]);
        if (runs[runIndex].bestEpoch === epoch)
          runs[runIndex].head = getMatrixRow(values, runIndex, classCount * width).slice();
      }
      onEpochEnd(epoch, runs);
      activeRunIndices = activeRunIndices.filter((runIndex) => epoch - runs[runIndex].bestEpoch < settings.patience);
    }
    runs.forEach((curves, runIndex) => assertNotDiverged(curves, criteria[runIndex]));
    const { basis } = space;
    if (basis)
      for (const run of runs)
        run.head = await computeTensorValues(() => tf.matMul(tf.tensor2d(run.head, [classCount, width]), basis));
    return runs;
  } finally {
    update.dispose();
    tf.dispose({ ...space, targets, heads, velocity });
  }
}
