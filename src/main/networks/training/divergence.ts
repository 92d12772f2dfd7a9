// Distinguishes a run whose loss diverged from one that overfits, starts from a high loss, or recovers from a spike.
import { UserError } from '../../utils/errors.ts';
import type { TrainingCurves } from './settings.ts';

export interface DivergenceCriteria {
  classCount: number;
  /** The loss on the training images, before the first update. */
  initialLoss: number;
  /** An upper bound on the terms of the training loss other than the cross-entropy. */
  maxAuxiliaryLoss?: number;
  /** Whether layers below the head are trained. */
  trainsBackbone: boolean;
  /** The values of the options that the error tells the user to lower, by their names. */
  learningRates: Record<string, number>;
}

/**
 * Limits, as multiples of the reference loss. A head's loss is convex and has no cause to rise. A backbone's first
 * updates overshoot several times, and its validation loss is far higher while batch norms' running statistics lag.
 */
const HEAD_LIMITS = { training: 5, validation: 5 };
const BACKBONE_LIMITS = { training: 20, validation: 1e5 };
/** A run that exceeds this multiple is stopped at once. */
const UNRECOVERABLE_LIMIT = 1000;
/** A run has recovered once its losses are below this fraction of the loss that it started from. */
const RECOVERY_FRACTION = 0.9;

const formatLoss = (loss: number): string => Number(loss.toPrecision(3)).toString();

function createDivergenceError(epoch: number, loss: number, criteria: DivergenceCriteria): UserError {
  const { initialLoss, learningRates } = criteria;
  if (!Number.isFinite(initialLoss))
    return new UserError('The loss is not finite before any training. Check the weights and their normalisation.');
  const change = Number.isFinite(loss)
    ? `rose from ${formatLoss(initialLoss)} to ${formatLoss(loss)}`
    : 'is no longer finite';
  const rates = Object.entries(learningRates).map(([option, rate]) => `"${option}" is ${formatLoss(rate)}`);
  return new UserError(
    `Training diverged in epoch ${epoch}: the loss ${change}. Lower the learning rate tenfold or more: ${rates.join(', and ')}.`,
  );
}

/** The reference is the initial cross-entropy, or that of guessing if the initial one is lower. */
function computeLimit(multiple: number, { classCount, initialLoss, maxAuxiliaryLoss = 0 }: DivergenceCriteria): number {
  return multiple * Math.max(Math.log(classCount), initialLoss - maxAuxiliaryLoss) + maxAuxiliaryLoss;
}

export function assertFiniteLoss(epoch: number, loss: number, criteria: DivergenceCriteria): void {
  if (!Number.isFinite(loss)) throw createDivergenceError(epoch, loss, criteria);
}

/** Call it after each epoch. It throws if the last losses in `curves` make further training pointless. */
export function assertRecoverable(
  { trainingLoss, validationLoss }: TrainingCurves,
  criteria: DivergenceCriteria,
): void {
  const epoch = trainingLoss.length;
  if (!(trainingLoss[epoch - 1] <= computeLimit(UNRECOVERABLE_LIMIT, criteria)))
    throw createDivergenceError(epoch, trainingLoss[epoch - 1], criteria);
  assertFiniteLoss(epoch, validationLoss[epoch - 1], criteria);
}

/**
 * Call it on a finished run. It throws if the training loss exceeded its limit and the run did not recover, or if the
 * validation loss never came below its limit. Overfitting does neither: it raises the validation loss alone, and
 * gradually.
 */
export function assertNotDiverged(
  { trainingLoss, validationLoss }: TrainingCurves,
  criteria: DivergenceCriteria,
): void {
  const limits = criteria.trainsBackbone ? BACKBONE_LIMITS : HEAD_LIMITS;
  const recoveredLoss = RECOVERY_FRACTION * Math.max(Math.log(criteria.classCount), criteria.initialLoss);
  const lastSpikeIndex = trainingLoss.findLastIndex((loss) => loss > computeLimit(limits.training, criteria));
  const hasRecovered = [trainingLoss, validationLoss].every((losses) =>
    losses.slice(lastSpikeIndex + 1).some((loss) => loss < recoveredLoss),
  );
  if (lastSpikeIndex >= 0 && !hasRecovered) {
    const peakLoss = Math.max(...trainingLoss);
    throw createDivergenceError(trainingLoss.indexOf(peakLoss) + 1, peakLoss, criteria);
  }
  if (Math.min(...validationLoss) > computeLimit(limits.validation, criteria))
    throw createDivergenceError(1, validationLoss[0], criteria);
}
