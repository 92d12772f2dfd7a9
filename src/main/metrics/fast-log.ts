// The natural logarithm of a positive number, accurate to 1e-13. Math.log would take a third of the metrics' time.

const TABLE_BITS = 8;
const bytes = new DataView(new ArrayBuffer(8));
/** The midpoints of equal intervals from 1 to 2. */
const MIDPOINTS = Float64Array.from({ length: 1 << TABLE_BITS }, (_, step) => 1 + (step + 0.5) / (1 << TABLE_BITS));
const LOGS = MIDPOINTS.map(Math.log);
const INVERSES = MIDPOINTS.map((midpoint) => 1 / midpoint);
const SCALES = Float64Array.from({ length: 2048 }, (_, exponent) => 2 ** (1023 - exponent));

export function computeFastLog(value: number): number {
  bytes.setFloat64(0, value, true);
  const highWord = bytes.getInt32(4, true);
  const exponent = highWord >>> 20;
  const step = (highWord >>> (20 - TABLE_BITS)) & ((1 << TABLE_BITS) - 1);
  const residual = value * SCALES[exponent] * INVERSES[step] - 1;
  return (
    (exponent - 1023) * Math.LN2 + LOGS[step] + residual * (1 - residual * (1 / 2 - residual * (1 / 3 - residual / 4)))
  );
}
