import type { RunExplanation } from './explain.ts';
import { createGazeCorrelator, getMapUpsampling, computeParticipantAgreement } from '../../metrics/similarity.ts';
import { argmax } from '../../statistics/descriptive.ts';
import { getMatrixRow } from '../../utils/arrays.ts';
import { assertImageIndices, checkImageOrder } from '../image-order.ts';
import { getGazeGridSize } from '../gaze/gaze-maps.ts';
import { splitMaps } from './map-sizes.ts';
import type { ProjectedGaze } from '../gaze/project-gaze.ts';

/** One run's scores, image by image. */
export interface RunScores {
  /** Absent from scores that were saved before indices were stored. */
  imageIndices?: Int32Array;
  predicted: Int32Array;
  isEmpty: Uint8Array;
  /** NaN where the saliency map is empty or there is no gaze. */
  r: Float64Array;
  /** [image, participant], flattened: the covariance of each participant's gaze map with the standardised saliency map. */
  agreement: Float64Array;
}

/** Returns `runs` after asserting that each one's scores are in the order of the images. */
export function checkScoreOrder(runs: RunScores[]): RunScores[] {
  for (const { imageIndices = [] } of runs) assertImageIndices(imageIndices);
  return runs;
}

/** `side` is only part of the step's key. The map sizes are read from the runs. */
export default function scoreRuns(
  _parameters: { side: number },
  { runs, gaze }: { runs: RunExplanation[]; gaze: ProjectedGaze[] },
): RunScores[] {
  const correlators = checkImageOrder(gaze).map(({ covariance, participants }) =>
    createGazeCorrelator(covariance, new Float64Array(participants.length).fill(1)),
  );
  const scores = runs.map((run): RunScores => {
    const { probabilities } = run;
    const maps = splitMaps(run, gaze.length);
    const images = gaze.map((imageGaze, imageIndex) => {
      const map = maps[imageIndex];
      const upsampling = getMapUpsampling(map, getGazeGridSize(imageGaze));
      const agreement = computeParticipantAgreement(map.values, imageGaze.projected, upsampling);
      return {
        imageIndex,
        predicted: argmax(getMatrixRow(probabilities, imageIndex, probabilities.length / gaze.length)),
        isEmpty: map.values.every((value) => value === 0),
        r: correlators[imageIndex](agreement),
        agreement,
      };
    });
    return {
      imageIndices: Int32Array.from(images, ({ imageIndex }) => imageIndex),
      predicted: Int32Array.from(images, ({ predicted }) => predicted),
      isEmpty: Uint8Array.from(images, ({ isEmpty }) => Number(isEmpty)),
      r: Float64Array.from(images, ({ r }) => r),
      agreement: Float64Array.from(images.flatMap(({ agreement }) => [...agreement])),
    };
  });
  return checkScoreOrder(scores);
}
