// Checks a GPU's results against the CPU's.
import { availableParallelism } from 'node:os';
import type { Device } from '../../src/main/engine/environment.ts';
import { computeOnDevice, computeRelativeErrors, SMALL_GROUPS, type DeviceResults } from './compare.ts';

/** In float32. Rounding flips a few ReLUs of a whole network, which changes its gradients and maps. */
const TOLERANCES = { layers: 1e-4, networks: 1e-3, 'their gradients and maps': 5e-2 };
type ResultKind = keyof typeof TOLERANCES;

function classifyResult(group: string, resultName: string): ResultKind {
  if (SMALL_GROUPS.includes(group)) return 'layers';
  return /gradients|grad-cam/.test(resultName) ? 'their gradients and maps' : 'networks';
}

interface Difference {
  name: string;
  kind: ResultKind;
  error: number;
}

function listDifferences(group: string, actual: DeviceResults, expected: DeviceResults): Difference[] {
  return Object.entries(computeRelativeErrors(actual, expected)).map(([name, error]) => ({
    name,
    kind: classifyResult(group, name),
    error,
  }));
}

const exceedsTolerance = ({ kind, error }: Difference): boolean => !(error < TOLERANCES[kind]);

export function findDisagreements(group: string, actual: DeviceResults, expected: DeviceResults): Difference[] {
  return listDifferences(group, actual, expected).filter(exceedsTolerance);
}

/** Runs several groups concurrently, because compilation dominates the time. `expected` is keyed by group. */
export async function checkAgreement(device: Device, expected: Record<string, DeviceResults>): Promise<boolean> {
  const errors: Difference[] = [];
  const groups = Object.keys(expected).values();
  let build = '';
  const checkGroups = async (): Promise<void> => {
    for (const group of groups) {
      const actual = await computeOnDevice(device, [group]);
      ({ build } = actual);
      errors.push(...listDifferences(group, actual, expected[group]));
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, checkGroups));
  const failures = errors.filter(exceedsTolerance);
  const maxErrors = [...Map.groupBy(errors, ({ kind }) => kind)].map(
    ([kind, members]) => `${kind} ${Math.max(...members.map(({ error }) => error)).toExponential(1)}`,
  );
  console.log(`${build}: ${errors.length - failures.length} of ${errors.length} results agree with the CPU’s.`);
  console.log(`Largest differences: ${maxErrors.join('; ')}.`);
  for (const { name, error } of failures) console.log(`  WRONG ${name}: ${error.toExponential(1)}`);
  return failures.length === 0;
}
