import { estimateContrasts, type CrossedDesign, type CrossedEstimate } from '../../statistics/crossed-estimate.ts';
import type { ProjectedGaze } from '../gaze/project-gaze.ts';
import type { RunScores } from '../saliency/score.ts';
import { buildDifferenceDesign, buildSimilarityDesign, poolRuns, type DesignSize } from './designs.ts';
import { buildCrossedFinding, buildMeanContrasts, listContrastPairs, type TestFinding } from './test-results.ts';

/** `scores` and `meanScores` hold every run of the first condition, then every run of the next. */
export interface SimilarityInputs {
  scores: RunScores[][];
  /** One entry for each condition. It is present if similarity is measured on each condition's mean map. */
  meanScores?: RunScores[][];
  gaze: ProjectedGaze[];
}

export interface SimilarityAnalysis {
  size: DesignSize;
  /** The scores are Fisher's z. */
  design: CrossedDesign;
  /** Returns each condition's similarity as Fisher's z, on `images` or by default on all images. */
  estimateConditions(images?: number[]): CrossedEstimate[];
  /** Tests each pair of conditions' mean difference in r. */
  testPairs(images?: number[]): TestFinding[];
}

export function analyseSimilarity(
  { scores, meanScores, gaze }: SimilarityInputs,
  conditions: string[],
): SimilarityAnalysis {
  const runs = (meanScores ?? scores).flat();
  const size = { conditions: conditions.length, runs: meanScores ? 0 : runs.length / conditions.length || 0 };
  const pooled = poolRuns(runs, gaze, size);
  const design = buildSimilarityDesign(pooled, size);
  let differenceDesign: CrossedDesign | undefined;
  return {
    size,
    design,
    estimateConditions: (images) => estimateContrasts(design, buildMeanContrasts(conditions.length), images),
    testPairs(images) {
      const pairs = listContrastPairs(conditions);
      differenceDesign ??= buildDifferenceDesign(pooled, size);
      const estimates = estimateContrasts(
        differenceDesign,
        pairs.map(({ contrast }) => contrast),
        images,
      );
      return estimates.map((estimate, pair) => ({
        ...buildCrossedFinding(pairs[pair].comparison, estimate),
        scale: 'r',
      }));
    },
  };
}
