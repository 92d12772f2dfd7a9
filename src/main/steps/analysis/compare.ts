// The primary comparison of the conditions, and the paired rank tests that are reported with it.
import {
  estimateContrasts,
  getMeansByImage,
  applyWilsonInterval,
  type CrossedEstimate,
} from '../../statistics/crossed-estimate.ts';
import { runFriedmanTest } from '../../statistics/friedman.ts';
import { runSignedRankTest } from '../../statistics/signed-rank.ts';
import { buildAccuracyDesign } from './designs.ts';
import { analyseSimilarity, type SimilarityInputs } from './similarity-inputs.ts';
import {
  buildCrossedFinding,
  buildMeanAndPairContrasts,
  correctTestFamily,
  listContrastPairs,
  type AnalysisParameters,
  type TestResult,
} from './test-results.ts';

export type ConditionMeasure = 'similarity' | 'accuracy';

export interface ConditionComparison {
  /** One estimate for each condition. Similarity is Fisher's z, over the images that have a score in every condition. */
  estimates: Record<ConditionMeasure, CrossedEstimate[]>;
  commonImages: number[];
  tests: TestResult[];
}

/** `rows` is [image, condition], averaged over runs, so these tests ignore the variance between runs and participants. */
function runPairedRankTests(rows: number[][], conditions: string[]): TestResult[] {
  if (rows.length < 2 || conditions.length < 2) return [];
  const subject = { measure: 'similarity', images: rows.length };
  const getColumn = (condition: number): number[] => rows.map((row) => row[condition]);
  const { chiSquared, df, p, kendallW } = runFriedmanTest(rows);
  const overall = { comparison: conditions.join(', '), statisticName: 'chi-squared', statistic: chiSquared, df, p };
  const pairwise = listContrastPairs(conditions).map(({ later, earlier, comparison }) => {
    const { V, p, r } = runSignedRankTest(getColumn(later), getColumn(earlier));
    return { comparison, statisticName: 'V', statistic: V, p, effectName: 'r', effectSize: r };
  });
  return [
    ...correctTestFamily(subject, 'Friedman', [{ ...overall, effectName: 'Kendall’s W', effectSize: kendallW }]),
    ...correctTestFamily(subject, 'signed-rank', pairwise),
  ];
}

export default function compareConditions(
  { conditions, labels }: AnalysisParameters & { labels: number[] },
  inputs: SimilarityInputs,
): ConditionComparison {
  const similarity = analyseSimilarity(inputs, conditions);
  const pairs = listContrastPairs(conditions);
  const accuracyDesign = buildAccuracyDesign(inputs.scores.flat(), labels, conditions.length);
  const accuracy = estimateContrasts(accuracyDesign, buildMeanAndPairContrasts(conditions.length, pairs));
  const accuracyFindings = pairs.map(({ comparison }, pair) =>
    buildCrossedFinding(comparison, accuracy[conditions.length + pair]),
  );
  const means = getMeansByImage(similarity.design);
  return {
    estimates: {
      similarity: similarity.estimateConditions(),
      accuracy: accuracy.slice(0, conditions.length).map(applyWilsonInterval),
    },
    commonImages: [...means.keys()],
    tests: [
      ...correctTestFamily({ measure: 'similarity', images: labels.length }, 'bootstrap', similarity.testPairs()),
      ...correctTestFamily({ measure: 'accuracy', images: labels.length }, 'bootstrap', accuracyFindings),
      ...runPairedRankTests([...means.values()], conditions),
    ],
  };
}
