import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';

export interface BenchCommand {
  program: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** True if the program prints its own elapsed seconds, so that interpreter start-up is excluded. */
  selfTimed?: boolean;
}

/** Returns the resident memory of a process and its descendants, in MB. */
function measureTreeMemory(rootPid: number): number {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' });
  const rows = table
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const sumKilobytes = (subtreePid: number): number =>
    rows.reduce(
      (sum, [pid, parent, kilobytes]) =>
        sum + (pid === subtreePid ? kilobytes : parent === subtreePid ? sumKilobytes(pid) : 0),
      0,
    );
  return sumKilobytes(rootPid) / 1000;
}

export type ResourceUsage = Record<'seconds' | 'megabytes', number>;

/** Runs a command. Polling its memory takes time, so that happens only every `pollIntervalMs`, if given. */
export async function measureCommand(
  { program, args, env, selfTimed }: BenchCommand,
  pollIntervalMs?: number,
): Promise<ResourceUsage> {
  const startMs = performance.now();
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  let stderr = '';
  let stdout = '';
  let peakMegabytes = 0;
  child.stdout.on('data', (chunk: Buffer) => (stdout += chunk.toString()));
  child.stderr.on('data', (chunk: Buffer) => (stderr += chunk.toString()));
  const pollTimer =
    pollIntervalMs &&
    setInterval(() => (peakMegabytes = Math.max(peakMegabytes, measureTreeMemory(child.pid ?? -1))), pollIntervalMs);
  const [code] = (await once(child, 'close')) as [number | null];
  clearInterval(pollTimer);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stderr}`);
  const seconds = selfTimed ? Number(stdout.trim().split('\n').at(-1)) : (performance.now() - startMs) / 1000;
  return { seconds, megabytes: peakMegabytes };
}
