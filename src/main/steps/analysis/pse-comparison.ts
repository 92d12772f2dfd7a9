// Fits the networks' psychometric curves in every condition, tests their PSEs against the participants', and ranks the networks.
import { chunk, range } from 'es-toolkit';
import { fitNetworkCurve, type PsychometricCurve } from '../../behaviour/curves.ts';
import { getConditionGroup } from '../../manipulations/conditions.ts';
import type { Explanations } from '../../saliency/explain.ts';
import { mean, computeMoments, dropMissingValues, variance, type Moments } from '../../statistics/descriptive.ts';
import type { PsychometricModel } from '../../statistics/psychometric.ts';
import { countOccurrences } from '../../utils/arrays.ts';
import { openSerializedFile, readFloat32Array, type SerializedFile } from '../../io/serialization.ts';
import type { ParticipantCurve } from './participant-curves.ts';
import { runPseTests, type PseTests } from './pse-tests.ts';

interface PseComparisonParameters {
  model: PsychometricModel;
  /** The minimum rise of a curve over the tested levels for it to have a PSE. */
  leastRise: number;
  margin: number | null;
  levels: number[];
  networks: string[];
  /** The index of the class that the high levels belong to, if it is known. */
  upper: number | null;
  /** The name of the participants' continuum. */
  compared: string | null;
  conditions: { name: string; reference: string | null }[];
  /** The conditions that the ranking uses. */
  ranked: string[];
}

/** An imported model's probabilities in the conditions that it has. Each run's are [level, category], flattened. */
export interface ImportedProbabilities {
  name: string;
  conditions: { condition: string; runs: number[][] }[];
}

/** One network or imported model in one condition. */
export interface PseCell {
  network: string;
  condition: string;
  runs: PsychometricCurve[];
  /** The mean over the runs that have a PSE; NaN unless more than half do. */
  pse: number;
  sd: number;
  /** The moments of the participants' PSEs in the reference condition. */
  people: Moments | null;
  familySize: number;
  tests: PseTests | null;
}

export interface PseRank {
  network: string;
  /** Starts at 1; equal distances have equal ranks. NaN if the network has no PSE in any ranked condition. */
  rank: number;
  /** The distance of a run's PSE from the participants' mean, in their SDs, averaged over conditions and then over runs. */
  distance: number;
  distanceByRun: number[];
  curvesWithPse: number;
}

export interface PseComparison {
  upper: number;
  isUpperGuessed: boolean;
  margin: number;
  /** By network and then by condition. Imported models come last, and may lack conditions. */
  cells: PseCell[];
  ranked: string[];
  /** Sorted by ascending distance. */
  ranking: PseRank[];
}

/** The default equivalence margin, as a fraction of the range of the tested levels. */
const DEFAULT_MARGIN_FRACTION = 0.1;

/** A curve with no PSE gets the largest distance that a PSE could have, so that a failed fit never improves a rank. */
function rankNetworks(cells: PseCell[], levels: number[]): PseRank[] {
  const scored = [...Map.groupBy(cells, ({ network }) => network)].map(([network, networkCells]) => {
    const computeDistance = ({ runs, people: humanMoments }: PseCell, run: number): number => {
      const { mean: humanMean = NaN, variance: humanVariance = NaN } = humanMoments ?? {};
      const candidates = runs[run].noPse ? [levels[0], levels[levels.length - 1]] : [runs[run].pse];
      return Math.max(...candidates.map((pse) => Math.abs(pse - humanMean))) / Math.sqrt(humanVariance);
    };
    const distanceByRun = networkCells[0].runs.map((_, run) =>
      mean(networkCells.map((cell) => computeDistance(cell, run))),
    );
    const curvesWithPse = networkCells.flatMap(({ runs }) => runs).filter(({ noPse }) => !noPse).length;
    return { network, distance: mean(distanceByRun), distanceByRun, curvesWithPse };
  });
  const computeRank = ({ distance, curvesWithPse }: (typeof scored)[number]): number =>
    curvesWithPse === 0 ? NaN : 1 + scored.filter((other) => other.distance < distance - 1e-9).length;
  return scored.map((entry) => ({ ...entry, rank: computeRank(entry) })).sort((a, b) => a.distance - b.distance);
}

