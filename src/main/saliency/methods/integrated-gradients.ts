// Sundararajan, Taly and Yan (2017), arXiv:1703.01365.
import type { Tensor } from '../../engine/tensorflow.ts';
import type { PerturbationEvaluator } from '../perturbation-evaluator.ts';

const STEP_COUNT = 32;

/** Integrates by the midpoint rule. */
export default async function computeIntegratedGradients(evaluator: PerturbationEvaluator): Promise<Tensor> {
  const computeDifference = (): Tensor => evaluator.activations.sub(evaluator.baseline);
  const total = await evaluator.sumGradients(STEP_COUNT, (stepIndex) =>
    computeDifference()
      .mul((stepIndex + 0.5) / STEP_COUNT)
      .add(evaluator.baseline),
  );
  return evaluator.reduceToMap(total, (sum) => sum.div(STEP_COUNT).mul(computeDifference()));
}
