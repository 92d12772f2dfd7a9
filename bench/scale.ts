// Runs an experiment from import to export, at one size and at ten times that size.
import { cpSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createCommandBuilder } from './guided-focus.ts';
import { measureCommand, type BenchCommand, type ResourceUsage } from './measure.ts';
import { root } from './environment.ts';

export interface ScaleExperiment {
  name: string;
  /** Writes the input files into `directory`, and returns the arguments of each command in order. */
  prepare(directory: string, project: string, scaleFactor: number): Promise<Record<string, string[]>>;
  /** Checks the commands' output in `directory`, and writes what the window benchmark needs to `persistentDirectory`. */
  checkOutput(directory: string, scaleFactor: number, persistentDirectory: string): void;
}

const SCALE_FACTOR = Number(process.env.LIKENESS_SCALE ?? 10);
export const SCALE_FACTORS = [1, SCALE_FACTOR];
export const PROJECT_FILE_NAME = 'scale.likeness';
const MAX_MEGABYTES = 4000;
/** Repeated runs differ by this much, and larger tables fit the processor's caches less well. */
const TOLERANCE = 1.2;
const POLL_INTERVAL_MS = 250;

type Cost = ResourceUsage & { cpuSeconds: number };

/** The shell builtin `times` includes the CPU time of all of the command's descendants. */
async function measureCost({ program, args, env }: BenchCommand, timesPath: string): Promise<Cost> {
  const script = '"$@" && times > "$0"';
  const measures = await measureCommand(
    { program: 'sh', args: ['-c', script, timesPath, program, ...args], env },
    POLL_INTERVAL_MS,
  );
  const durations = [...readFileSync(timesPath, 'utf8').matchAll(/(\d+)m([\d.]+)s/g)];
  return { ...measures, cpuSeconds: durations.reduce((total, [, m, s]) => total + 60 * Number(m) + Number(s), 0) };
}

/** Returns the directory in which the project is saved for the window benchmark. */
export const getPersistentDirectory = ({ name }: ScaleExperiment, scaleFactor: number): string =>
  join(root, '.toolchain', `${name}-project-${scaleFactor}`);

export async function measureCosts(experiment: ScaleExperiment, scaleFactor: number): Promise<Record<string, Cost>> {
  const directory = mkdtempSync(join(tmpdir(), 'likeness-bench-'));
  try {
    const likeness = createCommandBuilder(directory);
    const project = join(directory, PROJECT_FILE_NAME);
    const persistentDirectory = getPersistentDirectory(experiment, scaleFactor);
    const costs: Record<string, Cost> = {};
    for (const [name, args] of Object.entries(await experiment.prepare(directory, project, scaleFactor))) {
      costs[name] = await measureCost(likeness(...args), join(directory, 'times.txt'));
      console.error(`${scaleFactor}x ${name}: ${JSON.stringify(costs[name])}`);
    }
    console.log(`${scaleFactor}x: the project has ${Math.round(statSync(project).size / 1e6)} MB.`);
    cpSync(project, join(persistentDirectory, PROJECT_FILE_NAME));
    experiment.checkOutput(directory, scaleFactor, persistentDirectory);
    return costs;
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** Growth is measured in CPU time, which other programs affect less than wall time. Exceeding a limit fails the run. */
export async function compareScales(experiment: ScaleExperiment): Promise<void> {
  const small = await measureCosts(experiment, 1);
  const large = await measureCosts(experiment, SCALE_FACTOR);
  const roundToTenth = (value: number): number => Number(value.toFixed(1));
  const rows = Object.entries(large).map(([name, { seconds, cpuSeconds, megabytes }]) => {
    const growth = cpuSeconds / small[name].cpuSeconds;
    const row = {
      '1x (s)': roundToTenth(small[name].seconds),
      [`${SCALE_FACTOR}x (s)`]: roundToTenth(seconds),
      '1x (CPU s)': roundToTenth(small[name].cpuSeconds),
      [`${SCALE_FACTOR}x (CPU s)`]: roundToTenth(cpuSeconds),
      growth: roundToTenth(growth),
      '1x (MB)': Math.round(small[name].megabytes),
      [`${SCALE_FACTOR}x (MB)`]: Math.round(megabytes),
      met: growth <= TOLERANCE * SCALE_FACTOR && megabytes < MAX_MEGABYTES,
    };
    return [name, row] as const;
  });
  console.table(Object.fromEntries(rows));
  if (rows.some(([, { met }]) => !met)) process.exitCode = 1;
}
