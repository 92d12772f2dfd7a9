// NaN marks a missing value. Summaries skip it, and return NaN if too few values remain.
type Numbers = ArrayLike<number>;

export function dropMissingValues(values: Numbers): number[] {
  return Array.from(values).filter((value) => !Number.isNaN(value));
}

export function sum(values: Numbers): number {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return total;
}

export function mean(values: Numbers): number {
  let total = 0;
  let count = 0;
  for (let index = 0; index < values.length; index++) {
    if (Number.isNaN(values[index])) continue;
    total += values[index];
    count++;
  }
  return total / count;
}

export function variance(values: Numbers): number {
  const centre = mean(values);
  let sumOfSquares = 0;
  let count = 0;
  for (let index = 0; index < values.length; index++) {
    if (Number.isNaN(values[index])) continue;
    sumOfSquares += (values[index] - centre) ** 2;
    count++;
  }
  return count < 2 ? NaN : sumOfSquares / (count - 1);
}

export interface Moments {
  mean: number;
  variance: number;
  n: number;
}

/** Values whose standard deviation is below this fraction of their mean differ only by rounding. */
const MIN_RELATIVE_SD = 1e-12;

/** A variance that is rounding error is returned as 0, because a test would divide by it. */
export function computeMoments(values: Numbers): Moments {
  const moments = { mean: mean(values), variance: variance(values), n: dropMissingValues(values).length };
  const isConstant = Math.sqrt(moments.variance) < MIN_RELATIVE_SD * Math.abs(moments.mean);
  return isConstant ? { ...moments, variance: 0 } : moments;
}

export function dot(a: Numbers, b: Numbers): number {
  let total = 0;
  for (let index = 0; index < a.length; index++) total += a[index] * b[index];
  return total;
}

/** A monomorphic `dot` for inner loops. `dot` runs eight times slower once it has been called with many array types. */
export function dotFloat64(a: Float64Array, b: Float64Array): number {
  // Two independent accumulators let the additions run in parallel.
  let even = 0;
  let odd = a.length % 2 === 1 ? a[a.length - 1] * b[a.length - 1] : 0;
  for (let index = 1; index < a.length; index += 2) {
    even += a[index - 1] * b[index - 1];
    odd += a[index] * b[index];
  }
  return even + odd;
}

/** The index of the largest value. */
export function argmax(values: Numbers): number {
  let maxIndex = 0;
  for (let index = 1; index < values.length; index++) if (values[index] > values[maxIndex]) maxIndex = index;
  return maxIndex;
}

/**
 * Returns ranks from 1, with tied values sharing their mean rank, and the sum of t³ - t over the sizes t of the ties.
 */
export function computeRanks(values: readonly number[]): { ranks: number[]; tieTerm: number } {
  const order = values.map((_, index) => index).sort((a, b) => values[a] - values[b]);
  const ranks = new Array<number>(values.length);
  let tieTerm = 0;
  for (let first = 0, next = 1; first < order.length; first = next++) {
    while (next < order.length && values[order[next]] === values[order[first]]) next++;
    for (let index = first; index < next; index++) ranks[order[index]] = (first + next + 1) / 2;
    tieTerm += (next - first) ** 3 - (next - first);
  }
  return { ranks, tieTerm };
}

export function median(values: Numbers): number {
  return computeQuantiles(values, [0.5])[0];
}

/** As R's `quantile` with its default type 7. `values` may include infinities. */
export function computeQuantiles(values: Numbers, probabilities: number[]): number[] {
  const sorted = new Float64Array(dropMissingValues(values)).sort();
  return probabilities.map((probability) => {
    const position = probability * (sorted.length - 1);
    const below = sorted.at(Math.floor(position)) ?? NaN;
    const above = sorted.at(Math.ceil(position)) ?? NaN;
    return below === above ? below : (1 - (position % 1)) * below + (position % 1) * above;
  });
}

export function logSumExp(logits: Float32Array): number {
  const maxLogit = logits[argmax(logits)];
  let total = 0;
  for (let index = 0; index < logits.length; index++) total += Math.exp(logits[index] - maxLogit);
  return maxLogit + Math.log(total);
}
