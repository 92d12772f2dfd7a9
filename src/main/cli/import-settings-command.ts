import { Option, type Command } from 'commander';
import type { ImportSettings } from '../gaze/import-settings.ts';
import { UserError } from '../utils/errors.ts';
import { quoteName } from '../../shared/format.ts';
import { parsePathArgument } from './arguments.ts';
import type { CliClient } from './api-client.ts';
import { printJson } from './output.ts';

interface SettingsOptions {
  rename?: string;
  remove?: boolean;
  reset?: boolean;
  json?: boolean;
}

function formatSettings({ name, layouts, mapping }: ImportSettings): string {
  const layoutLines = layouts.map(
    ({ family, description }) => `  For:     ${family} (${description ?? 'layout not saved'})`,
  );
  return [name, ...layoutLines, `  Mapping: ${JSON.stringify(mapping)}`].join('\n');
}

export function addImportSettingsCommand(program: Command, client: CliClient): void {
  const api = client.api.gaze.settings;
  program
    .command('import-settings')
    .description('list, rename or remove the mappings that a project has saved for importing gaze')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('[name]', 'the settings to rename or remove')
    .addOption(new Option('--rename <new-name>', 'give them another name').conflicts(['remove', 'reset']))
    .addOption(new Option('--remove', 'remove them; imported recordings do not change').conflicts('reset'))
    .option('--reset', 'remove all import settings')
    .option('--json', 'print the list as JSON')
    .action(async (project: string, name: string | undefined, { rename, remove, reset, json }: SettingsOptions) => {
      const needsName = rename !== undefined || remove === true;
      if (needsName !== (name !== undefined))
        throw new UserError('Give the name of the import settings together with --rename or --remove.');
      await client.runWithProject(project, needsName || reset ? 'write' : 'read', async () => {
        if (name !== undefined && rename !== undefined) {
          await api.rename({ name, newName: rename });
          console.log(`Renamed ${quoteName(name)} to ${quoteName(rename)}.`);
        } else if (remove ?? reset) {
          const names = await api.remove({ name: name ?? null });
          console.log(`Removed ${names.length > 0 ? names.map(quoteName).join(', ') : 'nothing'}.`);
        } else if (json) printJson(await api.list());
        else console.log((await api.list()).map(formatSettings).join('\n') || 'The project has no import settings.');
      });
    });
}
