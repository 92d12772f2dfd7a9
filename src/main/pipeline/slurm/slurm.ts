// Runs Slurm's commands without a shell: every name and path is a separate argument.
import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { createFileError, UserError } from '../../utils/errors.ts';

/** Likeness uses these options to find its tasks and their logs. */
const RESERVED_OPTION_PATTERN = /^--(array|dependency|job-name|output|error|chdir|wrap|clusters?|wait|test-only)(=|$)/;

const sbatchOptionsSchema = z
  .array(
    z
      .string()
      .regex(/^--\w/, 'Give sbatch’s options in their long form, one at a time, as in --sbatch=--qos=long.')
      .refine((option) => !RESERVED_OPTION_PATTERN.test(option), {
        error: ({ input }) =>
          `The sbatch option ${String(input)} cannot be used: Likeness would lose track of its tasks.`,
      }),
  )
  .default([]);

const createCountSchema = (option: string): z.ZodNumber => {
  const message = `--${option} takes a whole number, from 1.`;
  return z.int(message).min(1, message);
};

export const slurmOptionsSchema = z.object({
  partition: z.string().optional(),
  account: z.string().optional(),
  time: z.string().optional(),
  mem: z.string().optional(),
  cpus: createCountSchema('cpus').optional(),
  gpus: z
    .string()
    .regex(/^([\w.-]+:)?[1-9]\d*$/, '--gpus takes a number, or a type and a number, as in a100:1.')
    .optional(),
  gpuPartition: z.string().optional(),
  sbatch: sbatchOptionsSchema,
  gpuSbatch: sbatchOptionsSchema,
  tasks: createCountSchema('tasks').optional(),
  atOnce: createCountSchema('at-once').optional(),
});

export type SlurmOptions = z.output<typeof slurmOptionsSchema>;

async function runSlurmCommand(program: string, ...args: string[]): Promise<string> {
  // A user's own filters would hide tasks, which would then be submitted twice.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(SQUEUE|SCANCEL)_/.test(name)));
  try {
    return (await promisify(execFile)(program, args, { env, maxBuffer: 2 ** 28 })).stdout;
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
    if (code === 'ENOENT') throw new UserError(`Slurm’s ${program} is not here. Run this on the cluster’s login node.`);
    throw new UserError(`${program} failed: ${(stderr?.trim() || message).replaceAll(`${program}: error: `, '')}`);
  }
}

export async function queryMaxArraySize(): Promise<number> {
  const limits = (await runSlurmCommand('scontrol', 'show', 'config')).matchAll(
    /(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)/g,
  );
  return Math.min(...[...limits].map(([, limit]) => Number(limit)));
}

/** A task that is completing may still write files, and is pending again if it was requeued, as after preemption. */
export type TaskPhase = 'waiting' | 'running' | 'suspended' | 'completing';

/** Slurm's job states and state flags. Any other state, such as CONFIGURING or SIGNALING, counts as running. */
const STATES_BY_PHASE: Record<Exclude<TaskPhase, 'running'> | 'ended', string[]> = {
  waiting: ['PENDING', 'EXPEDITING', 'REQUEUED', 'REQUEUE_FED', 'REQUEUE_HOLD', 'RESV_DEL_HOLD', 'SPECIAL_EXIT'],
  suspended: ['SUSPENDED', 'STOPPED'],
  completing: ['COMPLETING', 'STAGE_OUT'],
  ended: [
    'BOOT_FAIL',
    'CANCELLED',
    'COMPLETED',
    'DEADLINE',
    'FAILED',
    'NODE_FAIL',
    'OUT_OF_MEMORY',
    'PREEMPTED',
    'TIMEOUT',
  ],
};

function getPhase(state: string): TaskPhase | 'ended' {
  const phases = Object.keys(STATES_BY_PHASE) as (keyof typeof STATES_BY_PHASE)[];
  return phases.find((phase) => STATES_BY_PHASE[phase].includes(state)) ?? 'running';
}

export interface QueuedTask {
  /** The name of the task's array. */
  name: string;
  index: number;
  /** The id in Slurm's form, ARRAY_INDEX. */
  id: string;
  phase: TaskPhase;
  reason: string;
}

