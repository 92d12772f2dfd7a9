// Scores every observer's maps of one group of images on every metric, over the full viewing duration and in each time window.
import { computeReliability } from '../../metrics/baselines.ts';
import { createSplitHalfSampler } from '../../metrics/ceilings.ts';
import { hasReconstructedOnsets } from '../../gaze/dwell.ts';
import { getGazeGrid } from '../../gaze/maps.ts';
import type { SizedMap } from '../../geometry/fit.ts';
import { resizeMap } from '../../geometry/resize.ts';
import { computeFisherZ } from '../../statistics/correlation.ts';
import { METRIC_NAMES } from '../../metrics/registry.ts';
import { blurOnGrid, createSampledBlur } from '../../metrics/blur.ts';
import type { ProgressCallback } from '../../utils/progress.ts';
import { openSerializedFile } from '../../io/serialization.ts';
import { checkImageOrder, type IndexedByImage } from '../image-order.ts';
import type { ImageGaze } from '../gaze/gaze-maps.ts';
import { listGroupImages, type GroupPixels } from '../images/group-pixels.ts';
import { createSpanBuilder, type GroupedGazeSum, type SpanSettings } from '../gaze/gaze-spans.ts';
import { computeBaselineMaps } from './baseline-maps.ts';
import { getBlurFactor } from './blur-fit.ts';
import { loadGroupMaps, type ImageGroupInputs } from './group-maps.ts';
import { scoreLeaveOneOut } from './leave-one-out.ts';
import { createPixelScorer, getEpsilonWeight } from './pixel-scores.ts';
import {
  splitByObserver,
  CENTRE_BIAS,
  EDGES,
  NON_NETWORK_BASELINES,
  OTHER_GAZE,
  type MapObserver,
} from './observers.ts';
import {
  createPrediction,
  createScoringContext,
  RESAMPLING_COUNTS,
  predictCentreBias,
  scorePredictions,
  scoreSpan,
  type MapPredictor,
  type SpanScores,
} from './span-scores.ts';

interface MetricScoreParameters extends SpanSettings {
  /** The networks, in the order of the maps. */
  observers: MapObserver[];
  /** The index of the group's first image, and the number of images that the maps cover. */
  first: number;
  total: number;
  /** The weight of the uniform distribution that is mixed into a map before its logarithm is taken. */
  evenShare: number;
  /** The result of `getMetricsKey`. It only distinguishes step keys, so that cached scores have the current metrics. */
  metricsKey?: string;
  leaveOneOut?: true;
}

interface MetricScoreInputs extends ImageGroupInputs {
  gaze: ImageGaze[];
  otherGaze: ImageGaze[];
  pixels: GroupPixels;
  /** The gaze summed over all images, of which the scored ones come first. There is one sum for each span. */
  usual: GroupedGazeSum[];
}

export interface ImageMetricScores extends IndexedByImage {
  /** Whether the gaze times were reconstructed from fixation durations. */
  isRebuilt: boolean;
  /** The full viewing duration, and then each time window. */
  spans: SpanScores[];
  /** One participant against the rest over the full viewing duration, as a row of `SpanScores`. */
  leaveOneOut?: Float32Array;
}

export default function computeMetricScores(
  settings: MetricScoreParameters,
  inputs: MetricScoreInputs,
  onProgress: ProgressCallback,
): ImageMetricScores[] {
  const { evenShare, protocol } = settings;
  const buildSpans = createSpanBuilder(settings);
  const splitParticipants = createSplitHalfSampler();
  const networkMaps = loadGroupMaps(settings, inputs);
  const rgbImages = listGroupImages(inputs.pixels);
  const observers = [...settings.observers, ...NON_NETWORK_BASELINES];
  const trainingImageIndices = new Set(inputs.maps.flatMap(openSerializedFile).flatMap((run) => run.seen ?? []));
  const images = inputs.images.map((image, indexInGroup) => {
    onProgress({ fraction: indexInGroup / inputs.images.length });
    const imageIndex = settings.first + indexInGroup;
    const grid = getGazeGrid(image, settings);
    const getFactor = (name: string): number => getBlurFactor(inputs.blur, name, imageIndex);
    const spans = buildSpans(image).map((span) =>
      getFactor(CENTRE_BIAS) > 0
        ? { ...span, blurCentreBias: createSampledBlur(span.grid, grid, getFactor(CENTRE_BIAS)) }
        : span,
    );
    const [fullGridWeight, subsampledWeight] = [grid, spans[1].grid].map((size) =>
      protocol ? getEpsilonWeight(image, size) : evenShare,
    );
    const [fullGridContext, fullDurationContext, ...windows] = spans.map((span, spanIndex) =>
      trainingImageIndices.has(imageIndex)
        ? null
        : createScoringContext(span, inputs.usual[spanIndex], spanIndex === 0 ? fullGridWeight : subsampledWeight),
    );
    const { positions: allPositions } = inputs.usual[0];
    const scorePixels =
      fullGridContext && allPositions && createPixelScorer(image, { context: fullGridContext, grid, allPositions });
    // Each map is scored at full resolution immediately and then subsampled, because there may be hundreds of them.
    const prepareMap = (map: SizedMap | null, isModel = false): { scores: number[]; predict: MapPredictor } => {
      const resized = fullGridContext && map && resizeMap(map, grid);
      return {
        scores:
          scorePixels && map && isModel
            ? scorePixels(map)
            : scorePredictions(fullGridContext, [createPrediction(resized, fullGridWeight, protocol)]),
        predict: createPrediction(resized && spans[1].grid.subsample(resized), subsampledWeight, protocol),
      };
    };
    const { otherGaze, edges } = computeBaselineMaps(inputs.otherGaze[indexInGroup], rgbImages[indexInGroup], grid);
    const maps = [
      ...networkMaps[indexInGroup].map((map) => prepareMap(map, true)),
      { scores: scorePredictions(fullGridContext, [predictCentreBias]), predict: predictCentreBias },
      prepareMap(otherGaze && blurOnGrid(otherGaze, grid, getFactor(OTHER_GAZE))),
      prepareMap(blurOnGrid(edges, grid, getFactor(EDGES))),
    ];
    const predictions = maps.map(({ predict }) => predict);
    const scored = [fullDurationContext, ...windows].map((context, index): SpanScores => {
      const isFullDuration = index === 0;
      const scores = scoreSpan(context, {
        span: spans[index + 1],
        total: inputs.usual[index + 1],
        imageIndex,
        predictions: splitByObserver(observers, predictions),
        splitParticipants,
        resampling: isFullDuration ? RESAMPLING_COUNTS.fullDuration : RESAMPLING_COUNTS.window,
        evenShare: subsampledWeight,
      });
      // For the full duration, CC uses the same noise ceiling as every other result.
      if (isFullDuration && scores.halves.length > 0)
        scores.bounds[METRIC_NAMES.length + METRIC_NAMES.indexOf('cc')] = computeFisherZ(
          computeReliability(inputs.gaze[indexInGroup].covariance).ceiling || 0,
        );
      const rows = isFullDuration ? maps.flatMap((map) => map.scores) : scorePredictions(context, predictions);
      return { ...scores, maps: new Float32Array(rows) };
    });
    const leaveOneOut =
      settings.leaveOneOut && scoreLeaveOneOut(fullDurationContext, { span: spans[1], imageIndex, evenShare });
    return { imageIndex, isRebuilt: hasReconstructedOnsets(image), spans: scored, ...(leaveOneOut && { leaveOneOut }) };
  });
  return checkImageOrder(images, settings.first);
}
