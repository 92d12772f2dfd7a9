import { getElementCount } from '../../src/main/utils/arrays.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';

const RESIDUAL_BRANCH_OUTPUT = /(conv_pwl|^features\.\d\.\d+\.block\.3\.0|^features\.[23]\.\d\.block\.1\.0)\.weight$/;

/** Unlike the application's random weights, these are fast to generate, and have non-trivial biases and batch-norm statistics. */
export function createSeededParameters(name: string, shape: number[]): Float32Array {
  const values = new Float32Array(getElementCount(shape));
  const isPositive = shape.length === 1 && /weight|running_var/.test(name);
  // The original AlexNet's inputs are some 60 times larger, and its probabilities must not all be 0 or 1.
  // With forty residual branches at unit gain, EfficientNet's activations would grow until rounding error dominates.
  const gain = { 'fc8.weight': 0.02, 'fc.weight': 0.1 }[name] ?? (RESIDUAL_BRANCH_OUTPUT.test(name) ? 0.4 : 1);
  const bound = shape.length === 1 ? 0.3 : gain * Math.sqrt((6 * shape[0]) / values.length);
  let state = 1 + createSeededRandom(name).below(2 ** 30);
  for (let index = 0; index < values.length; index++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    values[index] = Number(isPositive) + (bound * state) / 2 ** 31;
  }
  return values;
}

export function createSeededImages(count: number, height: number, width = height): Uint8Array[] {
  const random = createSeededRandom('pictures');
  return Array.from({ length: count }, () => Uint8Array.from({ length: 3 * height * width }, () => random.below(256)));
}
