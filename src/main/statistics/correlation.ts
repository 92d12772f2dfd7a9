import { mean } from './descriptive.ts';
import { clampValue, SIGNED_UNIT_RANGE } from './distributions.ts';

/** Returns NaN if `x` or `y` is constant. */
export function computePearsonR(x: ArrayLike<number>, y: ArrayLike<number>): number {
  const meanX = mean(x);
  const meanY = mean(y);
  let products = 0;
  let squaresX = 0;
  let squaresY = 0;
  for (let index = 0; index < x.length; index++) {
    const deviationX = x[index] - meanX;
    const deviationY = y[index] - meanY;
    products += deviationX * deviationY;
    squaresX += deviationX * deviationX;
    squaresY += deviationY * deviationY;
  }
  return clampValue(products / Math.sqrt(squaresX * squaresY), SIGNED_UNIT_RANGE);
}

/** One perfect correlation must not make a mean infinite. */
const MAX_R = 1 - 1e-12;

export function computeFisherZ(r: number): number {
  return Math.atanh(Math.max(-MAX_R, Math.min(MAX_R, r)));
}

/** Averages the Fisher z values of `correlations`, and transforms the mean back to r. */
export function averageCorrelations(correlations: ArrayLike<number>): number {
  return Math.tanh(mean(Array.from(correlations, computeFisherZ)));
}

/** The reliability of a measure `factor` times as long as one whose reliability is `r`. */
export function applySpearmanBrown(r: number, factor: number): number {
  return (factor * r) / (1 + (factor - 1) * r);
}
