// Sorts a map's pixels by value. The built-in comparison sort takes over ten times as long.
// Each loop is a separate function: V8 optimises a long loop before it has seen the code after it, and would then deoptimise.

const DIGIT_BITS = 11;
const BUCKET_COUNT = 1 << DIGIT_BITS;
const SIGN_BIT = 1 << 31;

/** Every sort reuses these buffers, because allocation is slow. */
let scratch = { singles: new Float32Array(), pairs: [new Int32Array(), new Int32Array()] };
const counts = [0, 1, 2].map(() => new Int32Array(BUCKET_COUNT));

/** Writes (key, pixel index) pairs and counts the keys' digits. As unsigned integers, the keys are in the order of the values. */
function writePairs(bits: Int32Array, pairs: Int32Array, [low, middle, high]: Int32Array[]): void {
  for (let pixelIndex = 0; pixelIndex < bits.length; pixelIndex++) {
    const key = bits[pixelIndex] < 0 ? -bits[pixelIndex] | 0 : bits[pixelIndex] ^ SIGN_BIT;
    pairs[2 * pixelIndex] = key;
    pairs[2 * pixelIndex + 1] = pixelIndex;
    low[key & (BUCKET_COUNT - 1)]++;
    middle[(key >>> DIGIT_BITS) & (BUCKET_COUNT - 1)]++;
    high[key >>> (2 * DIGIT_BITS)]++;
  }
}

function convertCountsToOffsets(offsets: Int32Array): void {
  for (let bucket = 0, total = 0; bucket < BUCKET_COUNT; bucket++) {
    total += 2 * offsets[bucket];
    offsets[bucket] = total - 2 * offsets[bucket];
  }
}

function scatterByDigit(
  source: Int32Array,
  destination: Int32Array,
  length: number,
  offsets: Int32Array,
  shift: number,
): void {
  for (let index = 0; index < 2 * length; index += 2) {
    const key = source[index];
    const bucket = (key >>> shift) & (BUCKET_COUNT - 1);
    const next = offsets[bucket];
    offsets[bucket] = next + 2;
    destination[next] = key;
    destination[next + 1] = source[index + 1];
  }
}

/** Returns (key, pixel index) pairs in ascending order. Values that are equal in float32 have equal keys. The next call overwrites the result. */
export function radixSortPairs(values: ArrayLike<number>): Int32Array {
  const { length } = values;
  if (scratch.singles.length < length)
    scratch = { singles: new Float32Array(length), pairs: [0, 1].map(() => new Int32Array(2 * length)) };
  const { singles, pairs } = scratch;
  singles.set(values);
  for (const digitCounts of counts) digitCounts.fill(0);
  writePairs(new Int32Array(singles.buffer, 0, length), pairs[0], counts);
  for (const [digit, offsets] of counts.entries()) {
    convertCountsToOffsets(offsets);
    scatterByDigit(pairs[digit % 2], pairs[1 - (digit % 2)], length, offsets, digit * DIGIT_BITS);
  }
  return pairs[1];
}
