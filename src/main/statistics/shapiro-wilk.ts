// Royston's approximations (1995, Applied Statistics 44:547), as R's `shapiro.test`.
import { range } from 'es-toolkit';
import { computePearsonR } from './correlation.ts';
import { dot, computeMoments } from './descriptive.ts';
import { normalQuantile, computeNormalUpperTail } from './distributions.ts';

const MAX_SAMPLE_SIZE = 5000;

/** Coefficients begin with the constant. */
const evaluatePolynomial = (x: number, ...coefficients: number[]): number =>
  coefficients.reduceRight((value, coefficient) => value * x + coefficient);

/** The expected normal order statistics, scaled, with the outermost one or two pairs corrected. */
function computeWeights(n: number): number[] {
  const scores = range(n).map((index) => normalQuantile((index + 1 - 0.375) / (n + 0.25), 0, 1));
  if (n === 3) return scores;
  const squares = dot(scores, scores);
  const u = 1 / Math.sqrt(n);
  const corrections = [
    evaluatePolynomial(u, 0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    evaluatePolynomial(u, 0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
  ];
  const outerScores = scores.slice(0, n > 5 ? 2 : 1);
  const outer = outerScores.map((score, index) => score / Math.sqrt(squares) - corrections[index]);
  const scale = Math.sqrt((squares - 2 * dot(outerScores, outerScores)) / (1 - 2 * dot(outer, outer)));
  return scores.map((score, index) => outer.at(index) ?? -(outer.at(n - 1 - index) ?? -score / scale));
}

function computePValue(W: number, n: number): number {
  if (n === 3) return Math.max(0, (6 / Math.PI) * (Math.asin(Math.sqrt(W)) - Math.PI / 3));
  const y = Math.log(1 - W);
  const logN = Math.log(n);
  if (n > 11) {
    const centre = evaluatePolynomial(logN, -1.5861, -0.31082, -0.083751, 0.0038915);
    return computeNormalUpperTail((y - centre) / Math.exp(evaluatePolynomial(logN, -0.4803, -0.082676, 0.0030302)));
  }
  const bound = evaluatePolynomial(n, -2.273, 0.459);
  if (y >= bound) return 0;
  const centre = evaluatePolynomial(n, 0.544, -0.39978, 0.025054, -6.714e-4);
  const sd = Math.exp(evaluatePolynomial(n, 1.3822, -0.77857, 0.062767, -0.0020322));
  return computeNormalUpperTail((-Math.log(bound - y) - centre) / sd);
}

/** Tests `values` for normality. The result is NaN for fewer than 3 or more than 5,000 values, and if all are equal. */
export function runShapiroWilkTest(values: readonly number[]): { W: number; p: number } {
  const n = values.length;
  const isDefined = n >= 3 && n <= MAX_SAMPLE_SIZE && computeMoments(values).variance > 0;
  const W = isDefined ? computePearsonR(computeWeights(n), new Float64Array(values).sort()) ** 2 : NaN;
  return { W, p: Number.isNaN(W) ? NaN : computePValue(W, n) };
}
