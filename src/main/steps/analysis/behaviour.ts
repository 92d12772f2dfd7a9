// Compares the responses of participants and networks to the test images: accuracy overall and by category, and confusions.
import { chunk, range } from 'es-toolkit';
import { estimateContrasts, getMeansByImage, applyWilsonInterval } from '../../statistics/crossed-estimate.ts';
import { mean } from '../../statistics/descriptive.ts';
import type { RunScores } from '../saliency/score.ts';
import { buildCrossedDesign, computeCorrectness, scoreRatio, splitByCondition } from './designs.ts';
import { runMeanTests } from './paper-tests.ts';
import {
  clampProportion,
  buildCrossedFinding,
  toEstimateWithInterval,
  buildMeanAndPairContrasts,
  correctTestFamily,
  listContrastPairs,
  HUMANS_LABEL,
  type EstimateWithInterval,
  type AnalysisParameters,
  type TestResult,
} from './test-results.ts';

export interface CategoryResponse {
  participant: string;
  path: string;
  /** An index into the test images, or -1. */
  image: number;
  label: number;
  /** The index of the chosen category; negative if the response names none. */
  answer: number;
  response: string | null;
  responseMs: number | null;
  block: string | null;
}

export interface BehaviourAnalysis {
  /** The conditions, and then `PEOPLE` if participants responded to any test image. */
  observers: string[];
  overall: EstimateWithInterval[];
  /** [category, observer]. */
  byCategory: EstimateWithInterval[][];
  /** [observer, run or participant]: the accuracy on the images that all observers have. */
  members: number[][];
  /** [observer, true category, response], as counts. The last column counts missing and other responses. */
  confusions: number[][][];
  decisions: CategoryResponse[];
  tests: TestResult[];
}

export const groupByParticipant = (responses: CategoryResponse[]): Map<string, CategoryResponse[]> =>
  Map.groupBy(responses, ({ participant }) => participant);

export const computeResponseAccuracy = (responses: CategoryResponse[]): number =>
  mean(responses.map(({ label, answer }) => Number(answer === label)));

function buildConfusionMatrix(responses: Pick<CategoryResponse, 'label' | 'answer'>[], classCount: number): number[][] {
  const counts = range(classCount).map(() => new Array<number>(classCount + 1).fill(0));
  for (const { label, answer } of responses) counts[label][answer < 0 ? classCount : answer]++;
  return counts;
}

export default function analyseBehaviour(
  { conditions, labels, classes: classCount }: AnalysisParameters & { labels: number[]; classes: number },
  { scores, decisions: responses }: { scores: RunScores[][]; decisions: CategoryResponse[] },
): BehaviourAnalysis {
  const allRuns = scores.flat();
  const runCount = allRuns.length / conditions.length || 0;
  const testResponses = responses.filter(({ image }) => image >= 0);
  const observers = [...conditions, ...(testResponses.length > 0 ? [HUMANS_LABEL] : [])];
  const correct = computeCorrectness(allRuns, labels);
  const byImage = Map.groupBy(testResponses, ({ image }) => image);
  const images = correct.map((runCorrectness, image) => {
    const responsesByParticipant = groupByParticipant(byImage.get(image) ?? []);
    return {
      participants: [...responsesByParticipant.keys()],
      right: Float64Array.from(responsesByParticipant.values(), computeResponseAccuracy),
      ofRuns: runCorrectness,
    };
  });
  const design = buildCrossedDesign(images, ({ right: accuracies, ofRuns: runCorrectness }) => [
    ...splitByCondition(runCorrectness, { conditions: conditions.length, runs: runCount }).map((value) => ({ value })),
    ...(testResponses.length > 0
      ? [
          scoreRatio(
            accuracies,
            accuracies.map(() => 1),
          ),
        ]
      : []),
  ]);

  const pairs = listContrastPairs(observers).filter(({ later }) => later === conditions.length);
  const categories = range(classCount).map((label) => range(labels.length).filter((image) => labels[image] === label));
  const [overall, ...byCategory] = [range(labels.length), ...categories].map((subset) =>
    estimateContrasts(design, buildMeanAndPairContrasts(observers.length, pairs), subset),
  );
  const toProportions = (estimates: typeof overall): EstimateWithInterval[] =>
    estimates
      .slice(0, observers.length)
      .map((estimate) => toEstimateWithInterval(applyWilsonInterval(estimate), clampProportion));

  const commonImages = [...getMeansByImage(design).keys()];
  const byCondition = chunk(range(allRuns.length), runCount || 1);
  const members = [
    ...byCondition.map((runIndices) => runIndices.map((run) => mean(commonImages.map((image) => correct[image][run])))),
    [...groupByParticipant(testResponses).values()].map(computeResponseAccuracy),
  ].slice(0, observers.length);
  const networkResponses = byCondition.map((runIndices) =>
    runIndices.flatMap((run) =>
      commonImages.map((image) => ({ label: labels[image], answer: allRuns[run].predicted[image] })),
    ),
  );
  const subject = { measure: 'accuracy', images: commonImages.length };
  const findings = pairs.map(({ comparison }, pair) =>
    buildCrossedFinding(comparison, overall[observers.length + pair]),
  );
  return {
    observers,
    members,
    decisions: responses,
    overall: toProportions(overall),
    byCategory: byCategory.map(toProportions),
    confusions: [...networkResponses, testResponses]
      .slice(0, observers.length)
      .map((responses) => buildConfusionMatrix(responses, classCount)),
    tests: [...correctTestFamily(subject, 'bootstrap', findings), ...runMeanTests(subject, observers, members)],
  };
}
