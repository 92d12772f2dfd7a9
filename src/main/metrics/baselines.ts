// The centre-bias baseline and the noise ceiling, against which every similarity is interpreted.
import { isNotNil, range } from 'es-toolkit';
import { createSquareSize, type SizedMap } from '../geometry/fit.ts';
import { GRID_SIZE } from '../geometry/grid.ts';
import type { Size } from '../geometry/placement.ts';
import { hasSameSize, resizeMap } from '../geometry/resize.ts';
import { computePearsonR, applySpearmanBrown } from '../statistics/correlation.ts';
import { mean } from '../statistics/descriptive.ts';
import { createSeededRandom } from '../utils/random.ts';
import { computeGroupCovariance } from '../gaze/covariance.ts';

const SPLIT_COUNT = 100;

export interface SplitHalfReliability {
  splitHalf: number;
  /** The score of a perfect model against this many participants. NaN if the split-half correlation is not positive. */
  ceiling: number;
}

/**
 * Correlates the gaze maps of two equal halves of the participants, over random splits. With an odd number of participants,
 * each split omits one. `covariance` is [participant, participant].
 */
export function computeReliability(covariance: Float64Array): SplitHalfReliability {
  // Seeded by the gaze itself, so that an image has one ceiling in every study and panel.
  const random = createSeededRandom('split-half', covariance.at(0)?.toPrecision(6) ?? '');
  const participantCount = Math.sqrt(covariance.length);
  const halfSize = Math.floor(participantCount / 2);
  const participantIndices = range(participantCount);
  const correlations = range(halfSize > 0 ? SPLIT_COUNT : 0).map(() => {
    const first = new Float64Array(participantCount);
    const second = new Float64Array(participantCount);
    const order = random.shuffle(participantIndices);
    for (let index = 0; index < halfSize; index++) first[order[index]] = second[order[halfSize + index]] = 1;
    const normProduct = Math.sqrt(
      computeGroupCovariance(covariance, first, first) * computeGroupCovariance(covariance, second, second),
    );
    return computeGroupCovariance(covariance, first, second) / normProduct;
  });
  const splitHalf = Math.min(1, mean(correlations));
  return {
    splitHalf,
    ceiling: splitHalf > 0 ? Math.sqrt(Math.min(1, applySpearmanBrown(splitHalf, participantCount / halfSize))) : NaN,
  };
}

/**
 * Returns each map's correlation with the mean of the other maps, which is the centre-bias baseline. Maps of different
 * sizes are averaged by relative position. `maps` is iterated three times, and need not fit in memory.
 */
export function computeCentreBiasScores(maps: Iterable<SizedMap | null>): number[] {
  const sizes = Array.from(maps, (map) => map && { width: map.width, height: map.height }).filter(isNotNil);
  const sumSize = getCommonGridSize(sizes);
  const total = new Float64Array(sumSize.width * sumSize.height);
  for (const map of maps) if (map) resizeMap(map, sumSize).forEach((value, pixelIndex) => (total[pixelIndex] += value));
  return Array.from(maps, (map) => {
    if (!map || sizes.length < 2) return NaN;
    const others = resizeMap(map, sumSize).map((value, pixelIndex) => total[pixelIndex] - value);
    return computePearsonR(map.values, resizeMap({ values: others, ...sumSize }, map));
  });
}

/** Returns the size at which maps of `sizes` are summed: their own if they are all equal, and otherwise a square grid. */
export function getCommonGridSize(sizes: readonly Size[]): Size {
  const first = sizes.at(0);
  return first && sizes.every((size) => hasSameSize(size, first))
    ? { width: first.width, height: first.height }
    : createSquareSize(GRID_SIZE);
}
