// Rank tests for repeated measures (Brunner, Domhof and Langer 2002), as nparLD's `f1.ld.f1` and, for one group,
// `ld.f1`.
import { range } from 'es-toolkit';
import { Matrix, pseudoInverse } from 'ml-matrix';
import { dot, mean, dropMissingValues, computeRanks, sum } from './descriptive.ts';
import { computeChiSquaredUpperTail, computeFUpperTail } from './distributions.ts';

type Effect = 'between' | 'within' | 'interaction';

export interface RankStatistic {
  statistic: number;
  df: number;
  p: number;
}

export interface RankAnova {
  /** The ANOVA-type statistic. */
  ats: Record<Effect, RankStatistic>;
  /** With Box's second degrees of freedom, for small groups. */
  atsBoxBetween: { statistic: number; df1: number; df2: number; p: number };
  wald: Record<Effect, RankStatistic>;
  /** The shape is [groups, levels]. */
  rankMeans: number[][];
  /** Relative treatment effects. */
  rte: { between: number[]; within: number[]; cells: number[][] };
}

export function runAnovaTypeTest(statistic: number, df: number): RankStatistic {
  return { statistic, df, p: computeChiSquaredUpperTail(statistic * df, df) };
}

/** The covariance of a group's mean ranks, level by level, from the subjects that have both levels. */
function computeMeanRankCovariance(levels: number[][]): Matrix {
  const deviations = levels.map((ranks) => {
    const centre = mean(ranks);
    return ranks.map((value) => value - centre);
  });
  const counts = levels.map((ranks) => dropMissingValues(ranks).length);
  return new Matrix(
    deviations.map((first, a) =>
      deviations.map((second, b) => {
        const products = dropMissingValues(first.map((value, subject) => value * second[subject]));
        return sum(products) / ((counts[a] - 1) * (counts[b] - 1) + products.length - 1);
      }),
    ),
  );
}

const createAveragingMatrix = (size: number): Matrix => Matrix.ones(size, size).div(size);
const createCentringMatrix = (size: number): Matrix => Matrix.eye(size).sub(createAveragingMatrix(size));

/** `groups` has shape [groups, subjects, levels]. NaN marks a missing value. */
export function computeRankAnova(groups: readonly number[][][]): RankAnova {
  const groupCount = groups.length;
  const levelCount = groups[0][0].length;
  const { ranks } = computeRanks(dropMissingValues(groups.flat(2)));
  let nextIndex = 0;
  const ranked = groups
    .map((subjects) => subjects.map((row) => row.map((value) => (Number.isNaN(value) ? NaN : ranks[nextIndex++]))))
    .map((subjects) => range(levelCount).map((level) => subjects.map((row) => row[level])));
  const rankMeans = ranked.map((levels) => levels.map(mean));
  const blocks = ranked.map(computeMeanRankCovariance);
  const covariance = Matrix.zeros(groupCount * levelCount, groupCount * levelCount);
  blocks.forEach((block, group) => covariance.setSubMatrix(block, group * levelCount, group * levelCount));

  const projections: Record<Effect, Matrix> = {
    between: createCentringMatrix(groupCount).kroneckerProduct(createAveragingMatrix(levelCount)),
    within: createAveragingMatrix(groupCount).kroneckerProduct(createCentringMatrix(levelCount)),
    interaction: createCentringMatrix(groupCount).kroneckerProduct(createCentringMatrix(levelCount)),
  };
  const testEffects = (test: (projection: Matrix, effect: Matrix) => RankStatistic): RankAnova['ats'] => {
    const [between, within, interaction] = Object.values(projections).map((projection) =>
      test(projection, projection.mmul(Matrix.columnVector(rankMeans.flat()))),
    );
    return { between, within, interaction };
  };
  const ats = testEffects((projection, effect) => {
    const product = projection.mmul(covariance);
    // Where an effect does not vary between subjects, its variance is rounding error.
    const effectVariance = product.trace() > 1e-9 * covariance.trace() ? product.trace() : NaN;
    return runAnovaTypeTest(effect.dot(effect) / effectVariance, effectVariance ** 2 / product.mmul(product).trace());
  });
  const wald = testEffects((projection, effect) => {
    const effectCovariance = projection.mmul(covariance).mmul(projection);
    const df = Math.round(projection.trace());
    const statistic =
      effectCovariance.trace() > 0
        ? effect.dot(pseudoInverse(effectCovariance, 1e-9 * effectCovariance.trace()).mmul(effect))
        : NaN;
    return { statistic, df, p: computeChiSquaredUpperTail(statistic, df) };
  });

  const groupVariances = blocks.map((block) => block.sum());
  const df2 =
    sum(groupVariances) ** 2 /
    dot(
      groupVariances,
      groupVariances.map((groupVariance, group) => groupVariance / (groups[group].length - 1)),
    );
  const { statistic, df: df1 } = ats.between;
  const cells = rankMeans.map((means) => means.map((value) => (value - 0.5) / ranks.length));
  return {
    ats,
    wald,
    rankMeans,
    atsBoxBetween: { statistic, df1, df2, p: computeFUpperTail(statistic, df1, df2) },
    rte: {
      between: cells.map(mean),
      within: range(levelCount).map((level) => mean(cells.map((row) => row[level]))),
      cells,
    },
  };
}
