import { createSeededRandom } from '../utils/random.ts';
import { kernels } from './device.ts';
import { createUniformPadding } from './kernels.ts';
import { conv2d } from './ops/convolution.ts';
import { computeGradients } from './tape.ts';
import { tf, computeTensorValues, type Tensor } from './tensorflow.ts';

const IMAGE_SIZE = 9;
const INPUT_CHANNEL_COUNT = 8;
const OUTPUT_CHANNEL_COUNT = 5;
const CONV_OPTIONS = { size: 3, stride: 1, pad: createUniformPadding(1), depthwise: false };
/** TensorFloat-32 keeps 11 significant bits, and bfloat16 8. */
const TOLERANCES = { float32: 1e-4, tf32: 4e-3, bfloat16: 3e-2 };

/** Computes a padded convolution, and the gradients of half its squared output, in JavaScript loops. */
function computeExpectedValues(image: Float32Array, filter: Float32Array): number[] {
  const [output, gradImage, gradFilter] = [
    IMAGE_SIZE * IMAGE_SIZE * OUTPUT_CHANNEL_COUNT,
    image.length,
    filter.length,
  ].map((size) => new Float64Array(size));
  const forEachMultiplyAdd = (visit: (inputIndex: number, weightIndex: number, outputIndex: number) => void): void => {
    for (let outputIndex = 0; outputIndex < output.length; outputIndex++) {
      const pixelIndex = Math.floor(outputIndex / OUTPUT_CHANNEL_COUNT);
      for (let tap = 0; tap < 9 * INPUT_CHANNEL_COUNT; tap++) {
        const y = Math.floor(pixelIndex / IMAGE_SIZE) + Math.floor(tap / (3 * INPUT_CHANNEL_COUNT)) - 1;
        const x = (pixelIndex % IMAGE_SIZE) + (Math.floor(tap / INPUT_CHANNEL_COUNT) % 3) - 1;
        if (y < 0 || y >= IMAGE_SIZE || x < 0 || x >= IMAGE_SIZE) continue;
        visit(
          (y * IMAGE_SIZE + x) * INPUT_CHANNEL_COUNT + (tap % INPUT_CHANNEL_COUNT),
          tap * OUTPUT_CHANNEL_COUNT + (outputIndex % OUTPUT_CHANNEL_COUNT),
          outputIndex,
        );
      }
    }
  };
  forEachMultiplyAdd(
    (inputIndex, weightIndex, outputIndex) => (output[outputIndex] += image[inputIndex] * filter[weightIndex]),
  );
  forEachMultiplyAdd((inputIndex, weightIndex, outputIndex) => {
    gradImage[inputIndex] += filter[weightIndex] * output[outputIndex];
    gradFilter[weightIndex] += image[inputIndex] * output[outputIndex];
  });
  return [...output, ...gradImage, ...gradFilter];
}

function runForwardAndBackward(image: Tensor, filter: Tensor): Tensor[] {
  const convolve = (): Tensor => conv2d(image, filter, CONV_OPTIONS);
  return [
    convolve(),
    ...computeGradients(() => ({ value: convolve().square().div(2), of: [image, filter] })).gradients,
  ];
}

/** `error` is the maximum absolute difference from the reference, divided by the reference's maximum magnitude. */
export async function checkArithmetic(): Promise<{ passed: boolean; error: number }> {
  const random = createSeededRandom('self-test');
  const sampleNormal = (length: number): Float32Array => Float32Array.from({ length }, () => random.normal());
  const image = sampleNormal(IMAGE_SIZE * IMAGE_SIZE * INPUT_CHANNEL_COUNT);
  const filter = sampleNormal(9 * INPUT_CHANNEL_COUNT * OUTPUT_CHANNEL_COUNT);
  const computed = await computeTensorValues(() => {
    const results = runForwardAndBackward(
      tf.tensor(image, [1, IMAGE_SIZE, IMAGE_SIZE, INPUT_CHANNEL_COUNT]),
      tf.tensor(filter, [3, 3, INPUT_CHANNEL_COUNT, OUTPUT_CHANNEL_COUNT]),
    );
    return tf.concat(results.map((result) => result.flatten()));
  });
  const expected = computeExpectedValues(image, filter);
  const error =
    Math.max(...expected.map((value, index) => Math.abs(value - computed[index]))) /
    Math.max(...expected.map(Math.abs));
  return { passed: error < TOLERANCES[kernels.precision], error };
}

const BENCHMARK = { size: 16, channelCount: 128, minDurationMs: 30, maxImageCount: 1024 };

/** Times a convolution like those in the middle of a network, enlarging the batch until it lasts `minDurationMs`. */
async function measureGigaflops(): Promise<number> {
  const { size, channelCount } = BENCHMARK;
  // The inputs are host values, because a compiler would fold a convolution of constants.
  const pixel = Float32Array.from({ length: channelCount }, (_, channel) => channel / channelCount);
  for (let imageCount = kernels.prefersFixedShapes ? BENCHMARK.maxImageCount / 4 : 1; ; imageCount *= 4) {
    const batch = tf.tidy(() => tf.tensor(pixel, [1, 1, 1, channelCount]).tile([imageCount, size, size, 1]));
    const filter = tf.tidy(() => tf.tensor(pixel, [1, 1, 1, channelCount]).tile([3, 3, channelCount, 1]));
    const measureDurationMs = async (): Promise<number> => {
      const startedAt = performance.now();
      await computeTensorValues(() => kernels.convolve(batch, filter, CONV_OPTIONS).max());
      return performance.now() - startedAt;
    };
    // The first run includes compilation, and the second may too.
    const durationMs = Math.min(await measureDurationMs(), await measureDurationMs(), await measureDurationMs());
    tf.dispose([batch, filter]);
    if (durationMs >= BENCHMARK.minDurationMs || imageCount >= BENCHMARK.maxImageCount)
      return (18 * imageCount * (size * channelCount) ** 2) / durationMs / 1e6;
  }
}

export default async function runSelfTest(): Promise<{
  passed: boolean;
  error: number;
  build: string;
  gigaflops: number;
}> {
  return { ...(await checkArithmetic()), build: kernels.build, gigaflops: await measureGigaflops() };
}
