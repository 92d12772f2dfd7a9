// Runs the metrics on one simulated study. For speed, maps are scored on a subsampled grid.
import { memoize } from 'es-toolkit';
import { createSplitHalfSampler } from '../../src/main/metrics/ceilings.ts';
import { computeDwellByParticipant } from '../../src/main/gaze/dwell.ts';
import { SubsampledGrid } from '../../src/main/metrics/subsampled-grid.ts';
import { createSquareSize, toSquareMap } from '../../src/main/geometry/fit.ts';
import { resizeBilinear } from '../../src/main/geometry/resize.ts';
import { METRIC_NAMES, METRICS } from '../../src/main/metrics/registry.ts';
import { addSpanGaze, createGazeSum } from '../../src/main/steps/gaze/gaze-spans.ts';
import { MetricTable } from '../../src/main/steps/analysis/metric-table.ts';
import { CENTRE_BIAS, OTHER_GAZE } from '../../src/main/steps/analysis/observers.ts';
import {
  createPrediction,
  createScoringContext,
  RESAMPLING_COUNTS,
  predictCentreBias,
  scorePredictions,
  scoreSpan,
} from '../../src/main/steps/analysis/span-scores.ts';
import { buildCrossedFinding } from '../../src/main/steps/analysis/test-results.ts';
import { getMatrixRow } from '../../src/main/utils/arrays.ts';
import { GAZE_DEFAULTS } from '../helpers/gaze.ts';
import { SIMULATED_MAP_SIZE, simulateGazeAndMaps } from '../helpers/simulated-study.ts';
import { CLUTTER_LEVELS, convertEstimate, MAP_DESIGNS, recordTest, type SimulationResult } from './designs.ts';

const UNIFORM_WEIGHT = 0.01;
const GROUP_COUNT = 24;
// An odd number of points along each axis keeps the grid symmetric.
const grid = new SubsampledGrid({ ...createSquareSize(227), sigma: GAZE_DEFAULTS.sigma }, 12);

const MAX_RUN_COUNT = 6;

/** The networks A and B, once for each level of clutter, and then the baselines. */
const listObservers = (runCount: number) => [
  ...CLUTTER_LEVELS.flatMap((clutter) => ['A', 'B'].map((name) => ({ name: `${name}${clutter}`, runs: runCount }))),
  ...[CENTRE_BIAS, OTHER_GAZE].map((name) => ({ name, runs: 0 })),
];

/** Scores the maps of every level of clutter and the most runs, because designs that differ only in these share their gaze. */
export function scoreStudy(seed: number, gazeSettings: object) {
  const { viewed, createMaps } = simulateGazeAndMaps(seed, { ...gazeSettings, runs: MAX_RUN_COUNT });
  const maps = CLUTTER_LEVELS.flatMap(createMaps);
  const spans = viewed.map((image) => ({ grid, participantDwells: computeDwellByParticipant(image, GAZE_DEFAULTS) }));
  const total = createGazeSum(grid.size, GROUP_COUNT);
  for (const [index, span] of spans.entries())
    for (const sum of [total, total.groups[index % GROUP_COUNT]]) addSpanGaze(sum, span);
  const splitParticipants = createSplitHalfSampler();
  return spans.map((span, imageIndex) => {
    const predict = (run) =>
      createPrediction(
        resizeBilinear(toSquareMap(getMatrixRow(run.maps, imageIndex, SIMULATED_MAP_SIZE ** 2)), grid),
        UNIFORM_WEIGHT,
      );
    const otherGaze = createPrediction(
      grid.computeGazeMap(spans[(imageIndex + 1) % spans.length].participantDwells),
      UNIFORM_WEIGHT,
    );
    const predictions = [...maps.map((runs) => runs.map(predict)), [predictCentreBias], [otherGaze]];
    const context = createScoringContext(span, total, UNIFORM_WEIGHT);
    const request = {
      span,
      total,
      imageIndex,
      predictions,
      splitParticipants,
      resampling: RESAMPLING_COUNTS.fullDuration,
      evenShare: UNIFORM_WEIGHT,
    };
    return {
      imageIndex,
      spans: [
        { ...scoreSpan(context, request), maps: new Float32Array(scorePredictions(context, predictions.flat())) },
      ],
    };
  });
}

/** Returns the images' scores without the rows of the runs from `runCount` on. */
function keepRuns(images, runCount: number) {
  const networkRowCount = 2 * CLUTTER_LEVELS.length * MAX_RUN_COUNT;
  const isKept = (row: number) => row >= networkRowCount || row % MAX_RUN_COUNT < runCount;
  return images.map(({ imageIndex, spans: [span] }) => ({
    imageIndex,
    spans: [{ ...span, maps: span.maps.filter((_, index) => isKept(Math.floor(index / METRIC_NAMES.length))) }],
  }));
}

/** Returns one result for each of the `MAP_DESIGNS`. `images` is the result of `scoreStudy`. */
export function analyseStudy(images): SimulationResult[] {
  const analyseRuns = memoize((runCount: number) => {
    const observers = listObservers(runCount);
    const table = new MetricTable(keepRuns(images, runCount), 0, observers);
    return { observers, table, estimates: table.estimateMetrics() };
  });
  return MAP_DESIGNS.map(({ settings: { runs: runCount, clutter } }) => {
    const { observers, table, estimates } = analyseRuns(runCount);
    const names = { A: `A${clutter}`, B: `B${clutter}`, [CENTRE_BIAS]: CENTRE_BIAS, [OTHER_GAZE]: OTHER_GAZE };
    const result: SimulationResult = { pValues: {}, estimates: {} };
    for (const measure of METRIC_NAMES) {
      const convert = METRICS[measure].kind === 'correlation' ? Math.atanh : undefined;
      for (const [label, name] of Object.entries(names)) {
        const index = observers.findIndex((observer) => observer.name === name);
        result.estimates[`${measure}: ${label}`] = convertEstimate(estimates[measure].scores[index], convert);
        result.estimates[`${measure}: share of ${label}`] = estimates[measure].shares[index];
      }
      for (const [later, earlier] of [
        ['B', 'A'],
        ['A', CENTRE_BIAS],
      ]) {
        const estimate = table.estimate(table.getDifferences([names[later], names[earlier]], measure));
        recordTest(result, { measure, ...buildCrossedFinding(`${later} - ${earlier}`, estimate) }, earlier === 'A');
      }
    }
    return result;
  });
}
