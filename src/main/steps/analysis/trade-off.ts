import { estimateContrasts, applyWilsonInterval } from '../../statistics/crossed-estimate.ts';
import type { ConditionMeasure } from './compare.ts';
import { buildAccuracyDesign } from './designs.ts';
import { analyseSimilarity, type SimilarityInputs } from './similarity-inputs.ts';
import {
  clampProportion,
  toEstimateWithInterval,
  buildMeanContrasts,
  type EstimateWithInterval,
  type AnalysisParameters,
} from './test-results.ts';

/** One estimate for each point of the trade-off curves, on the images that have a score at every point. */
export type TradeOff = Record<ConditionMeasure, EstimateWithInterval[]>;

export default function computeTradeOff(
  { conditions, labels }: AnalysisParameters & { labels: number[] },
  inputs: SimilarityInputs,
): TradeOff {
  const similarity = analyseSimilarity(inputs, conditions).estimateConditions();
  const accuracyDesign = buildAccuracyDesign(inputs.scores.flat(), labels, conditions.length);
  const accuracy = estimateContrasts(accuracyDesign, buildMeanContrasts(conditions.length)).map(applyWilsonInterval);
  return {
    similarity: similarity.map((estimate) => toEstimateWithInterval(estimate, Math.tanh)),
    accuracy: accuracy.map((estimate) => toEstimateWithInterval(estimate, clampProportion)),
  };
}
