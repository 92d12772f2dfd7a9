// Runs the metric steps on given gaze and maps, without a project.
import type { GazeMapSettings } from '../../src/main/gaze/maps.ts';
import { getGridSize, type SizedMap } from '../../src/main/geometry/fit.ts';
import type { Size } from '../../src/main/geometry/placement.ts';
import { serialize } from '../../src/main/io/serialization.ts';
import computeMetricScores from '../../src/main/steps/analysis/metric-scores.ts';
import summarizeMetrics from '../../src/main/steps/analysis/metric-summary.ts';
import computeGazeMaps from '../../src/main/steps/gaze/gaze-maps.ts';
import { chooseSumGrid } from '../../src/main/steps/gaze/gaze-spans.ts';
import computeGazeSums from '../../src/main/steps/gaze/gaze-sums.ts';
import { buildGroupPixels } from '../../src/main/steps/images/group-pixels.ts';
import { encodeMapSizes } from '../../src/main/steps/saliency/map-sizes.ts';
import { concatFloat32 } from '../../src/main/utils/arrays.ts';
import { createPresentation } from './gaze.ts';
import type { TestWorkspace } from './workspace.ts';

export interface ScoredImage extends Size {
  /** [participant][fixation], in the image's pixels and in ms. */
  fixations: Record<'x' | 'y' | 'duration', number>[][];
  map: SizedMap;
}

const ignoreProgress = () => undefined;

/** Scores the images' maps as the observer `Model`. */
export function scoreMaps(
  workspace: TestWorkspace,
  scoredImages: ScoredImage[],
  gazeSettings: GazeMapSettings,
  { windows = 1, evenShare = 0.01, leaveOneOut = undefined as true | undefined } = {},
) {
  const images = scoredImages.map(({ width, height, fixations }) => ({
    width,
    height,
    viewings: fixations.map((scanpath, index) => createPresentation(`p${index}`, scanpath)),
  }));
  const maps = scoredImages.map(({ map }) => map);
  const run = { maps: concatFloat32(maps.map(({ values }) => values)), mapSizes: encodeMapSizes(maps) };
  const settings = { ...gazeSettings, windows, sumGrid: chooseSumGrid(images, gazeSettings) };
  const observers = [{ name: 'Model', runs: 0 }];
  const gaze = computeGazeMaps(gazeSettings, { images });
  const rgbImages = images
    .map((image) => getGridSize(image, gazeSettings.fit))
    .map((size) => ({ ...size, pixels: new Uint8Array(3 * size.width * size.height).fill(200, 0, 30_000) }));
  const scores = computeMetricScores(
    { ...settings, observers, first: 0, total: images.length, evenShare, leaveOneOut },
    {
      images,
      gaze,
      otherGaze: [...gaze.slice(1), gaze[0]],
      pixels: buildGroupPixels(rgbImages),
      maps: [{ path: workspace.write('maps', serialize([run])) }],
      usual: computeGazeSums(settings, { images, earlier: [] }),
    },
    ignoreProgress,
  );
  const { durationMs, protocol } = gazeSettings;
  return summarizeMetrics(
    { observers, comparisons: [], durationMs, draws: 200, seed: 1, protocol },
    { groups: [scores] },
    ignoreProgress,
  );
}
