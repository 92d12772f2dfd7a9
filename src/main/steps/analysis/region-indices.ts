// Computes the face detection index, and the same index for any other AOI: attention inside it divided by attention outside.
import {
  estimateContrasts,
  getMeansByImage,
  type CrossedDesign,
  type CrossedEstimate,
} from '../../statistics/crossed-estimate.ts';
import { combineScores } from '../../statistics/crossed-scores.ts';
import { mean, sum } from '../../statistics/descriptive.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { buildCrossedDesign, scoreRatio, splitByCondition } from './designs.ts';
import type { MetricSummary } from './metric-summary.ts';
import { runNormalityTests, runUnpairedRankTests } from './paper-tests.ts';
import type { RegionDwell, RegionProportions } from './region-proportions.ts';
import {
  buildCrossedFinding,
  toEstimateWithInterval,
  buildMeanAndPairContrasts,
  correctTestFamily,
  listContrastPairs,
  HUMANS_LABEL,
  type EstimateWithInterval,
  type AnalysisParameters,
  type TestResult,
} from './test-results.ts';

/** The proportions of attention inside the region on one image: of the networks, of the participants, and in each time window. */
export interface RegionImage extends Pick<RegionProportions, 'image' | 'area' | 'networks' | 'mapPixelCounts'> {
  people: number;
  windows: number[];
}

export interface RegionIndex {
  name: string;
  /** The conditions, and then `PEOPLE` if there is gaze. */
  observers: string[];
  estimates: EstimateWithInterval[];
  /** The participants' index in each time window, with the mean number of participants. */
  windows: (EstimateWithInterval & { viewers: number })[];
  isRebuilt: boolean;
  images: RegionImage[];
  /** The region's mean mask over the images, which shows where in the frame it tends to be. */
  meanMask: Float32Array;
  tests: TestResult[];
}

interface RegionIndexParameters extends AnalysisParameters {
  /** Whether each condition is one fixed model, which has no variance between runs. */
  isFixed?: true;
}

/** Maps have single precision, so a larger ratio between two of their parts is indistinguishable from infinity. */
const MAX_RATIO = 1e6;

/**
 * Returns one image's ratios of attention inside to outside; `area` is a fraction of the image. The ratio of sums mostly measures
 * the region's size; the ratio of means is 1 by chance. Both are infinite
 * if all attention is inside, which can be ranked but not reported.
 */
export function computeInsideOutsideRatios(proportion: number, area: number): { ofMeans: number; ofSums: number } {
  const ofSums = 1 - proportion < 1 / MAX_RATIO ? Infinity : proportion / (1 - proportion);
  return { ofSums, ofMeans: (ofSums * (1 - area)) / area };
}

/**
 * Over images, the index is the mean density inside over the mean density outside: single images' ratios can be zero or
 * nearly infinite, and their mean is not 1 by chance. These scores are that index's logarithm, linearised.
 * `chanceProportions` is [observer, image]: the proportion of uniform attention that would be inside.
 */
function buildLogIndexDesign(proportions: CrossedDesign, chanceProportions: number[][]): CrossedDesign {
  const means = [...getMeansByImage(proportions)];
  const densities = chanceProportions.map((areas, observer) => {
    const inside = mean(means.map(([image, imageMeans]) => imageMeans[observer] / areas[image]));
    const outside = mean(means.map(([image, imageMeans]) => (1 - imageMeans[observer]) / (1 - areas[image])));
    const logIndex = Math.log(inside / outside);
    return { inside, outside, logIndex: Math.abs(logIndex) < Math.log(MAX_RATIO) ? logIndex : NaN };
  });
  const scores = proportions.scores.map((observers, image) =>
    observers.map((proportion, observer) => {
      const { inside, outside, logIndex } = densities[observer];
      const area = chanceProportions[observer][image];
      const insideWeight = 1 / (area * inside);
      const outsideWeight = 1 / ((1 - area) * outside);
      return combineScores([[insideWeight + outsideWeight, proportion]], logIndex - outsideWeight);
    }),
  );
  return { ...proportions, scores };
}

/** An interval is undefined if one of its limits is indistinguishable from a ratio of zero or infinity. */
function estimateLogIndices(
  proportions: CrossedDesign,
  chanceProportions: number[][],
  contrasts: number[][],
): CrossedEstimate[] {
  return estimateContrasts(buildLogIndexDesign(proportions, chanceProportions), contrasts).map((estimate) =>
    estimate.interval.every((limit) => Math.abs(limit) < Math.log(MAX_RATIO))
      ? estimate
      : { ...estimate, interval: [NaN, NaN] },
  );
}

