// Fourier transforms of any size. Complex arrays are interleaved: the real part, then the imaginary part.
import FFT from 'fft.js';
import type { Size } from './placement.ts';

function multiplyComplex(target: Float64Array, first: Float64Array, second: Float64Array, length: number): void {
  for (let index = 0; index < 2 * length; index += 2) {
    const real = first[index] * second[index] - first[index + 1] * second[index + 1];
    target[index + 1] = first[index] * second[index + 1] + first[index + 1] * second[index];
    target[index] = real;
  }
}

/** Bluestein's algorithm: a convolution with a chirp, which can be padded to the power of two that fft.js needs. */
function createTransform(length: number): (line: Float64Array) => void {
  const paddedLength = 2 ** Math.ceil(Math.log2(2 * length));
  const fft = new FFT(paddedLength);
  const [chirp, kernel, work, spectrum] = [length, paddedLength, paddedLength, paddedLength].map(
    (size) => new Float64Array(2 * size),
  );
  for (let index = 0; index < length; index++) {
    const angle = (Math.PI * ((index * index) % (2 * length))) / length;
    chirp.set([Math.cos(angle), -Math.sin(angle)], 2 * index);
    for (const kernelIndex of [index, (paddedLength - index) % paddedLength])
      work.set([Math.cos(angle), Math.sin(angle)], 2 * kernelIndex);
  }
  fft.transform(kernel, work);
  return (line) => {
    multiplyComplex(work.fill(0, 2 * length), line, chirp, length);
    fft.transform(spectrum, work);
    multiplyComplex(spectrum, spectrum, kernel, paddedLength);
    fft.inverseTransform(work, spectrum);
    multiplyComplex(line, work, chirp, length);
  };
}

function transformRowsAndTranspose(values: Float64Array, width: number, height: number): Float64Array {
  const transform = createTransform(width);
  const result = new Float64Array(values.length);
  for (let y = 0; y < height; y++) {
    const row = values.slice(2 * y * width, 2 * (y + 1) * width);
    transform(row);
    for (let x = 0; x < width; x++) {
      result[2 * (x * height + y)] = row[2 * x];
      result[2 * (x * height + y) + 1] = row[2 * x + 1];
    }
  }
  return result;
}

/** Returns the interleaved spectrum of a real plane, as NumPy's `fft2` does. */
export function computeFft2(plane: ArrayLike<number>, { width, height }: Size): Float64Array {
  const complex = new Float64Array(2 * plane.length);
  for (let index = 0; index < plane.length; index++) complex[2 * index] = plane[index];
  return transformRowsAndTranspose(transformRowsAndTranspose(complex, width, height), height, width);
}

/**
 * Returns the real plane that has this spectrum. The real minus the imaginary part is the Hartley transform, which is
 * its own inverse.
 */
export function computeInverseRealFft2(spectrum: Float64Array, size: Size): Float32Array {
  const area = size.width * size.height;
  const toHartley = (complex: Float64Array): Float64Array => {
    const hartley = new Float64Array(area);
    for (let index = 0; index < area; index++) hartley[index] = complex[2 * index] - complex[2 * index + 1];
    return hartley;
  };
  return new Float32Array(toHartley(computeFft2(toHartley(spectrum), size))).map((value) => value / area);
}
