// Computes, for one group of test images, each run's similarity with the gaze in each time window.
import { chunk, range } from 'es-toolkit';
import { computeParticipantCovariance, getSmoothingKernels } from '../../gaze/covariance.ts';
import { computeDwellByWindow, createEqualWindows, hasReconstructedOnsets } from '../../gaze/dwell.ts';
import { getGazeGrid } from '../../gaze/maps.ts';
import { getMapUpsampling, projectDwells, standardizeMap } from '../../metrics/similarity.ts';
import { computeFisherZ } from '../../statistics/correlation.ts';
import { dotFloat64, sum } from '../../statistics/descriptive.ts';
import { getMatrixRow } from '../../utils/arrays.ts';
import { checkImageOrder, type IndexedByImage } from '../image-order.ts';
import type { PooledSimilarity } from './designs.ts';
import { loadGroupMaps, type ImageGroupInputs, type ImageGroupSettings } from './group-maps.ts';

export interface ImageWindows extends IndexedByImage {
  isRebuilt: boolean;
  windows: PooledSimilarity[];
}

function sumRows(rows: Float64Array[], width: number): Float64Array {
  const total = new Float64Array(width);
  for (const row of rows) for (let column = 0; column < width; column++) total[column] += row[column];
  return total;
}

export default function computeWindowScores(
  settings: ImageGroupSettings & { conditions: number },
  inputs: ImageGroupInputs,
): ImageWindows[] {
  const { windows: windowCount, conditions: conditionCount } = settings;
  const maps = loadGroupMaps(settings, inputs).map((imageMaps) => imageMaps.toArray());
  const images = inputs.images.map((image, indexInGroup) => {
    const grid = getGazeGrid(image, settings);
    const smoothing = getSmoothingKernels(grid);
    const [firstMap] = maps[indexInGroup];
    const upsampling = getMapUpsampling(firstMap, grid);
    const pixelCount = firstMap.values.length;
    // Correlation is linear in a standardised map and in a participant's gaze, so either can be summed first.
    const runs = maps[indexInGroup].map(({ values }) => standardizeMap(values, upsampling));
    const meanMaps = chunk(runs, runs.length / conditionCount || 1).map((conditionMaps) => {
      const nonEmptyMaps = conditionMaps.filter(([firstValue]) => !Number.isNaN(firstValue));
      return sumRows(nonEmptyMaps, pixelCount).map((total) => total / nonEmptyMaps.length);
    });
    const scored = computeDwellByWindow(image, settings, createEqualWindows(settings.durationMs, windowCount)).map(
      (participantDwells): PooledSimilarity => {
        const covariance = computeParticipantCovariance(participantDwells, smoothing);
        const projected = projectDwells(participantDwells, smoothing, upsampling);
        const gazeByParticipant = range(participantDwells.length).map((participantIndex) =>
          getMatrixRow(projected, participantIndex, pixelCount),
        );
        const pooledGaze = sumRows(gazeByParticipant, pixelCount);
        const gazeNorm = Math.sqrt(sum(covariance));
        return {
          participants: participantDwells.map(({ participant }) => participant),
          covariance,
          agreements: meanMaps.map((map) => Float64Array.from(gazeByParticipant, (gaze) => dotFloat64(map, gaze))),
          z: Float64Array.from(runs, (map) => computeFisherZ(dotFloat64(map, pooledGaze) / gazeNorm)),
        };
      },
    );
    return { imageIndex: settings.first + indexInGroup, isRebuilt: hasReconstructedOnsets(image), windows: scored };
  });
  return checkImageOrder(images, settings.first);
}
