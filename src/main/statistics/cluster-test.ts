// The cluster permutation test of two time courses (Maris and Oostenveld 2007), with random images, runs and
// participants.
import { range } from 'es-toolkit';
import type { Random } from '../utils/random.ts';
import { computeCrossedEstimate } from './crossed-estimate.ts';
import { getEffectColumns, dropMissingScores, type CrossedScore } from './crossed-scores.ts';
import { mean } from './descriptive.ts';
import { normalQuantile } from './distributions.ts';

export interface TemporalCluster {
  /** The cluster's window indices are from `first` up to but not including `end`. */
  first: number;
  end: number;
  /** The signed sum of the windows' z values. */
  mass: number;
  p: number;
}

const Z_THRESHOLD = normalQuantile(0.975, 0, 1);
const MIN_P = 1e-300;

function findClusters(z: ArrayLike<number>): Omit<TemporalCluster, 'p'>[] {
  const clusters: Omit<TemporalCluster, 'p'>[] = [];
  for (let windowIndex = 0; windowIndex < z.length; windowIndex++) {
    if (!(Math.abs(z[windowIndex]) > Z_THRESHOLD)) continue;
    const last = clusters.at(-1);
    if (last?.end === windowIndex && last.mass * z[windowIndex] > 0)
      [last.end, last.mass] = [windowIndex + 1, last.mass + z[windowIndex]];
    else clusters.push({ first: windowIndex, end: windowIndex + 1, mass: z[windowIndex] });
  }
  return clusters;
}

/**
 * Returns the normalised contribution of each image, run and participant resample to each window's mean: [sources,
 * windows].
 */
function computeContributions(windows: CrossedScore[][]): Float64Array[] {
  const computeEffects = (
    effectKind: 'runs' | 'participantEffects',
    getDivisor: (count: number) => number,
  ): number[][] => {
    const means = windows.map((scores) => getEffectColumns(dropMissingScores(scores), effectKind).map(mean));
    const count = Math.max(...means.map(({ length }) => length));
    return means.map((windowMeans) =>
      range(count).map((index) => windowMeans[index] / Math.sqrt(getDivisor(count)) || 0),
    );
  };
  const runs = computeEffects('runs', (count) => count * (count - 1));
  const participants = computeEffects('participantEffects', (count) => count);
  const byWindow = windows.map((scores, windowIndex) => {
    const { length } = dropMissingScores(scores);
    const terms = [
      ...scores.map(({ value }) => value / length || 0),
      ...runs[windowIndex],
      ...participants[windowIndex],
    ];
    const norm = Math.sqrt(terms.reduce((total, term) => total + term ** 2, 0));
    return terms.map((term) => term / norm || 0);
  });
  return byWindow[0].map((_, sourceIndex) => Float64Array.from(byWindow, (terms) => terms[sourceIndex]));
}

/**
 * `windows` holds the differences, with shape [windows, images]. A window's z comes from its crossed test. A
 * permutation flips each image's sign in all windows at once. Runs and participants are too few to permute, so their
 * effects get normal multipliers.
 */
export function runClusterTest(
  windows: CrossedScore[][],
  participantDf: number,
  permutationCount: number,
  random: Random,
): TemporalCluster[] {
  const observed = findClusters(
    windows.map((scores) => {
      const { t, p } = computeCrossedEstimate(scores, participantDf);
      return -Math.sign(t) * normalQuantile(Math.max(p, MIN_P) / 2, 0, 1);
    }),
  );
  if (observed.length === 0) return [];
  const sources = computeContributions(windows);
  const z = new Float64Array(windows.length);
  const maxMasses = range(permutationCount).map(() => {
    z.fill(0);
    for (let sourceIndex = 0; sourceIndex < sources.length; sourceIndex++) {
      const factor = sourceIndex < windows[0].length ? 2 * random.below(2) - 1 : random.normal();
      for (let windowIndex = 0; windowIndex < z.length; windowIndex++)
        z[windowIndex] += factor * sources[sourceIndex][windowIndex];
    }
    return Math.max(0, ...findClusters(z).map(({ mass }) => Math.abs(mass)));
  });
  return observed.map((cluster) => ({
    ...cluster,
    p: (1 + maxMasses.filter((mass) => mass >= Math.abs(cluster.mass)).length) / (1 + permutationCount),
  }));
}
