// This command needs no project or worker. It calls the reader directly to start quickly, because scripts run it per file.
import type { Command } from 'commander';
import type { RecordingInspection } from '../gaze/inspect.ts';
import { formatTruncatedList } from '../../shared/format.ts';
import { parsePathArgument } from './arguments.ts';
import { formatAlignedTable, printJson } from './output.ts';

function formatInspection(inspection: RecordingInspection): string {
  const formatPerEye = (count: typeof inspection.fixations): string =>
    typeof count === 'number'
      ? String(count)
      : Object.entries(count)
          .map((pair) => pair.join(' '))
          .join(', ');
  const rows = {
    Format: inspection.format,
    Participants: inspection.participants,
    Trials: inspection.trials,
    Blocks: inspection.blocks,
    Samples: inspection.samples,
    'Rate (Hz)': inspection.rate_hz.join(', '),
    Eyes: inspection.eyes.join(', '),
    'Screen (px)': inspection.screen_px?.join(' x '),
    Missing: formatPerEye(inspection.missing_samples),
    Fixations: formatPerEye(inspection.fixations),
    Saccades: formatPerEye(inspection.saccades),
    Blinks: formatPerEye(inspection.blinks),
    Messages: inspection.messages,
    Images: formatTruncatedList(inspection.images, 3),
  };
  return formatAlignedTable(Object.entries(rows).map(([name, value]) => [name, String(value ?? '') || '-']));
}

export function addInspectCommand(program: Command): void {
  program
    .command('inspect')
    .description('summarise an eye-tracker file')
    .argument('<file>', 'the recording', parsePathArgument)
    .option('--mapping <file>', 'as for import gaze')
    .option('--json', 'print JSON')
    .action(async (file: string, options: { mapping?: string; json?: boolean }) => {
      const mapping =
        options.mapping === undefined
          ? undefined
          : await (await import('./yaml-file.ts')).readMappingFile(options.mapping);
      const inspection = await (await import('../gaze/inspect.ts')).default({ file, mapping }, null, () => undefined);
      for (const warning of [...inspection.notes, ...inspection.warnings])
        console.error(`Note: ${warning.startsWith(file) ? warning : `${file}: ${warning}`}`);
      if (options.json) printJson(inspection);
      else console.log(formatInspection(inspection));
    });
}
