import '../utils/disable-maglev.ts';
import { join } from 'node:path';
import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { describeError, InterruptedError } from '../utils/errors.ts';
import { logMessage, logFailure, readLog, startLog } from '../utils/log.ts';
import { addInspectCommand } from './inspect-command.ts';
import { openWindow } from './open-window.ts';

startLog('command line');

const program = new Command('likeness')
  .description(manifest.description)
  .version(manifest.version)
  .hook('preAction', (_program, command) => logMessage(`command: ${command.name()}`))
  .argument('[project]', 'a project to open in the window')
  .action((project?: string) => openWindow(join(import.meta.dirname, '..', '..'), project));

// Loading the core takes longer than inspecting a small file, and the window starts its own core process.
const [firstArgument = ''] = process.argv.slice(2);
if (firstArgument !== 'inspect' && firstArgument !== '' && !firstArgument.endsWith('.likeness'))
  (await import('./core-commands.ts')).addCoreCommands(program, join(import.meta.dirname, 'worker.js'));
addInspectCommand(program);

program
  .command('log')
  .description('print the log, to attach to a bug report')
  .action(() => void process.stdout.write(readLog()));

try {
  await program.parseAsync();
} catch (error) {
  logFailure('The command', error);
  console.error(describeError(error));
  process.exitCode = error instanceof InterruptedError ? 130 : 1;
}
