// The small simulated project on a real Slurm, with names that a shell or Slurm would misinterpret if unescaped.
// Slurm only counts its GPUs, so the networks run on the CPU.
import { globSync, mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import Database from 'better-sqlite3';
import { afterAll, beforeAll } from 'vitest';
import { TestWorkspace } from './workspace.ts';
import { startSlurm } from './slurm.ts';
import { waitUntil } from './processes.ts';
import { writeSmallStudy } from './small-study.ts';

export const SPECIAL_CATEGORY_NAMES = {
  cat: '<img src=x onerror=alert(1)>',
  car: '=1+1 $(touch ran)',
  flower: '../../x',
};
export const SPECIAL_DIRECTORY_NAME = 'études 100%a %j $(touch ran) "\'';
/** The number of threads can change the rounding. */
const SLURM_ARGS = ['--slurm', '--cpus', String(availableParallelism())];

/** Registers the hooks that start and stop Slurm. `slurm` is usable once they have run. */
export function useSlurmWorkspace() {
  const workspace = new TestWorkspace();
  const slurm = {} as Awaited<ReturnType<typeof startSlurm>>;
  beforeAll(async () => {
    const starting = startSlurm(workspace).then((started) => Object.assign(slurm, started));
    const { images, regions, recordings, stimuli } = await writeSmallStudy(workspace);
    const rows = stimuli.map(({ path }) => `${path},${SPECIAL_CATEGORY_NAMES[path.split('/')[0]]}\n`);
    const table = workspace.write('names.csv', `file,category\n${rows.join('')}`);
    await workspace.run('import', 'stimuli', 'gaze.likeness', images, '--metadata', table, '--regions', regions);
    await workspace.run('import', 'gaze', 'gaze.likeness', ...recordings);
    mkdirSync(workspace.path(SPECIAL_DIRECTORY_NAME));
    await starting;
  });
  afterAll(async () => {
    await slurm.stop?.();
    workspace.remove();
  });

  const copyProject = (name: string, from = 'gaze.likeness') =>
    workspace.copy(from, `${SPECIAL_DIRECTORY_NAME}/${name}.likeness`);
  const submit = async (project: string, ...args: string[]) => {
    const { stdout } = await slurm.login.run('run', project, ...args, ...SLURM_ARGS);
    return { stdout, jobs: [...stdout.matchAll(/Job (\d+),/g)].map(([, id]) => id) };
  };
  const collect = (project: string) => slurm.login.start('collect', project).ended;
  const waitForEmptyQueue = () => waitUntil(() => slurm.queue().length === 0);
  const listClusterFiles = (project: string, pattern: string) =>
    globSync(pattern, { cwd: workspace.path(`${project}-cluster`) }).map((name) =>
      workspace.path(`${project}-cluster`, name),
    );

  /** Returns the project's steps and studies, with the digests that cover every byte of every result. */
  function loadContents(project: string) {
    const database = new Database(workspace.path(project), { readonly: true });
    const queries = [
      'SELECT key, task, parameters, inputs, device, engine, digest FROM steps ORDER BY key',
      'SELECT name, document, weights_digest, manifest FROM studies',
    ];
    const [steps, studies] = queries.map((query) => database.prepare(query).all());
    database.close();
    return { steps, studies };
  }

  /** Runs the study with a separate cache, so that the cluster cannot reuse its results. */
  async function runLocally(project: string, ...args: string[]) {
    const isolatedWorkspace = Object.assign(Object.create(workspace), {
      env: { ...workspace.env, LIKENESS_HOME: workspace.path('other home') },
    });
    await isolatedWorkspace.run('run', project, ...args);
    return loadContents(project);
  }

  return {
    lab: workspace,
    slurm,
    fresh: copyProject,
    submit,
    collect,
    waitForEmptyQueue,
    listClusterFiles,
    contents: loadContents,
    runLocally,
  };
}
