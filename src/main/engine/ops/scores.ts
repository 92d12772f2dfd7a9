// Class scores. Each maps logits of [images, classes] to one number per image.
import { range } from 'es-toolkit';
import { defineCustomGradient } from '../tape.ts';
import { tf, type Tensor } from '../tensorflow.ts';

/** The int32 class index of each image. Null selects each image's largest logit. */
export type TargetClasses = Tensor | null;

function encodeTargets(logits: Tensor, targets: TargetClasses): Tensor {
  const classIndices = tf.tensor1d(range(logits.shape[1] ?? 0), 'int32');
  return tf.equal((targets ?? logits.argMax(1)).reshape([-1, 1]), classIndices).toFloat();
}

type CompetingLogitSelector = ((logits: Tensor, oneHot: Tensor) => Tensor) | null;

const excludeTarget: CompetingLogitSelector = (logits, oneHot) => logits.sub(oneHot.mul(1e30));

/**
 * Returns the target's logit minus the log-sum-exp of the competing logits, and its gradient with respect to `logits`.
 */
function computeContrastWithGradient(
  logits: Tensor,
  targets: TargetClasses,
  selectCompeting: CompetingLogitSelector,
): [Tensor, Tensor] {
  const oneHot = encodeTargets(logits, targets);
  const targetLogits = logits.mul(oneHot).sum(1);
  if (!selectCompeting) return [targetLogits, oneHot];
  const competingLogits = selectCompeting(logits, oneHot);
  return [targetLogits.sub(competingLogits.logSumExp(1)), oneHot.sub(competingLogits.softmax())];
}

function computeContrast(logits: Tensor, targets: TargetClasses, selectCompeting: CompetingLogitSelector): Tensor {
  return defineCustomGradient(
    { logits },
    () => computeContrastWithGradient(logits, targets, selectCompeting),
    (gradOutput, [derivative]) => ({ logits: () => derivative.mul(gradOutput.reshape([-1, 1])) }),
  );
}

export const computeTargetLogit = (logits: Tensor, targets: TargetClasses): Tensor =>
  computeContrast(logits, targets, null);

export const computeLogProbability = (logits: Tensor, targets: TargetClasses): Tensor =>
  computeContrast(logits, targets, () => logits);

/**
 * The gradient of the log odds is that of the probability divided by p(1 - p), so it does not underflow as p nears 1.
 */
export const computeLogOdds = (logits: Tensor, targets: TargetClasses): Tensor =>
  computeContrast(logits, targets, excludeTarget);

/** Returns the gradient of the log odds, or of the target's logit, with respect to `logits`. */
export const computeScoreGradient = (logits: Tensor, targets: TargetClasses, usesLogOdds: boolean): Tensor =>
  computeContrastWithGradient(logits, targets, usesLogOdds ? excludeTarget : null)[1];

/** Returns [images, groups] logits. A group's probability is proportional to the mean probability of its classes. */
export function computeGroupLogits(logits: Tensor, groups: number[][]): Tensor {
  const classCount = logits.shape[1] ?? 0;
  const offsets = new Float32Array(groups.length * classCount).fill(-1e30);
  groups.forEach((members, groupIndex) =>
    members.forEach((classIndex) => (offsets[groupIndex * classCount + classIndex] = -Math.log(members.length))),
  );
  return defineCustomGradient(
    { logits },
    () => {
      const members = logits.reshape([-1, 1, classCount]).add(tf.tensor(offsets, [groups.length, classCount]));
      const grouped = members.logSumExp(2);
      return [grouped, members.sub(grouped.expandDims(2)).exp()];
    },
    (gradOutput, [memberWeights]) => ({ logits: () => memberWeights.mul(gradOutput.expandDims(2)).sum(1) }),
  );
}
