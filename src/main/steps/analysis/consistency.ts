// Error consistency: whether networks and participants make errors on the same images.
import { range, uniq } from 'es-toolkit';
import { computeCrossedEstimate } from '../../statistics/crossed-estimate.ts';
import {
  IDENTITY_SCALE,
  normalizeToCeiling,
  createFixedScore,
  dropMissingScores,
  type CrossedScore,
} from '../../statistics/crossed-scores.ts';
import { mean } from '../../statistics/descriptive.ts';
import { SIGNED_UNIT_RANGE } from '../../statistics/distributions.ts';
import { computeConsistencyScores } from '../../metrics/error-consistency.ts';
import type { RunExplanation } from '../saliency/explain.ts';
import { computeResponseAccuracy, groupByParticipant, type CategoryResponse } from './behaviour.ts';
import { getPredictedLabels, splitByObserver, type MapObserver } from './observers.ts';
import { toEstimateWithInterval, limitEstimate, type EstimateWithInterval } from './test-results.ts';

export interface ConsistencyAnalysis {
  participants: number;
  /** Kappa between participants: on the networks' images, which is the noise ceiling, and on all images that they saw. */
  people: EstimateWithInterval;
  peopleOnAll: EstimateWithInterval;
  /** `share` is kappa divided by the noise ceiling. */
  networks: { name: string; accuracy: number; kappa: EstimateWithInterval; share: EstimateWithInterval }[];
  /** For each of the networks' images, the proportion of participants who responded correctly. */
  rightByImage: number[];
  accuracies: [participant: string, accuracy: number][];
}

/** Returns [participant, image]: 1 if the first trial of the image was correct, 0 if not, and NaN if there was none. */
function buildCorrectnessMatrix<Key>(
  responses: CategoryResponse[],
  images: Key[],
  getKey: (response: CategoryResponse) => Key,
): number[][] {
  return [...groupByParticipant(responses).values()]
    .map(
      (participantResponses) =>
        new Map(
          participantResponses
            .toReversed()
            .map((response) => [getKey(response), Number(response.answer === response.label)]),
        ),
    )
    .map((correctByImage) => images.map((image) => correctByImage.get(image) ?? NaN))
    .filter((trials) => !trials.every(Number.isNaN));
}

export default function analyseErrorConsistency(
  /** With `firstOnly`, each list in `runs` holds one network's layers, which all have the same predictions. */
  { observers, labels, firstOnly }: { observers: MapObserver[]; labels: number[]; firstOnly?: true },
  { runs, decisions: responses }: { runs: RunExplanation[][]; decisions: CategoryResponse[] },
): ConsistencyAnalysis {
  const allPredictions = runs
    .flatMap((layerRuns) => (firstOnly ? layerRuns[0] : layerRuns))
    .map((run) => getPredictedLabels(run, labels.length));
  const classifiers = allPredictions.filter((predictions) => !predictions.every(Number.isNaN));
  const images = range(labels.length).filter((image) =>
    classifiers.every((predictions) => !Number.isNaN(predictions[image])),
  );
  const humanTrials = buildCorrectnessMatrix(responses, images, ({ image }) => image);
  const allHumanTrials = buildCorrectnessMatrix(responses, uniq(responses.map(({ path }) => path)), ({ path }) => path);
  const estimateMean = (scores: CrossedScore[], { length } = humanTrials): EstimateWithInterval =>
    toEstimateWithInterval(computeCrossedEstimate(scores, length - 1), IDENTITY_SCALE.transform);
  const estimateKappa = (scores: CrossedScore[], participants = humanTrials): EstimateWithInterval =>
    limitEstimate(estimateMean(scores, participants), SIGNED_UNIT_RANGE);
  const ceiling = computeConsistencyScores(humanTrials);
  const networks = splitByObserver(observers, allPredictions).map((networkPredictions, observerIndex) => {
    const { name, runs: runCount } = observers[observerIndex];
    const networkTrials = networkPredictions.map((predictions) =>
      images.map((image) => (Number.isNaN(predictions[image]) ? NaN : Number(predictions[image] === labels[image]))),
    );
    const scores = computeConsistencyScores(humanTrials, networkTrials).map((score) =>
      runCount > 0 ? score : { ...score, runs: [] },
    );
    const hasPositiveCeiling = mean(dropMissingScores(ceiling).map(({ value }) => value)) > 0;
    const normalizedScores = hasPositiveCeiling
      ? normalizeToCeiling(
          scores,
          scores.map(() => createFixedScore(0)),
          ceiling,
          IDENTITY_SCALE,
        )
      : [];
    return {
      name,
      accuracy: mean(networkTrials.flat()),
      kappa: estimateKappa(scores),
      share: estimateMean(normalizedScores),
    };
  });
  const participantTrials = buildCorrectnessMatrix(responses, range(labels.length), ({ image }) => image);
  return {
    participants: humanTrials.length,
    people: estimateKappa(ceiling),
    peopleOnAll: estimateKappa(computeConsistencyScores(allHumanTrials), allHumanTrials),
    networks,
    accuracies: [...groupByParticipant(responses)].map(([name, participantResponses]) => [
      name,
      computeResponseAccuracy(participantResponses),
    ]),
    rightByImage: labels.map((_, image) => mean(participantTrials.map((trials) => trials[image]))),
  };
}
