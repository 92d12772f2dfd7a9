// Equates low-level properties across images, as SHINE does (Willenbockel and others 2010, doi:10.3758/BRM.42.3.671).
import { computeInverseRealFft2, computeFft2 } from '../geometry/fourier.ts';
import type { Size } from '../geometry/placement.ts';
import { mean } from '../statistics/descriptive.ts';
import { createSeededRandom } from '../utils/random.ts';
import type { RgbImage } from './decode.ts';
import type { Matching } from './faces/settings.ts';
import { clampToByte, computeLuma, setLuma } from './luma.ts';

export interface MaskedImage extends RgbImage {
  /** The indices of the pixels that are measured and changed. */
  inside: Int32Array;
}

/** A statistic is computed for each image, and its mean over the images is then applied to each as the target. */
interface Matcher {
  computeStatistic(luma: Float32Array, image: MaskedImage): Float64Array;
  applyTarget(luma: Float32Array, image: MaskedImage, target: Float64Array): Float32Array;
}

function computeMeanAndSd(luma: Float32Array): Float64Array {
  const centre = mean(luma);
  return Float64Array.of(centre, Math.sqrt(mean(luma.map((level) => (level - centre) ** 2))));
}

const MAX_ITERATION_COUNT = 50;

const luminanceMatcher: Matcher = {
  computeStatistic: computeMeanAndSd,
  applyTarget(luma, _image, [targetMean, targetSd]) {
    // Clipping undoes part of the correction, so the correction is iterated.
    for (let iteration = 0; iteration < MAX_ITERATION_COUNT; iteration++) {
      const [centre, sd] = computeMeanAndSd(luma);
      if (Math.abs(centre - targetMean) + Math.abs(sd - targetSd) < 0.005) break;
      luma = luma.map((level) => clampToByte(targetMean + ((level - centre) * targetSd) / (sd || 1)));
    }
    return luma;
  },
};

/** Exceeds the pixel count of any image, so that one sort key can hold a grey level and a pixel index. */
const SORT_KEY_STRIDE = 2 ** 27;

const histogramMatcher: Matcher = {
  computeStatistic(luma) {
    const proportions = new Float64Array(256);
    for (const level of luma) proportions[Math.round(level)] += 1 / luma.length;
    return proportions;
  },
  applyTarget(luma, _image, proportions) {
    // Ties between pixels of one grey level are broken at random, which leaves no spatial pattern.
    const random = createSeededRandom('histogram');
    const sortKeys = new Float64Array(luma.length);
    for (let index = 0; index < luma.length; index++)
      sortKeys[index] = Math.round(2 ** 16 * (luma[index] + random.uniform(0, 0.1))) * SORT_KEY_STRIDE + index;
    sortKeys.sort();
    for (let rank = 0, level = 0, cumulativeProportion = proportions[0]; rank < luma.length; rank++) {
      while (level < 255 && cumulativeProportion * luma.length < rank + 0.5)
        cumulativeProportion += proportions[++level];
      luma[sortKeys[rank] % SORT_KEY_STRIDE] = level;
    }
    return luma;
  },
};

/**
 * Pixels outside the mask are set to the mean of those inside, so that the background and the edge add little power.
 */
function computeMaskedSpectrum(luma: Float32Array, image: MaskedImage): Float64Array {
  const plane = new Float32Array(image.width * image.height).fill(mean(luma));
  image.inside.forEach((pixelIndex, index) => (plane[pixelIndex] = luma[index]));
  return computeFft2(plane, image);
}

/** Equates the amplitude in each band of frequencies, and keeps every phase. */
function createBandMatcher(computeBands: (size: Size) => Int32Array): Matcher {
  const sumAmplitudes = (spectrum: Float64Array, bands: Int32Array): Float64Array => {
    const totals = new Float64Array(bands.length);
    bands.forEach(
      (band, index) => (totals[band] += Math.sqrt(spectrum[2 * index] ** 2 + spectrum[2 * index + 1] ** 2)),
    );
    return totals;
  };
  return {
    computeStatistic: (luma, image) => sumAmplitudes(computeMaskedSpectrum(luma, image), computeBands(image)),
    applyTarget(luma, image, target) {
      const spectrum = computeMaskedSpectrum(luma, image);
      const bands = computeBands(image);
      const bandAmplitudes = sumAmplitudes(spectrum, bands);
      const gains = bandAmplitudes.map((amplitude, band) => (amplitude > 1e-6 ? target[band] / amplitude : 0));
      const plane = computeInverseRealFft2(
        spectrum.map((component, index) => component * gains[bands[index >> 1]]),
        image,
      );
      return luma.map((_, index) => plane[image.inside[index]]);
    },
  };
}

/**
 * Returns each frequency's band, in cycles across the shorter side, so that a band has one frequency in every
 * direction.
 */
function computeRadialBands({ width, height }: Size): Int32Array {
  const computeFrequency = (index: number, length: number): number =>
    (Math.min(index, length - index) * Math.min(width, height)) / length;
  return new Int32Array(width * height).map((_, index) =>
    Math.ceil(
      Math.hypot(computeFrequency(index % width, width), computeFrequency(Math.floor(index / width), height)) - 1e-9,
    ),
  );
}

/** Listed in the order in which they are applied. */
const MATCHERS: Record<Matching, Matcher> = {
  frequencies: createBandMatcher(computeRadialBands),
  spectrum: createBandMatcher(({ width, height }) => new Int32Array(width * height).map((_, index) => index)),
  histogram: histogramMatcher,
  luminance: luminanceMatcher,
};

/** Matches `images` in place. Their means and SDs are equated whichever matchings are `requested`. */
export function matchImageStatistics(
  images: MaskedImage[],
  requested: Matching[],
  onProgress: (fraction: number) => void,
): void {
  const finalMatching = requested.includes('histogram') ? 'histogram' : 'luminance';
  const spectralMatchings = (['frequencies', 'spectrum'] as const).filter((matching) => requested.includes(matching));
  const matchers = [...spectralMatchings, finalMatching].map((matching) => MATCHERS[matching as Matching]);
  let completedCount = 0;
  const advanceProgress = (): void => onProgress(++completedCount / (2 * matchers.length * images.length));
  for (const matcher of matchers) {
    const target = images.reduce<Float64Array | null>((total, image) => {
      advanceProgress();
      const measurement = matcher.computeStatistic(computeLuma(image.pixels, image.inside), image);
      return measurement.map((value, index) => (total?.[index] ?? 0) + value / images.length);
    }, null);
    for (const image of images) {
      const { pixels, inside } = image;
      if (target) setLuma(pixels, inside, matcher.applyTarget(computeLuma(pixels, inside), image, target));
      advanceProgress();
    }
  }
}

/** Returns the range of the images' means and the range of their SDs, in grey levels. */
export function computeLuminanceSpread(images: MaskedImage[]): [mean: number, sd: number] {
  const imageMoments = images.map(({ pixels, inside }) => computeMeanAndSd(computeLuma(pixels, inside)));
  const computeRange = (momentIndex: number): number =>
    Math.max(...imageMoments.map((moments) => moments[momentIndex])) -
    Math.min(...imageMoments.map((moments) => moments[momentIndex]));
  return [computeRange(0), computeRange(1)];
}
