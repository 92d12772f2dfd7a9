// A real one-node Slurm, and a workspace whose commands run in its network namespace, which has only loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TestWorkspace } from './workspace.ts';
import { waitUntil } from './processes.ts';

export async function startSlurm(workspace: TestWorkspace) {
  const namespaces = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const script = join(import.meta.dirname, 'one-node-slurm.sh');
  const daemons = spawn('unshare', [...namespaces, 'sh', script, workspace.path('slurm')]);
  const ended = once(daemons, 'close');
  let stderr = '';
  daemons.stderr.on('data', (chunk) => (stderr += chunk));
  await waitUntil(() => daemons.exitCode !== null || existsSync(workspace.path('slurm/slurmd.pid')));
  if (daemons.exitCode !== null)
    throw new Error(`Slurm did not start. It needs root, and the packages slurm-wlm, munge and iproute2.\n${stderr}`);

  const enterNamespace = ['nsenter', `--target=${daemons.pid}`, '--net'];
  const env = { ...workspace.env, SLURM_CONF: workspace.path('slurm/slurm.conf') };
  const runCommand = (...command: string[]) =>
    execFileSync(enterNamespace[0], [...enterNamespace.slice(1), ...command], {
      env: { ...process.env, ...env },
      encoding: 'utf8',
    });
  await waitUntil(() => runCommand('sinfo', '--noheader', '--format=%T').trim() === 'idle');
  return {
    call: runCommand,
    login: Object.assign(Object.create(workspace), {
      env,
      command: [...enterNamespace, ...workspace.command],
    }) as TestWorkspace,
    /** Returns every Slurm task that has not ended. */
    queue: () =>
      runCommand('squeue', '--array', '--noheader', '--format=%i|%j|%T|%P|%b')
        .split('\n')
        .filter(Boolean)
        .map((line) => line.split('|'))
        .map(([id, name, state, partition, gres]) => ({ id, name, state, partition, gres })),
    async stop() {
      daemons.stdin.end();
      await ended;
    },
  };
}
