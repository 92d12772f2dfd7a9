import { range } from 'es-toolkit';
import { estimateContrasts } from '../../statistics/crossed-estimate.ts';
import { concatFloat32 } from '../../utils/arrays.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { createNameCanonicalizer } from '../../utils/normalize-name.ts';
import { openSerializedFile, readFloat64Arrays, type SerializedFile } from '../../io/serialization.ts';
import type { Split } from './subgroups.ts';
import { checkImageOrder } from '../image-order.ts';
import { buildSimilarityDesign, type PooledSimilarity } from './designs.ts';
import {
  toEstimateWithInterval,
  buildMeanContrasts,
  type EstimateWithInterval,
  type AnalysisParameters,
} from './test-results.ts';
import type { ImageWindows } from './window-scores.ts';

export interface TimeWindowResult {
  /** The number of participants for each image. */
  viewersByImage: Int32Array;
  /** One estimate for each condition, as r. */
  overall: EstimateWithInterval[];
  /** [split, level, condition]. */
  splits: EstimateWithInterval[][][];
  /** [image, condition, run], as Fisher's z. */
  z: Float32Array;
}

export interface TimeCourse {
  isRebuilt: boolean;
  windows: TimeWindowResult[];
}

export default function computeTimeCourse(
  { conditions, runs: runCount, splits }: AnalysisParameters & { runs: number; splits: Split[] },
  { groups }: { groups: SerializedFile<ImageWindows[]>[] },
  onProgress: ProgressCallback,
): TimeCourse {
  // All windows together would take gigabytes in a large study, so they are read one at a time.
  // Participant names are interned, because every window of every image repeats them.
  const internName = createNameCanonicalizer([], (name) => name);
  const images = groups.flatMap((file) =>
    openSerializedFile(file).map(({ imageIndex, isRebuilt, windows }) => ({
      file,
      imageIndex,
      isRebuilt,
      windows: windows.map((window) => ({ ...window, participants: window.participants.map(internName) })),
    })),
  );
  checkImageOrder(images);

  const subsets = [range(images.length), ...splits.flatMap(({ levels }) => levels.map((level) => level.images))];
  const windows = images[0].windows.map((_, window, { length }): TimeWindowResult => {
    onProgress({ fraction: window / length });
    const pooledImages = images.map((image): PooledSimilarity => {
      const { participants, ...byteRanges } = image.windows[window];
      const [covariance, z, ...agreements] = readFloat64Arrays(image.file, [
        byteRanges.covariance,
        byteRanges.z,
        ...byteRanges.agreements,
      ]);
      return { participants, covariance, z, agreements };
    });
    const design = buildSimilarityDesign(pooledImages, { conditions: conditions.length, runs: runCount });
    const [overall, ...levels] = subsets.map((subset) =>
      estimateContrasts(design, buildMeanContrasts(conditions.length), subset).map((estimate) =>
        toEstimateWithInterval(estimate, Math.tanh),
      ),
    );
    return {
      viewersByImage: Int32Array.from(pooledImages, ({ participants }) => participants.length),
      overall,
      splits: splits.map((split) => levels.splice(0, split.levels.length)),
      z: concatFloat32(pooledImages.map(({ z }) => new Float32Array(z))),
    };
  });
  return { isRebuilt: images.some(({ isRebuilt }) => isRebuilt), windows };
}
