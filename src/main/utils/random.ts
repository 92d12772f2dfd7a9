import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';
import { hashValue } from './digest.ts';

export interface Random {
  /** Returns a uniform sample from [`low`, `high`), by default [0, 1). */
  uniform: (low?: number, high?: number) => number;
  /** Returns a uniform integer from 0 to `length` - 1. */
  below(length: number): number;
  normal: () => number;
  shuffle<Item>(items: readonly Item[]): Item[];
  /** Returns a mask whose elements are 0 with probability `rate`, and otherwise 1 / (1 - `rate`), so that the expected value is 1. */
  sampleDropoutMask(length: number, rate: number): Float32Array;
}

/** Returns a generator seeded by `labels`, which name its purpose, so that sampling more for one purpose never changes another's values. */
export function createSeededRandom(...labels: (string | number)[]): Random {
  const state = Buffer.from(hashValue(labels), 'hex');
  const generator = xoroshiro128plusFromState([0, 4, 8, 12].map((offset) => state.readInt32LE(offset)));
  const uniform = (low = 0, high = 1): number => low + (high - low) * uniformFloat64(generator);
  const sampleIndex = (length: number): number => uniformInt(generator, 0, length - 1);
  return {
    uniform,
    below: sampleIndex,
    normal: () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform()),
    sampleDropoutMask(length, rate) {
      const mask = new Float32Array(length);
      const threshold = rate * 2 ** 32;
      const scale = 1 / (1 - rate);
      for (let index = 0; index < length; index++) mask[index] = Number(generator.next() >>> 0 >= threshold) * scale;
      return mask;
    },
    shuffle(items) {
      const result = [...items];
      for (let index = result.length - 1; index > 0; index--) {
        const swapIndex = sampleIndex(index + 1);
        [result[index], result[swapIndex]] = [result[swapIndex], result[index]];
      }
      return result;
    },
  };
}
