import type { Command } from 'commander';
import { parsePathArgument } from './arguments.ts';
import type { CliClient } from './api-client.ts';

export function addCudaCommands(program: Command, client: CliClient): void {
  const cuda = program.command('cuda').description('install what the device "cuda" needs besides NVIDIA’s driver');

  cuda
    .command('install')
    .description('download and install XLA’s CUDA plugin and NVIDIA’s libraries')
    .option('--from <directory>', 'take the files from a directory that "cuda download" filled', parsePathArgument)
    .action(({ from }: { from?: string }) => client.followJob(client.api.cuda.install({ sourceDirectory: from })));

  cuda
    .command('download')
    .description('only download them, for a computer with no connection')
    .argument('<directory>', 'where to put the files', parsePathArgument)
    .action((directory: string) => client.followJob(client.api.cuda.download({ directory })));
}