/** Returns the unfinished tasks of the arrays with these `names`. */
export async function listQueuedTasks(names: string[]): Promise<QueuedTask[]> {
  if (names.length === 0) return [];
  const listing = await runSlurmCommand(
    'squeue',
    '--all',
    '--array',
    '--noheader',
    `--name=${names.join()}`,
    '--format=%j|%F|%K|%T|%r',
  );
  return listing.split('\n').flatMap((line) => {
    const [name, array, index, state, reason] = line.trim().split('|');
    const phase = getPhase(state);
    if (!names.includes(name) || phase === 'ended') return [];
    return { name, index: Number(index), id: `${array}_${index}`, phase, reason };
  });
}

export async function cancelTasks(tasks: QueuedTask[]): Promise<void> {
  if (tasks.length > 0) await runSlurmCommand('scancel', ...tasks.map(({ id }) => id));
}

/** The script is the same for every study. A task keeps its cache with the results, because nodes may be unable to write to a home directory. */
const TASK_SCRIPT = `#!/bin/sh
export LIKENESS_HOME="$1"
shift
exec "$@" "$SLURM_ARRAY_TASK_ID"
`;

const DEFAULT_CPUS = 4;
const DEFAULT_MEMORY = '16G';

function buildResourceOptions(options: SlurmOptions, withGpus: boolean): string[] {
  const extra = [...options.sbatch, ...(withGpus ? options.gpuSbatch : [])];
  const hasOption = (pattern: RegExp): boolean => extra.some((option) => pattern.test(option));
  const settings = {
    nodes: 1,
    ntasks: 1,
    partition: (withGpus ? options.gpuPartition : undefined) ?? options.partition,
    account: options.account,
    time: options.time,
    // Slurm rejects two options that request the same resource.
    'cpus-per-task': options.cpus ?? (hasOption(/^--cpus-per-gpu/) ? undefined : DEFAULT_CPUS),
    mem: options.mem ?? (hasOption(/^--mem-per-/) || process.env.SBATCH_MEM_PER_NODE ? undefined : DEFAULT_MEMORY),
    gres: withGpus && !hasOption(/^--gpus/) ? `gpu:${options.gpus ?? 1}` : undefined,
  };
  return [...Object.entries(settings).flatMap(([key, value]) => (value ? `--${key}=${value}` : [])), ...extra];
}

export const getTaskLogPath = (directory: string, name: string, index: number | string): string =>
  join(directory, `${name}-${index}.log`);

export function assertUsableBySlurm(path: string): void {
  if (path.includes('\\'))
    throw createFileError(path, 'Slurm cannot name its logs below a path with a backslash. Move the project.');
}

interface ArrayRequest {
  name: string;
  tasks: number;
  withGpus: boolean;
  /** Ids of arrays or of single tasks, which must all succeed first. */
  after: string[];
  /** The directory of the script and the logs. */
  directory: string;
  home: string;
  /** Each task runs this command with its array index appended. */
  command: string[];
}

/** Returns the array's id. */
export async function submitArray(request: ArrayRequest, options: SlurmOptions): Promise<string> {
  const { name, tasks: taskCount, withGpus, after, directory, home, command } = request;
  const script = join(directory, 'task.sh');
  await writeFile(script, TASK_SCRIPT);
  const log = getTaskLogPath(directory.replaceAll('%', '%%'), name, '%a');
  const stdout = await runSlurmCommand(
    'sbatch',
    ...buildResourceOptions(options, withGpus),
    '--parsable',
    `--job-name=${name}`,
    `--chdir=${directory}`,
    `--output=${log}`,
    `--error=${log}`,
    `--array=0-${taskCount - 1}${options.atOnce ? `%${options.atOnce}` : ''}`,
    // By default a job whose dependency failed waits for ever.
    ...(after.length > 0 ? [`--dependency=afterok:${after.join(':')}`, '--kill-on-invalid-dep=yes'] : []),
    script,
    home,
    ...command,
  );
  // Some clusters' sbatch prints notices first.
  const id = /^(\d+)(;.*)?$/m.exec(stdout)?.[1];
  if (!id) throw new UserError(`sbatch gave no job id: ${stdout.trim()}`);
  return id;
}
