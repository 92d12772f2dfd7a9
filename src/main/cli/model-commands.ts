// Commands that import, list and remove models that were run elsewhere.
import { Option, type Command } from 'commander';
import { MAP_VALUE_KINDS, type MapSettings } from '../saliency/imported/map-settings.ts';
import { UserError } from '../utils/errors.ts';
import { foldCase } from '../utils/normalize-name.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import type { CliClient } from './api-client.ts';
import { collectOptionValues, parsePathArgument } from './arguments.ts';
import { PREFER_HELP } from './import-commands.ts';
import { formatAlignedTable, printJson } from './output.ts';

interface ModelOptions {
  name: string;
  set?: string;
  prefer?: string[];
  replace?: boolean;
}

function addModelOptions(command: Command): Command {
  return command
    .requiredOption('--name <name>', 'the model’s name in studies and results')
    .option('--set <name>', 'match images in this set only')
    .option('--prefer <image-or-directory>', PREFER_HELP, collectOptionValues)
    .option('--replace', 'replace an earlier import of this name for the same set');
}

export function addModelCommands(program: Command, importCommand: Command, client: CliClient): void {
  const { api } = client;

  addModelOptions(importCommand.command('maps'))
    .description('import the saliency maps of a model that was run elsewhere')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<directory>', '.npy files or greyscale images, named as the stimuli', parsePathArgument)
    .addOption(new Option('--values <kind>', 'what the maps hold').choices(MAP_VALUE_KINDS))
    .option('--stretch', 'accept maps of another aspect ratio, from a model that received the whole image squeezed')
    .action((project: string, directory: string, options: ModelOptions & MapSettings) =>
      client.runWithProject(project, 'write', () =>
        client.followJob(api.models.importMaps({ directory, ...options, preferredImages: options.prefer })),
      ),
    );

  addModelOptions(importCommand.command('predictions'))
    .description('import the responses or class probabilities of a model that was run elsewhere')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument(
      '<table>',
      'the columns "image", and "response" or "class" with "probability"; optionally "condition" and "run"',
      parsePathArgument,
    )
    .action((project: string, file: string, options: ModelOptions) =>
      client.runWithProject(project, 'write', () =>
        client.followJob(api.models.importPredictions({ file, ...options, preferredImages: options.prefer })),
      ),
    );

  const modelsCommand = program.command('models').description('list and remove a project’s imported models');

  modelsCommand
    .command('list')
    .description('list the imported maps and predictions')
    .argument('<project>', 'the project file', parsePathArgument)
    .option('--json', 'print JSON')
    .action((project: string, { json }: { json?: boolean }) =>
      client.runWithProject(project, 'read', async () => {
        const models = await api.models.list();
        const rows = models.map(({ name, kind, set, imageCount, details }) => [
          name,
          kind,
          set,
          String(imageCount),
          details.source,
        ]);
        if (json) printJson(models);
        else if (rows.length === 0) console.log('The project has no imported models.');
        else console.log(formatAlignedTable([['Name', 'Kind', 'Set', 'Images', 'Source'], ...rows]));
      }),
    );

  modelsCommand
    .command('remove')
    .description('remove a model’s imported maps and predictions')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<name>', 'the model’s name')
    .addOption(new Option('--only <kind>', 'remove only these').choices(['maps', 'predictions']))
    .action((project: string, name: string, { only }: { only?: string }) =>
      client.runWithProject(project, 'write', async () => {
        const candidates = (await api.models.list()).filter(({ kind }) => kind === (only ?? kind));
        const models = candidates.filter((model) => foldCase(model.name) === foldCase(name));
        if (models.length === 0) {
          const names = formatTruncatedList([...new Set(candidates.map((model) => model.name))], 20);
          throw new UserError(
            `The project has no imported ${only ?? 'model'} named "${name}". It has: ${names || 'none'}.`,
          );
        }
        await api.models.remove({ ids: models.map(({ id }) => id) });
        for (const model of models)
          console.log(`Removed the ${model.kind} of "${model.name}" for the set "${model.set}".`);
      }),
    );
}
