// Simulated participants with a known psychometric curve.
import { range } from 'es-toolkit';
import { fitParticipantCurve } from '../../src/main/behaviour/curves.ts';
import { mean } from '../../src/main/statistics/descriptive.ts';
import { createSeededRandom } from '../../src/main/utils/random.ts';
import { MORPH_LEVELS } from './drawn-faces.ts';

export const NO_LAPSE_MODEL = { shape: 'logistic', guess: 0, lapse: 0, maxRate: 0 } as const;
export const createLogisticCurve = (pse: number, slope: number) => (x: number) =>
  1 / (1 + Math.exp(-slope * (x - pse)));
export const simulateCurves = (getProbability, participantCount: number, model = NO_LAPSE_MODEL) => {
  const random = createSeededRandom('simulated');
  const sampleResponseCount = (x) => range(20).filter(() => random.uniform() < getProbability(x)).length;
  return range(participantCount).map(() =>
    fitParticipantCurve(
      MORPH_LEVELS.map((x) => ({ x, k: sampleResponseCount(x), n: 20 })),
      model,
      1000,
      random,
    ),
  );
};
export const computeCoverage = (curves, name: string, trueValue: number) =>
  mean(curves.map(({ intervals }) => Number(intervals[name][0] <= trueValue && trueValue <= intervals[name][1])));
