// Commands that generate face stimuli and export images in test conditions.
import type { Command } from 'commander';
import type { FaceRequest } from '../api/router.ts';
import { humanBenchmarkRecipe } from '../recipes/human-benchmark/index.ts';
import { UserError } from '../utils/errors.ts';
import { collectOptionValues, OVERWRITE_OPTION, parsePathArgument, parseSizeArgument } from './arguments.ts';
import type { CliClient } from './api-client.ts';
import { loadStudyArgument } from './study-argument.ts';

const IMAGE_SELECTOR_HELP = 'an image, a set, or conditions such as category=smiling,person=001';

interface FaceOptions extends Pick<FaceRequest, 'align' | 'mask' | 'within' | 'levels' | 'varies'> {
  set: string;
  size?: string;
  match?: string;
}

function buildFaceRequest({
  size,
  match,
  ...options
}: FaceOptions): Omit<FaceRequest, 'kind' | 'choices'> & { set: string } {
  const matchMethods = match?.split(/\s*,\s*/).filter((method) => method !== 'none') as FaceRequest['match'];
  return { ...options, ...parseSizeArgument(size), match: matchMethods };
}

export function addFaceCommands(program: Command, client: CliClient): void {
  const { api } = client;
  const facesCommand = program.command('faces').description('morph, average and prepare faces, and export images');
  const addGenerateCommand = (kind: FaceRequest['kind'], description: string): Command =>
    facesCommand
      .command(kind)
      .description(description)
      .argument('<project>', 'the project file', parsePathArgument)
      .option('--set <name>', 'the new set', kind === 'prepare' ? 'prepared' : kind)
      .option('--no-align', 'keep the faces’ original position and size')
      .option('--size <size>', 'the size of aligned faces (default: 562x762)')
      .option('--mask <shape>', 'oval, outline or none (default: oval)');
  const matchOption = [
    '--match <methods>',
    'none, or any of luminance, histogram, frequencies and spectrum (default: luminance)',
  ] as const;
  const generateFaces = (
    kind: FaceRequest['kind'],
    project: string,
    choices: string[],
    options: FaceOptions,
  ): Promise<void> =>
    client.runWithProject(project, 'write', () =>
      client.followJob(api.faces.make({ kind, choices, ...buildFaceRequest(options) })),
    );

  addGenerateCommand('morph', 'make a continuum between two faces; several at an end are averaged')
    .argument('<from>', IMAGE_SELECTOR_HELP)
    .argument('<to>', IMAGE_SELECTOR_HELP)
    .option('--levels <count>', 'the number of levels (default: 21)', Number)
    .option('--varies <attribute>', 'both, shape or colour (default: both)')
    .option(...matchOption)
    .action((project: string, from: string, to: string, options: FaceOptions) =>
      generateFaces('morph', project, [from, to], options),
    );

  addGenerateCommand('average', 'make the average of some faces')
    .argument('<images>', IMAGE_SELECTOR_HELP)
    .action((project: string, images: string, options: FaceOptions) =>
      generateFaces('average', project, [images], options),
    );

  addGenerateCommand('prepare', 'align, mask and match each of some images')
    .argument('<images>', IMAGE_SELECTOR_HELP)
    .option(...matchOption)
    .option('--within <region>', 'match within each image’s mask of this region, with no aligning or masking')
    .action((project: string, images: string, options: FaceOptions) =>
      generateFaces(
        'prepare',
        project,
        [images],
        options.within ? { ...options, align: false, mask: options.mask ?? 'none' } : options,
      ),
    );

  facesCommand
    .command('copy-landmarks')
    .description('copy landmarks to images that have none, from an image of the same person')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('[images]', `${IMAGE_SELECTOR_HELP} (default: all)`)
    .option('--from <image>', 'copy this image’s landmarks instead')
    .action((project: string, to: string | undefined, { from }: { from?: string }) =>
      client.runWithProject(project, 'write', () => client.followJob(api.landmarks.copy({ to, from }))),
    );

  facesCommand
    .command('export')
    .description('write any images as PNG, as they are or manipulated, with their landmarks')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<images>', IMAGE_SELECTOR_HELP)
    .argument('<directory>', 'the output directory', parsePathArgument)
    .option('--condition <chain>', 'such as grey+cover-eyes, blur-2/4/8 or paper; may be repeated', collectOptionValues)
    .option('--study <file>', 'take the conditions, the boxes and the seed from a study’s YAML file', parsePathArgument)
    .option(...OVERWRITE_OPTION)
    .action(
      async (
        project: string,
        images: string,
        outputDirectory: string,
        options: { condition?: string[]; study?: string; overwrite?: boolean },
      ) => {
        const study = await loadStudyArgument(options.study ?? humanBenchmarkRecipe.name, []);
        if (!('boxes' in study)) throw new UserError('Only a human benchmark has test conditions.');
        const conditions = options.condition ?? (options.study ? study.conditions : ['colour']);
        await client.runWithProject(project, 'read', () =>
          client.followJob(
            api.conditions.exportImages({
              directory: outputDirectory,
              overwrite: options.overwrite,
              images,
              conditions,
              boxes: study.boxes,
              seed: study.seed,
            }),
          ),
        );
      },
    );
}
