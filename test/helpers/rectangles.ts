import { expect } from 'vitest';
import { computeOnDevice, computeRelativeErrors } from '../../bench/gpu/compare.ts';
import oracle from '../reference/oracles/rectangles.json' with { type: 'json' };

/** The maximum error of each kind of value, relative to the largest value of that kind. */
const TOLERANCES = {
  logits: 1e-4,
  features: 1e-4,
  'exported features': 1e-4,
  'map sizes': 0,
  'grad-cam': 2e-3,
  // Rounding flips a few ReLUs and maxima.
  'input gradient': 1e-2,
};

/** Compares `networks` on a wide and a tall image with PyTorch in double precision. */
export async function expectRectanglesToMatchPyTorch(device, networks: string[], environment = {}) {
  const groups = networks.map((network) => `rectangles of ${network}`);
  const results = await computeOnDevice(device, groups, environment);
  expect(results.device).toBe(device);
  const values = Object.assign({}, ...networks.map((network) => oracle.cases[network]));
  const errors = Object.entries(computeRelativeErrors(results, { values }));
  expect(errors).toHaveLength(12 * networks.length);
  expect(errors.filter(([name, error]) => !(error <= TOLERANCES[name.split(': ')[1]]))).toEqual([]);
}
