import { Option, type Command } from 'commander';
import { isRecipeName, RECIPE_NAMES, RECIPES } from '../recipes/registry.ts';
import { UserError } from '../utils/errors.ts';
import { collectOptionValues, parsePathArgument } from './arguments.ts';
import type { CliClient } from './api-client.ts';
import { formatStudyReport, formatStudySummary } from './format-results.ts';
import { loadStudyArgument } from './study-argument.ts';

/** The exit code of "collect" for a study that has neither finished nor failed. */
const STILL_QUEUED_EXIT_CODE = 2;

const createSlurmOptions = (): Option[] =>
  [
    new Option('--partition <name>', 'the partition'),
    new Option('--account <name>', 'the account to charge'),
    new Option('--time <limit>', 'each task’s time limit, such as 4:00:00 (default: the partition’s)'),
    new Option('--mem <size>', 'each task’s memory (default: 16G)'),
    new Option('--cpus <count>', 'each task’s cores (default: 4)').argParser(Number),
    new Option('--gpus <[type:]count>', 'GPUs for each task that runs a network; the others get none'),
    new Option('--gpu-partition <name>', 'another partition for the tasks with GPUs'),
    new Option('--sbatch <option>', 'one more option for sbatch, as in --sbatch=--qos=long').argParser(
      collectOptionValues,
    ),
    new Option('--gpu-sbatch <option>', 'the same, for the tasks with GPUs only').argParser(collectOptionValues),
    new Option('--tasks <count>', 'spread each array over this many tasks (default: by its work)').argParser(Number),
    new Option('--at-once <count>', 'the maximum number of concurrent tasks in one array').argParser(Number),
  ].map((option) => option.helpGroup('With --slurm:'));

export function addStudyCommands(program: Command, client: CliClient): void {
  const { api } = client;

  async function printResults({ name: study, recipe }: { name: string; recipe: string }): Promise<void> {
    if ((await api.project.overview())?.simulated) console.log('\nSimulated data: no person was recorded.');
    const text =
      isRecipeName(recipe) && RECIPES[recipe].hasSummary
        ? formatStudySummary(await api.studies.summary({ study }))
        : formatStudyReport(await api.studies.report({ study }));
    console.log(`\n${text}`);
  }

  program
    .command('demo')
    .description('create a project of simulated data and run its study, offline')
    .argument('<project>', 'the file to create', parsePathArgument)
    .action((project: string) =>
      client.runWithProject(project, 'create', async () => {
        await client.followJob(api.project.createDemo());
        await printResults({ name: 'guided-focus', recipe: 'guided-focus' });
      }),
    );

  const runCommand = program
    .command('run')
    .description('run a study, or resume it')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<study>', `a recipe (${RECIPE_NAMES.join(', ')}) or a YAML file`)
    .option('--option <key=value>', 'set one of the study’s options; the value is YAML', collectOptionValues)
    .option('--slurm', 'submit the unfinished steps to Slurm; "collect" merges the results')
    .action(async (project: string, argument: string, options: { option?: string[]; slurm?: boolean }) => {
      const { option = [], slurm, ...resources } = options;
      const slurmOnlyOption = createSlurmOptions().find((candidate) => candidate.attributeName() in resources);
      if (slurmOnlyOption && !slurm)
        throw new UserError(`--${slurmOnlyOption.name()} is for a cluster. Add --slurm, or leave it out.`);
      const study = await loadStudyArgument(argument, option);
      await client.runWithProject(project, 'write', async () => {
        if (slurm)
          return client.followJob(api.studies.cluster.submit({ study, options: resources }), { allowsDownloads: true });
        await client.followJob(api.studies.run(study), { allowsDownloads: true });
        await printResults(study);
      });
    });
  for (const option of createSlurmOptions()) runCommand.addOption(option);

  program
    .command('collect')
    .description('merge a cluster’s results into the project, and report the remaining steps')
    .argument('<project>', 'the project file', parsePathArgument)
    .action((project: string) =>
      client.runWithProject(project, 'write', async () => {
        await client.followJob(api.studies.cluster.collect());
        for await (const { jobs } of await api.jobs.watch()) {
          const collected = jobs.at(-1)?.collected;
          for (const study of collected?.finished ?? []) await printResults(study);
          if (collected?.isWaiting) process.exitCode = STILL_QUEUED_EXIT_CODE;
          return;
        }
      }),
    );

  program
    .command('cluster-task', { hidden: true })
    .argument('<directory>', 'the submission directory', parsePathArgument)
    .argument('<array>', 'the array name')
    .argument('<index>', 'the task index', Number)
    .action((submissionDirectory: string, array: string, index: number) =>
      client.followJob(api.studies.cluster.runTask({ directory: submissionDirectory, array, index })),
    );
}