/** `probes` is [network, run, condition], flattened. */
export default function comparePses(
  { model, leastRise: minRise, levels, networks, compared, conditions, ...options }: PseComparisonParameters,
  inputs: { people: ParticipantCurve[][]; probes: SerializedFile<Explanations>[]; imported?: ImportedProbabilities[] },
): PseComparison {
  const outputs = inputs.probes.map((file) => readFloat32Array(file, openSerializedFile(file).probabilities));
  const byNetwork = chunk(chunk(outputs, conditions.length), outputs.length / conditions.length / networks.length || 1);
  const entries = [
    ...networks.map((name, networkIndex) => ({
      name,
      conditions: conditions.map(({ name: condition }, index) => ({
        condition,
        runs: byNetwork[networkIndex].map((run): ArrayLike<number> => run[index]),
      })),
    })),
    ...(inputs.imported ?? []),
  ];
  // The ratio uses both outputs, because float32 cannot represent a probability that is very near 1.
  const computeProportions = (probabilities: ArrayLike<number>, upper: number): number[] =>
    range(levels.length).map(
      (level) => probabilities[2 * level + upper] / (probabilities[2 * level] + probabilities[2 * level + 1]),
    );
  const rises = entries
    .flatMap(({ conditions: tested }) => {
      const wholeFace = tested.find(({ condition }) => getConditionGroup(condition) === 'whole-face');
      return (wholeFace ?? tested[0]).runs;
    })
    .map((run) => computeProportions(run, 1))
    .map((proportions) => proportions[proportions.length - 1] - proportions[0]);
  const upper = options.upper ?? Number(mean(rises) >= 0);
  const margin = options.margin ?? DEFAULT_MARGIN_FRACTION * (levels[levels.length - 1] - levels[0]);
  const countByGroup = countOccurrences(
    entries.flatMap((entry) => entry.conditions.map(({ condition }) => getConditionGroup(condition))),
  );

  const cells = entries.flatMap(({ name: network, conditions: tested }) =>
    tested.map(({ condition, runs: runProbabilities }): PseCell => {
      const reference = conditions.find(({ name }) => name === condition)?.reference ?? null;
      const runs = runProbabilities.map((run) => {
        const points = computeProportions(run, upper).map((k, level) => ({ x: levels[level], k, n: 1 }));
        return fitNetworkCurve(points, model, minRise);
      });
      const pses = dropMissingValues(runs.map(({ pse }) => pse));
      const hasPse = pses.length > runs.length / 2;
      const group = inputs.people
        .flat()
        .filter((curve) => curve.continuum === compared && curve.condition === reference);
      const humanMoments = reference === null ? null : computeMoments(group.map(({ pse }) => pse));
      const familySize = countByGroup.get(getConditionGroup(condition)) ?? 0;
      return {
        network,
        condition,
        runs,
        people: humanMoments,
        familySize,
        pse: hasPse ? mean(pses) : NaN,
        sd: hasPse ? Math.sqrt(variance(pses)) : NaN,
        tests:
          hasPse && humanMoments && humanMoments.variance > 0
            ? runPseTests(pses, humanMoments, margin, familySize)
            : null,
      };
    }),
  );
  const rankedCells = cells.filter(
    ({ condition, people: humanMoments }) => options.ranked.includes(condition) && (humanMoments?.variance ?? 0) > 0,
  );
  const ranked = options.ranked.filter((name) => rankedCells.some(({ condition }) => condition === name));
  return {
    upper,
    isUpperGuessed: options.upper === null,
    margin,
    cells,
    ranked,
    ranking: rankNetworks(rankedCells, levels),
  };
}