const computeProportionInside = ({ inside, total }: RegionDwell): number => Math.min(1, sum(inside) / sum(total));

function computeRegionIndex(
  name: string,
  images: RegionProportions[],
  { conditions, isFixed }: RegionIndexParameters,
): RegionIndex {
  const runCount = isFixed ? 0 : images[0].networks.length / conditions.length || 0;
  const areas = images.map(({ area }) => area);
  const uniformProportions = images.map(({ evenShare: uniformProportion }) => uniformProportion);
  const imagesWithGaze = images.filter(({ people: humans }) => humans.participants.length > 0);
  const observers = [...conditions, ...(imagesWithGaze.length > 0 ? [HUMANS_LABEL] : [])];
  const scoredImages = images.map(({ people: humans, networks }) => ({ ...humans, networks }));
  const proportions = buildCrossedDesign(scoredImages, ({ networks, inside, total }) => [
    ...splitByCondition(networks, { conditions: conditions.length, runs: runCount }).map((value) => ({ value })),
    ...(imagesWithGaze.length > 0 ? [scoreRatio(inside, total)] : []),
  ]);
  const pairs = listContrastPairs(observers);
  const estimates = estimateLogIndices(
    proportions,
    observers.map((observer) => (observer === HUMANS_LABEL ? uniformProportions : areas)),
    buildMeanAndPairContrasts(observers.length, pairs),
  );
  const differences = estimates.splice(observers.length);

  const windows = (imagesWithGaze.at(0)?.windows ?? []).map((_, window) => {
    const windowDesign = buildCrossedDesign(
      images.map((image) => image.windows[window]),
      ({ inside, total }) => [scoreRatio(inside, total)],
    );
    const [estimate] = estimateLogIndices(windowDesign, [uniformProportions], [[1]]);
    return {
      ...toEstimateWithInterval(estimate, Math.exp),
      viewers: mean(imagesWithGaze.map((image) => image.windows[window].total.length)),
    };
  });

  const means = [...getMeansByImage(proportions)];
  const ratios = conditions.map((_, condition) =>
    means.map(([image, imageMeans]) => computeInsideOutsideRatios(imageMeans[condition], areas[image]).ofMeans),
  );
  const subject = { measure: `${name} index`, images: means.length };
  const againstChance = estimates.map((estimate, observer) =>
    buildCrossedFinding(`${observers[observer]} - chance`, estimate),
  );
  const pairwise = differences.map((estimate, pair) => buildCrossedFinding(pairs[pair].comparison, estimate));
  return {
    name,
    observers,
    windows,
    isRebuilt: images.some(({ isRebuilt }) => isRebuilt),
    estimates: estimates.map((estimate) => toEstimateWithInterval(estimate, Math.exp)),
    images: images.map(({ image, area, networks, mapPixelCounts, people: humans, windows }) => ({
      image,
      area,
      ...(isFixed && { mapPixelCounts }),
      networks: networks.map((proportion) => Math.min(1, proportion)),
      people: computeProportionInside(humans),
      windows: windows.map(computeProportionInside),
    })),
    meanMask: images[0].miniature.map((_, pixelIndex) => mean(images.map(({ miniature }) => miniature[pixelIndex]))),
    tests: [
      ...[againstChance, pairwise].flatMap((findings) => correctTestFamily(subject, 'bootstrap', findings)),
      ...runNormalityTests(subject, conditions, ratios),
      ...runUnpairedRankTests(subject, conditions, ratios),
    ],
  };
}

/** Fixed models that `summary` lists as sparse are omitted, because only images with a map from every model are analysed. */
export default function computeRegionIndices(
  settings: RegionIndexParameters,
  { groups, summary }: { groups: RegionProportions[][]; summary?: MetricSummary },
): RegionIndex[] {
  const isIncluded = (_: unknown, mapIndex: number): boolean =>
    !summary?.sparse.includes(settings.conditions[mapIndex]);
  const proportions = groups.flat().map((image) => ({
    ...image,
    networks: image.networks.filter(isIncluded),
    mapPixelCounts: image.mapPixelCounts?.filter(isIncluded),
  }));
  const conditions = settings.conditions.filter(isIncluded);
  return [...Map.groupBy(proportions, ({ name }) => name)]
    .sort(([first], [second]) => compareCodePoints(first, second))
    .map(([name, images]) => computeRegionIndex(name, images, { ...settings, conditions }));
}
