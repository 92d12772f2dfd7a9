import { Option, type Command } from 'commander';
import { isWeightsPath } from '../networks/weights/sources.ts';
import { CorruptProjectError } from '../project/errors.ts';
import { UserError } from '../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../shared/format.ts';
import { collectOptionValues, OVERWRITE_OPTION, parsePathArgument } from './arguments.ts';
import type { CliClient } from './api-client.ts';
import { printJson } from './output.ts';

type Renaming = [from: string, to: string];

type ExportOptions = Partial<
  Record<
    'bids' | 'codes' | 'names' | 'includeExcluded' | 'maps' | 'features' | 'heatMaps' | 'scanpaths' | 'overwrite',
    boolean
  >
>;

interface MergeOptions {
  same?: string[];
  rename?: string[];
  renameSet?: string[];
  restoreRemoved?: boolean;
}

function parseRenaming(argument: string): Renaming {
  const separatorIndex = argument.lastIndexOf('=');
  if (separatorIndex < 1) throw new UserError(`"${argument}" should be OLD=NEW.`);
  return [argument.slice(0, separatorIndex), argument.slice(separatorIndex + 1)];
}

export function addProjectCommands(program: Command, client: CliClient): void {
  const { api } = client;

  program
    .command('export')
    .description('write gaze maps, masks, and the tables, figures and report of every finished study')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<directory>', 'the output directory', parsePathArgument)
    .option('--bids', 'write the recordings as a BIDS data set instead, with codes and without excluded data')
    .option('--codes', 'replace participants’ names and dates with codes; the directory must be empty')
    .addOption(new Option('--names', 'keep participants’ names and dates in a BIDS data set').conflicts('codes'))
    .option('--include-excluded', 'keep excluded data in a BIDS data set')
    .addOption(new Option('--maps', 'also write each study’s gaze maps and models’ maps, as .npy').conflicts('bids'))
    .addOption(
      new Option('--features', 'also write the activations of each study’s networks, as .npy').conflicts('bids'),
    )
    .addOption(new Option('--heat-maps', 'also draw each gaze map over its image, as PNG').conflicts('bids'))
    .addOption(new Option('--scanpaths', 'also draw each trial’s fixations over its image, as JPEG').conflicts('bids'))
    .option(...OVERWRITE_OPTION)
    .action((project: string, outputDirectory: string, { names, codes, ...options }: ExportOptions) =>
      client.runWithProject(project, 'read', () =>
        client.followJob(api.project.export({ ...options, directory: outputDirectory, codes: names ? false : codes })),
      ),
    );

  program
    .command('codes')
    .description('show the code that each participant has in an export with --codes')
    .argument('<project>', 'the project file', parsePathArgument)
    .option('--json', 'print JSON')
    .action((project: string, { json }: { json?: boolean }) =>
      client.runWithProject(project, 'read', async () => {
        const pseudonyms = await api.project.codes();
        if (json) printJson(pseudonyms);
        else for (const { code, name } of pseudonyms) console.log(`${code}  ${name}`);
      }),
    );

  program
    .command('copy')
    .description('save a project under another name; its links still lead to the same images')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<copy>', 'the file to create', parsePathArgument)
    .action((project: string, outputPath: string) =>
      client.runWithProject(project, 'read', () => client.followJob(api.project.saveAs({ path: outputPath }))),
    );

  program
    .command('pack')
    .description('make a copy that holds the linked images and the studies’ weights, for an offline computer')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<copy>', 'the file to create', parsePathArgument)
    .option(
      '--weights <weights>',
      'also include these weights, by name or file, for a study that has not run yet',
      collectOptionValues,
    )
    .action((project: string, outputPath: string, options: { weights?: string[] }) => {
      const weights = options.weights?.map((name) => (isWeightsPath(name) ? parsePathArgument(name) : name));
      return client.runWithProject(project, 'read', () =>
        client.followJob(api.project.pack({ path: outputPath, weights }), { allowsDownloads: true }),
      );
    });

  program
    .command('merge')
    .description('add to a project what another one has; nothing in either is removed')
    .argument('<project>', 'the project to add to', parsePathArgument)
    .argument('<other>', 'the project to take from', parsePathArgument)
    .option('--same <participant>', 'this name means one person in both', collectOptionValues)
    .option(
      '--rename <old=new>',
      'the other project’s participant is someone else, and gets a new name',
      collectOptionValues,
    )
    .option('--rename-set <old=new>', 'merge a set of images under another name', collectOptionValues)
    .option('--restore-removed', 'also add what was removed from the project')
    .action((project: string, other: string, options: MergeOptions) => {
      const { same = [], rename = [], renameSet = [], restoreRemoved } = options;
      const participants = [...same.map((name): Renaming => [name, name]), ...rename.map(parseRenaming)];
      const sets = renameSet.map(parseRenaming);
      return client.runWithProject(project, 'write', () =>
        client.followJob(api.project.merge({ path: other, participants, sets, restoreRemoved })),
      );
    });

  program
    .command('compact')
    .description('reclaim the disk space of removed data')
    .argument('<project>', 'the project file', parsePathArgument)
    .option('--unused-results', 'also remove the results that no study uses')
    .action((project: string, { unusedResults = false }: { unusedResults?: boolean }) =>
      client.runWithProject(project, 'write', () => client.followJob(api.project.compact({ unusedResults }))),
    );

  program
    .command('recover')
    .description('copy the readable data of a damaged project into a new file, and report what was lost')
    .argument('<project>', 'the damaged file', parsePathArgument)
    .argument('<new>', 'the file to create', parsePathArgument)
    .action((project: string, outputPath: string) =>
      client.followJob(api.project.recover({ path: project, to: outputPath })),
    );

  program
    .command('check')
    .description('verify a project file and count what it holds')
    .argument('<project>', 'the project file', parsePathArgument)
    .option('--json', 'print JSON')
    .action(async (project: string, { json }: { json?: boolean }) => {
      const corruption = json && (await api.project.findCorruption({ path: project }));
      if (corruption) {
        printJson({ ok: false, problems: [corruption] });
        throw new CorruptProjectError(project, corruption);
      }
      await client.runWithProject(project, 'read', async () => {
        const result = await api.project.check();
        if (json) printJson(result);
        if (!result.ok) throw new CorruptProjectError(project, result.problems.slice(0, 5).join('; '));
        const { missingLinks, changedLinks } = result;
        if (missingLinks.length > 0)
          console.error(
            `Note: ${formatCount(missingLinks.length, 'linked image')} cannot be found: ${formatTruncatedList(missingLinks, 3)}. Locate them with "likeness images relink".`,
          );
        if (changedLinks.length > 0)
          console.error(
            `Note: ${formatCount(changedLinks.length, 'linked image has', 'linked images have')} been edited: ${formatTruncatedList(changedLinks, 3)}. Restore the originals, or run "likeness images accept-edits".`,
          );
        const contents = [
          formatCount(result.images, 'image'),
          formatCount(result.participants, 'participant'),
          formatCount(result.trials, 'trial'),
        ];
        if (!json) console.log(`${project} is valid: ${contents.join(', ')}.`);
      });
    });
}
