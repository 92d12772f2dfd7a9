// Human-Spotlight and Anti-Spotlight (van Dyck, Denzler and Gruber 2022).
import { createGaussianBlur, computeMeanAfterBlur, type GaussianOptions } from '../geometry/filters.ts';
import { GRID_SIZE } from '../geometry/grid.ts';
import type { SizedMap } from '../geometry/fit.ts';
import { hasSameSize, resizeBilinear } from '../geometry/resize.ts';
import { mean } from '../statistics/descriptive.ts';
import type { RgbImage } from '../stimuli/decode.ts';
import type { SpotlightSettings } from './index.ts';

/**
 * Returns the blurred image's weight, from 0 to 1, as a linear function of a pixel's value in the soft spotlight mask.
 */
export type BlurWeightFunction = (spotlightWeight: number) => number;

export const computeHumanSpotlightWeight: BlurWeightFunction = (spotlightWeight) => 1 - spotlightWeight;
export const computeAntiSpotlightWeight: BlurWeightFunction = (spotlightWeight) => spotlightWeight;

/** The weight functions of the conditions that use an image's own gaze map. */
export const SPOTLIGHTS = { HS: computeHumanSpotlightWeight, AS: computeAntiSpotlightWeight };

/** Returns a binary mask that is 1 where `map` reaches the threshold. */
function computeSpotlightMask(map: Float32Array, { rule, level }: SpotlightSettings): Float32Array {
  const mask = new Float32Array(map.length);
  const belowCount = Math.round(level * map.length);
  const threshold = rule === 'range' ? Math.fround(level) : (map.toSorted().at(belowCount) ?? Infinity);
  for (let pixelIndex = 0; pixelIndex < map.length; pixelIndex++)
    mask[pixelIndex] = Number(map[pixelIndex] >= threshold);
  if (rule !== 'share') return mask;
  // A quantile keeps every pixel that ties with the threshold. A fixed fraction must break the tie.
  let surplusCount = Math.round(mean(mask) * map.length) - (map.length - belowCount);
  for (let pixelIndex = 0; surplusCount > 0; pixelIndex++)
    if (map[pixelIndex] === threshold) [mask[pixelIndex], surplusCount] = [0, surplusCount - 1];
  return mask;
}

function getEdgeKernel({ edgeSigma, edgeWindow }: SpotlightSettings): GaussianOptions {
  return { sigma: edgeSigma, window: edgeWindow };
}

export interface BlurredArea {
  /** The blurred fraction of the image, according to the binary mask. */
  blurredShare: number;
  meanBlend: number;
}

export function computeBlurredAreas(
  gazeMap: SizedMap,
  weightFunctions: BlurWeightFunction[],
  settings: SpotlightSettings,
): BlurredArea[] {
  const mask = computeSpotlightMask(gazeMap.values, settings);
  const spotlightWeight = mean(mask);
  const softSpotlightWeight = computeMeanAfterBlur({ ...gazeMap, values: mask }, getEdgeKernel(settings));
  return weightFunctions.map((computeBlurWeight) => ({
    blurredShare: computeBlurWeight(spotlightWeight),
    meanBlend: computeBlurWeight(softSpotlightWeight),
  }));
}

/** Returns one copy of the image's pixels for each of `weightFunctions`, from one blur. `gazeMap` covers the whole of `image`. */
export function applySpotlights(
  image: RgbImage,
  gazeMap: SizedMap,
  weightFunctions: BlurWeightFunction[],
  settings: SpotlightSettings,
): Uint8Array[] {
  const { pixels, width, height } = image;
  const pixelCount = width * height;
  const shorterSide = Math.min(width, height);
  const softMask = createGaussianBlur(gazeMap, getEdgeKernel(settings))(computeSpotlightMask(gazeMap.values, settings));
  const spotlightWeights = hasSameSize(gazeMap, { width, height })
    ? softMask
    : resizeBilinear({ ...gazeMap, values: softMask }, image);
  const blurChannel = createGaussianBlur(image, {
    sigma: (settings.blurSigma * shorterSide) / GRID_SIZE,
    window: Math.max(1, Math.round((settings.blurWindow * shorterSide) / GRID_SIZE)),
  });
  const blends = weightFunctions.map((computeBlurWeight) => {
    const outsideWeight = computeBlurWeight(0);
    const insideWeight = computeBlurWeight(1);
    return { outsideWeight, weightRange: insideWeight - outsideWeight, result: new Uint8Array(pixels.length) };
  });
  const sharp = new Float32Array(pixelCount);
  for (let channel = 0; channel < 3; channel++) {
    for (let pixelIndex = 0; pixelIndex < pixelCount; pixelIndex++)
      sharp[pixelIndex] = pixels[3 * pixelIndex + channel];
    const blurred = blurChannel(sharp);
    for (const { outsideWeight, weightRange, result } of blends) {
      for (let pixelIndex = 0; pixelIndex < pixelCount; pixelIndex++) {
        result[3 * pixelIndex + channel] =
          sharp[pixelIndex] +
          (outsideWeight + weightRange * spotlightWeights[pixelIndex]) * (blurred[pixelIndex] - sharp[pixelIndex]) +
          0.5;
      }
    }
  }
  return blends.map(({ result }) => result);
}
