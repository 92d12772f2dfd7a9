import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getEngineEnvironment, type Device } from '../../src/main/engine/environment.ts';

/** Each network's name is a group too. */
export const SMALL_GROUPS = ['layers', 'small', 'matrix'];

export interface DeviceResults {
  device: Device;
  build: string;
  maxTensorElementCount: number;
  values: Record<string, number[]>;
}

/** Runs `checks.ts` in a separate process. */
export async function computeOnDevice(
  device: Device,
  groups: string[],
  environment: NodeJS.ProcessEnv = {},
): Promise<DeviceResults> {
  const env = { ...process.env, ...getEngineEnvironment(device, 'float32'), ...environment };
  const { stdout } = await promisify(execFile)(process.execPath, [join(import.meta.dirname, 'checks.ts'), ...groups], {
    env,
  });
  return JSON.parse(stdout) as DeviceResults;
}

/** Returns each result's maximum absolute error divided by the CPU's maximum magnitude, or NaN if it is missing or all zero. */
export function computeRelativeErrors(results: DeviceResults, cpu: DeviceResults): Record<string, number> {
  return Object.fromEntries(
    Object.entries(cpu.values).map(([name, expected]) => {
      const actual = results.values[name] as (number | null)[] | undefined;
      const maxError = Math.max(...expected.map((value, index) => Math.abs(value - (actual?.[index] ?? NaN))));
      return [name, maxError / Math.max(...expected.map(Math.abs))];
    }),
  );
}
