import { findLowerBound } from '../utils/arrays.ts';
import type { Random } from '../utils/random.ts';

/** Returns a function that samples Binomial(`n`, `p`) by inversion, from one uniform random number. */
export function createBinomialSampler(n: number, p: number, random: Random): () => number {
  if (p <= 0 || p >= 1) return () => (p >= 1 ? n : 0);
  // The probability beyond this distance from the mean is below floating-point precision.
  const halfWidth = 12 + 9 * Math.sqrt(n * p * (1 - p));
  const minCount = Math.max(0, Math.floor(n * p - halfWidth));
  const maxCount = Math.min(n, Math.ceil(n * p + halfWidth));
  const logWeights = [0];
  for (let k = minCount; k < maxCount; k++)
    logWeights.push(logWeights[k - minCount] + Math.log(((n - k) * p) / ((k + 1) * (1 - p))));
  const maxLogWeight = Math.max(...logWeights);
  let total = 0;
  const cumulative = logWeights.map((logWeight) => (total += Math.exp(logWeight - maxLogWeight)));
  return () => {
    const uniformSample = random.uniform(0, total);
    return minCount + findLowerBound(cumulative.length, (index) => cumulative[index] > uniformSample);
  };
}
