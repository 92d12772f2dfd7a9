import { range } from 'es-toolkit';
import type { CrossedScore } from '../statistics/crossed-scores.ts';
import { dot, sum } from '../statistics/descriptive.ts';

type ErrorConsistency = Record<'accuracyA' | 'accuracyB' | 'observed' | 'expectedByChance' | 'kappa', number>;

/** `counts` is the 2 × 2 table of trials, indexed by 2a + b, where a and b are 1 for a correct response. */
function computeKappa(counts: number[]): ErrorConsistency {
  const trialCount = sum(counts);
  const accuracyA = (counts[2] + counts[3]) / trialCount;
  const accuracyB = (counts[1] + counts[3]) / trialCount;
  const observed = (counts[0] + counts[3]) / trialCount;
  const expectedByChance = accuracyA * accuracyB + (1 - accuracyA) * (1 - accuracyB);
  const kappa = observed === 1 ? 1 : (observed - expectedByChance) / (1 - expectedByChance);
  return { accuracyA, accuracyB, observed, expectedByChance, kappa };
}

function countOutcomes(outcomes: readonly number[]): number[] {
  const counts = [0, 0, 0, 0];
  for (const outcome of outcomes) counts[outcome]++;
  return counts;
}

/** Returns Cohen's kappa between two lists of correct (1) and incorrect (0) responses to the same trials (Geirhos, Meding and Wichmann 2020). */
export function computeErrorConsistency(a: readonly number[], b: readonly number[]): ErrorConsistency {
  return computeKappa(countOutcomes(a.map((correct, trial) => 2 * correct + b[trial])));
}

/** Kappa on fewer trials is mostly noise. */
export const MIN_SHARED_TRIAL_COUNT = 10;

/** Returns a pair's kappa, and the influence on it of each `shared` image. Returns null if both are always correct, or both always incorrect. */
function computeKappaWithInfluences(
  firstTrials: readonly number[],
  secondTrials: readonly number[],
  shared: number[],
): { kappa: number; influences: number[] } | null {
  const outcomes = shared.map((image) => 2 * firstTrials[image] + secondTrials[image]);
  const counts = countOutcomes(outcomes);
  const { expectedByChance, kappa } = computeKappa(counts);
  if (expectedByChance === 1) return null;
  // The jackknife over trials. The influence function understates the variance of a pair with few trials.
  const reducedKappas = counts.map((count, outcome) => {
    const reduced = computeKappa(counts.with(outcome, Math.max(0, count - 1)));
    return reduced.expectedByChance === 1 ? kappa : reduced.kappa;
  });
  const meanReducedKappa = dot(reducedKappas, counts) / shared.length;
  const scale = Math.sqrt((1 - 1 / shared.length) * firstTrials.length * (firstTrials.length - 1));
  const influences = outcomes.map((outcome) => scale * (meanReducedKappa - reducedKappas[outcome]));
  return { kappa, influences };
}

/** Sums over pairs of observers: of their kappas, and of each image's influence. */
interface KappaSum {
  pairCount: number;
  kappaTotal: number;
  influences: Float64Array;
}

/**
 * `participants` and `runs` are [observer, image], with NaN for an image that has no trial. Returns one score for each image.
 * Their mean is the mean kappa over all pairs of a participant and a run or, without `runs`, of two participants.
 */
export function computeConsistencyScores(participants: number[][], runs?: number[][]): CrossedScore[] {
  const imageCount = participants.at(0)?.length ?? 0;
  const partners = runs ?? participants;
  const createSum = (): KappaSum => ({ pairCount: 0, kappaTotal: 0, influences: new Float64Array(imageCount) });
  const total = createSum();
  const byParticipant = participants.map(createSum);
  const byPartner = (runs ?? []).map(createSum);
  // In a large experiment most pairs share no image, so pairs are found from the images.
  const partnersByImage = range(imageCount).map((): number[] => []);
  partners.forEach((trials, partner) =>
    trials.forEach((correct, image) => Number.isNaN(correct) || partnersByImage[image].push(partner)),
  );
  for (const [participantIndex, participantTrials] of participants.entries()) {
    const sharedWith = partners.map((): number[] => []);
    participantTrials.forEach((correct, image) => {
      if (!Number.isNaN(correct)) for (const partner of partnersByImage[image]) sharedWith[partner].push(image);
    });
    for (const [partner, shared] of sharedWith.entries()) {
      if (participantTrials === partners[partner] || shared.length < MIN_SHARED_TRIAL_COUNT) continue;
      const pair = computeKappaWithInfluences(participantTrials, partners[partner], shared);
      if (!pair) continue;
      const { kappa, influences } = pair;
      for (const kappaSum of [total, byParticipant[participantIndex], ...(runs ? [byPartner[partner]] : [])]) {
        kappaSum.pairCount++;
        kappaSum.kappaTotal += kappa;
        for (let trial = 0; trial < shared.length; trial++) kappaSum.influences[shared[trial]] += influences[trial];
      }
    }
  }
  // The jackknife's scale. Without `runs`, each participant is on both sides of the pairs, and at least three are needed.
  const participantCount = participants.length;
  const jackknifeScale = runs
    ? 1 / Math.sqrt(participantCount - 1)
    : (2 * Math.sqrt(participantCount - 1)) / (participantCount - 2);
  return range(imageCount).map((image) => {
    const computeScore = ({ pairCount: pairs, kappaTotal: kappas, influences }: KappaSum): number =>
      (kappas + influences[image]) / pairs;
    const value = computeScore(total);
    const computeDeviation = (kappaSum: KappaSum): number => computeScore(kappaSum) - value || 0;
    return {
      value,
      runs: byPartner.map(computeDeviation),
      participantEffects: Number.isFinite(jackknifeScale)
        ? byParticipant.map((participantSum) => jackknifeScale * computeDeviation(participantSum))
        : [],
    };
  });
}
