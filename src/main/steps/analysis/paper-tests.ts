// The tests that the guided-focus paper reports. Each takes one list of observations for each group.
import { computeClassicalAnova, runLeveneTest, computeWelchAnova, type FTest } from '../../statistics/anova.ts';
import { computeMoments } from '../../statistics/descriptive.ts';
import { runKruskalWallisTest } from '../../statistics/kruskal-wallis.ts';
import { computeRankAnova } from '../../statistics/rank-anova.ts';
import { runRankSumTest } from '../../statistics/rank-sum.ts';
import { runShapiroWilkTest } from '../../statistics/shapiro-wilk.ts';
import { runWelchTTest } from '../../statistics/t-tests.ts';
import { correctTestFamily, listContrastPairs, type TestSubject, type TestResult } from './test-results.ts';

const canCompare = (groups: unknown[][]): boolean => groups.length > 1 && groups.every(({ length }) => length > 1);

export function runNormalityTests(subject: TestSubject, names: string[], groups: number[][]): TestResult[] {
  const findings = groups.flatMap((values, group) => {
    const { W, p } = runShapiroWilkTest(values);
    return Number.isNaN(W) ? [] : [{ comparison: names[group], statisticName: 'W', statistic: W, p }];
  });
  return correctTestFamily(subject, 'Shapiro-Wilk', findings);
}

/** The observations are participants and runs. */
export function runMeanTests(subject: TestSubject, names: string[], groups: number[][]): TestResult[] {
  if (!canCompare(groups)) return [];
  const moments = groups.map(computeMoments);
  const buildOmnibusTest = (test: 'Levene' | 'Welch ANOVA', { F, df1, df2, p }: FTest, effect = {}): TestResult[] => {
    const description = {
      comparison: names.join(', '),
      observers: groups.map(({ length }) => length),
      statisticName: 'F',
    };
    return correctTestFamily(subject, test, [{ ...description, statistic: F, df: df1, df2, p, ...effect }]);
  };
  const pairwise = listContrastPairs(names).map(({ later, earlier, comparison }) => {
    const { t, df, p, d, meanDiff, ci } = runWelchTTest(moments[later], moments[earlier]);
    return {
      comparison,
      observers: [moments[later].n, moments[earlier].n],
      statisticName: 't',
      statistic: t,
      df,
      p,
      effectName: 'd',
      effectSize: d,
      difference: meanDiff,
      interval: ci,
    };
  });
  const effect = { effectName: 'eta-squared', effectSize: computeClassicalAnova(moments).etaSquared };
  return [
    ...buildOmnibusTest('Levene', runLeveneTest(groups)),
    ...buildOmnibusTest('Welch ANOVA', computeWelchAnova(moments), effect),
    ...correctTestFamily(subject, 'Welch t', pairwise),
  ];
}

/** The observations are images, which these tests treat as independent between groups. */
export function runUnpairedRankTests(subject: TestSubject, names: string[], groups: number[][]): TestResult[] {
  if (!canCompare(groups)) return [];
  const { H, df, p, etaSquaredH } = runKruskalWallisTest(groups);
  const overall = { comparison: names.join(', '), statisticName: 'H', statistic: H, df, p };
  // η² is a proportion of variance, although its estimate from H can be negative.
  const effectSize = Math.max(0, etaSquaredH);
  const pairwise = listContrastPairs(names).map(({ later, earlier, comparison }) => {
    const { W, p, r } = runRankSumTest(groups[later], groups[earlier]);
    return { comparison, statisticName: 'W', statistic: W, p, effectName: 'r', effectSize: r };
  });
  return [
    ...correctTestFamily(subject, 'Kruskal-Wallis', [{ ...overall, effectName: 'eta-squared', effectSize }]),
    ...correctTestFamily(subject, 'rank-sum', pairwise),
  ];
}

/** `levels` is [subgroup, image, condition], and `factor` is the name of the conditions' factor. */
export function runSubgroupRankTests(
  measure: string,
  split: string,
  levels: number[][][],
  factor = 'condition',
): TestResult[] {
  if (!canCompare(levels) || levels[0][0].length < 2) return [];
  const { between, within, interaction } = computeRankAnova(levels).ats;
  const effects = [
    { comparison: `${factor} (with ${split})`, ...within },
    { comparison: split, ...between },
    { comparison: `${factor} x ${split}`, ...interaction },
  ];
  const findings = effects.map((effect) => ({ ...effect, statisticName: 'ATS' }));
  return correctTestFamily({ measure, images: levels.flat().length }, 'ATS', findings);
}
