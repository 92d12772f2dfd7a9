// Commands that repair a project's images.
import { Option, type Command } from 'commander';
import { ORIENTATION_MODES, type OrientationMode } from '../stimuli/orientation.ts';
import { parsePathArgument } from './arguments.ts';
import type { CliClient } from './api-client.ts';

export function createOrientationOption(): Option {
  return new Option(
    '--orientation <mode>',
    'whether images were shown rotated by their EXIF orientation, as in a browser, or not, as in PsychoPy',
  ).choices(ORIENTATION_MODES);
}

export function addImageCommands(program: Command, client: CliClient): void {
  const imageFiles = client.api.stimuli.files;
  const imagesCommand = program
    .command('images')
    .description('repair images’ orientation, and moved or edited linked images');

  imagesCommand
    .command('orient')
    .description('list the images that have an EXIF orientation, or with --orientation change how they are read')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('[images]', 'an image, a set, or conditions such as category=cat (default: all)')
    .addOption(createOrientationOption())
    .action((project: string, selector: string | undefined, { orientation }: { orientation?: OrientationMode }) =>
      orientation
        ? client.runWithProject(project, 'write', () =>
            client.followJob(imageFiles.orient({ images: selector, mode: orientation })),
          )
        : client.runWithProject(project, 'read', () =>
            client.followJob(imageFiles.reportOrientations({ images: selector })),
          ),
    );

  imagesCommand
    .command('relink')
    .description('find moved or renamed linked images by their content')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<directory>', 'the directory that now contains the images', parsePathArgument)
    .action((project: string, directory: string) =>
      client.runWithProject(project, 'write', () => client.followJob(imageFiles.relink({ directory }))),
    );

  imagesCommand
    .command('accept-edits')
    .description('use the edited files of linked images; their studies go out of date')
    .argument('<project>', 'the project file', parsePathArgument)
    .action((project: string) =>
      client.runWithProject(project, 'write', () => client.followJob(imageFiles.acceptEdits())),
    );
}
