// Commands that define tasks and export them for the eye tracker's software. Tasks are run in the window.
import type { Command } from 'commander';
import { PARADIGMS, parseTaskDesign } from '../behaviour/tasks/design.ts';
import { formatCount } from '../../shared/format.ts';
import { collectOptionValues, OVERWRITE_OPTION, parsePathArgument, parseSizeArgument } from './arguments.ts';
import type { CliClient } from './api-client.ts';
import { readYamlFile } from './yaml-file.ts';

interface ExportOptions {
  participants: number;
  participant?: string[];
  screen?: string;
  widthCm?: number;
  distanceCm?: number;
  overwrite?: boolean;
}

export function addTaskCommands(program: Command, client: CliClient): void {
  const { api } = client;
  const taskCommand = program
    .command('task')
    .description('define tasks for participants, and export them for the tracker');

  taskCommand
    .command('save')
    .description('add a task, or replace the task of the same name')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<task>', `${PARADIGMS.join(' or ')}, or a YAML file`)
    .action(async (project: string, argument: string) => {
      const isParadigm = PARADIGMS.some((paradigm) => paradigm === argument);
      const design = parseTaskDesign(
        isParadigm ? { paradigm: argument } : await readYamlFile(argument, parseTaskDesign),
      );
      await client.runWithProject(project, 'write', async () => {
        await api.tasks.save({ design, replaces: design.name });
        const { problem: validationError } = await api.tasks.preview({ design });
        if (validationError) console.error(`Note: It cannot be run yet. ${validationError}`);
        console.log(`Saved the task "${design.name}".`);
      });
    });

  taskCommand
    .command('list')
    .description('show the tasks, and each participant’s progress')
    .argument('<project>', 'the project file', parsePathArgument)
    .action((project: string) =>
      client.runWithProject(project, 'read', async () => {
        for (const { design, sessionCount } of await api.tasks.list()) {
          console.log(`${design.name} (${design.paradigm}): ${formatCount(sessionCount, 'participant')}`);
          for (const { participant, number, exported, isRecorded, done, total, droppedFrameTrialCount } of (
            await api.taskSessions.list({ task: design.name })
          ).sessions) {
            const progressText = `${done} of ${formatCount(total, 'trial')}, ${droppedFrameTrialCount} with dropped frames`;
            console.log(
              `  ${number}. ${participant}: ${exported ? (isRecorded ? 'recorded' : 'list exported') : progressText}`,
            );
          }
        }
      }),
    );

  taskCommand
    .command('export')
    .description('write trial lists, images and masks for Experiment Builder and PsychoPy')
    .argument('<project>', 'the project file', parsePathArgument)
    .argument('<task>', 'the task’s name')
    .argument('<directory>', 'the output directory', parsePathArgument)
    .option('--participants <count>', 'how many lists in all, named p01, p02 and so on', Number, 2)
    .option('--participant <name>', 'add a list for this participant instead; may be repeated', collectOptionValues)
    .option('--screen <size>', 'in pixels, such as 1920x1080')
    .option('--width-cm <cm>', 'the width of the screen’s visible area', Number)
    .option('--distance-cm <cm>', 'from the eyes to the screen', Number)
    .option(...OVERWRITE_OPTION)
    .action(
      (
        project: string,
        name: string,
        outputDirectory: string,
        { participant, participants, screen, overwrite, ...lengths }: ExportOptions,
      ) =>
        client.runWithProject(project, 'write', () =>
          client.followJob(
            api.tasks.export({
              task: name,
              directory: outputDirectory,
              overwrite,
              participants: participant ?? participants,
              screen: { ...parseSizeArgument(screen), ...lengths },
            }),
          ),
        ),
    );
}
