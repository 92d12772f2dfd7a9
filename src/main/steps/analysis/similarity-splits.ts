// Estimates similarity within each subgroup, and runs the paper's tests of similarity.
import { chunk } from 'es-toolkit';
import { correlateMaps, getMapUpsampling } from '../../metrics/similarity.ts';
import { compareOverlappingCorrelations } from '../../statistics/correlation-tests.ts';
import { averageCorrelations } from '../../statistics/correlation.ts';
import { getMeansByImage } from '../../statistics/crossed-estimate.ts';
import { mean } from '../../statistics/descriptive.ts';
import { getGazeGridSize } from '../gaze/gaze-maps.ts';
import { locateMaps } from '../saliency/map-sizes.ts';
import type { Split } from './subgroups.ts';
import type { RunExplanation } from '../saliency/explain.ts';
import { runNormalityTests, runSubgroupRankTests, runUnpairedRankTests } from './paper-tests.ts';
import { analyseSimilarity, type SimilarityInputs } from './similarity-inputs.ts';
import {
  toEstimateWithInterval,
  correctTestFamily,
  listContrastPairs,
  type EstimateWithInterval,
  type AnalysisParameters,
  type TestSubject,
  type TestResult,
} from './test-results.ts';

export interface SimilaritySplits {
  /** [split, level, condition], as r. */
  estimates: EstimateWithInterval[][][];
  tests: TestResult[];
}

export default function analyseSubgroupSimilarity(
  { conditions, splits }: AnalysisParameters & { splits: Split[]; side: number },
  inputs: SimilarityInputs & { maps: RunExplanation[][] },
): SimilaritySplits {
  const similarity = analyseSimilarity(inputs, conditions);
  const means = getMeansByImage(similarity.design);
  const getRows = (images: number[]): number[][] =>
    images.flatMap((image) => (means.has(image) ? [means.get(image) ?? []] : []));
  const getColumns = (rows: number[][]): number[][] =>
    conditions.map((_, condition) => rows.map((row) => row[condition]));
  const pairs = listContrastPairs(conditions);

  // [pair of conditions, image]: the mean correlation between the maps of runs that have the same number.
  const runs = inputs.maps.flat();
  const locations = runs.length > 0 ? locateMaps(runs[0].maps.length, inputs.gaze.length, runs[0].mapSizes) : [];
  const maps = chunk(runs, Math.max(1, similarity.size.runs));
  const mapCorrelations = pairs.map(({ later, earlier }) =>
    locations.map((location, image) => {
      const upsampling = getMapUpsampling(location, getGazeGridSize(inputs.gaze[image]));
      const getMap = (condition: number, run: number): Float32Array =>
        maps[condition][run].maps.subarray(location.offset, location.offset + location.width * location.height);
      return averageCorrelations(
        maps[0].map((_, run) => correlateMaps(getMap(later, run), getMap(earlier, run), upsampling)),
      );
    }),
  );

  const runPaperTests = (images: number[], subset?: string): TestResult[] => {
    const scoredImages = images.filter((image) => means.has(image));
    const columns = getColumns(getRows(scoredImages));
    const subject: TestSubject = { measure: 'similarity', subset, images: scoredImages.length };
    const overlapping = pairs.map(({ later, earlier, comparison }, pair) => {
      const [rJK, rJH] = [later, earlier].map((condition) => Math.tanh(mean(columns[condition])));
      const rKH = averageCorrelations(scoredImages.map((image) => mapCorrelations[pair][image]));
      const { hittner2003, zou2007 } = compareOverlappingCorrelations({ rJK, rJH, rKH, n: scoredImages.length });
      const statistics = { statistic: hittner2003.z, p: hittner2003.p, difference: rJK - rJH, interval: zou2007.ci };
      return { comparison, statisticName: 'z', ...statistics };
    });
    return [
      ...runUnpairedRankTests(subject, conditions, columns),
      ...correctTestFamily(subject, 'Hittner', scoredImages.length > 3 ? overlapping : []),
    ];
  };

  const overall = { measure: 'similarity', images: means.size };
  const splitTests = splits.flatMap(({ name, levels, isExploratory }) => {
    if (isExploratory) return [];
    const findings = levels.flatMap(({ title, images }) =>
      similarity.testPairs(images).map((finding) => ({ ...finding, subset: title })),
    );
    const nonEmptyLevels = levels.map(({ images }) => getRows(images)).filter(({ length }) => length > 1);
    return [
      ...correctTestFamily(overall, 'bootstrap', findings),
      ...runSubgroupRankTests('similarity', name, nonEmptyLevels),
      ...levels.flatMap(({ title, images }) => runPaperTests(images, title)),
    ];
  });
  return {
    estimates: splits.map(({ levels }) =>
      levels.map(({ images }) =>
        similarity.estimateConditions(images).map((estimate) => toEstimateWithInterval(estimate, Math.tanh)),
      ),
    ),
    tests: [
      ...runNormalityTests(overall, conditions, getColumns([...means.values()])),
      ...runPaperTests([...means.keys()]),
      ...splitTests,
    ],
  };
}
