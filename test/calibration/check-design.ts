import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { expect } from 'vitest';
import { root } from '../helpers/workspace.ts';
import { MAP_DESIGNS, PLANTED_EFFECT, summarizeSimulations, type SimulationResult } from './designs.ts';

const STUDY_COUNT = 1000;
const POWER_STUDY_COUNT = 100;
const MAX_REJECTION_RATE = 0.065;
const MIN_COVERAGE = 0.93;

/**
 * Asserts the error rates of one gaze design with each of the `MAP_DESIGNS`, for which `simulate` returns one result
 * each. Writes the rates, with the power, to test-results/calibration.
 */
export function checkDesigns(
  kind: string,
  simulate: (seed: number, settings: object) => SimulationResult[],
  { title, settings },
) {
  const nullStudies = range(STUDY_COUNT).map((seed) => simulate(seed, settings));
  const plantedStudies = range(POWER_STUDY_COUNT).map((seed) =>
    simulate(STUDY_COUNT + seed, { ...settings, ...PLANTED_EFFECT }),
  );
  const directory = join(root, 'test-results', 'calibration');
  mkdirSync(directory, { recursive: true });
  for (const [index, { title: mapTitle }] of MAP_DESIGNS.entries()) {
    const { rejectionRates, coverages } = summarizeSimulations(nullStudies.map((results) => results[index]));
    const power = summarizeSimulations(plantedStudies.map((results) => results[index])).rejectionRates;
    writeFileSync(
      join(directory, `${kind}, ${title}, ${mapTitle}.json`),
      JSON.stringify({ rejectionRates, coverages, power }, null, 2),
    );
    const highRejectionRates = Object.entries(rejectionRates).filter(([, rate]) => rate > MAX_REJECTION_RATE);
    const lowCoverages = Object.entries(coverages).filter(([, coverage]) => coverage < MIN_COVERAGE);
    expect(Object.values(rejectionRates).filter(Number.isFinite).length).toBeGreaterThan(3);
    expect.soft({ highRejectionRates, lowCoverages }, mapTitle).toEqual({ highRejectionRates: [], lowCoverages: [] });
  }
}
