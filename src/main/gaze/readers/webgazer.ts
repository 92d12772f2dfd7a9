// jsPsych's WebGazer extension, as CSV or JSON: one row per trial, with its samples and element positions as JSON.
import { z } from 'zod';
import type { Placement } from '../../geometry/placement.ts';
import { isImageName } from '../../stimuli/image-names.ts';
import { createFileError } from '../../utils/errors.ts';
import { isMissing } from '../../io/tables/numbers.ts';
import { readTable, type TableRow, type ParsedTable } from '../../io/tables/read-table.ts';
import { EYE_CODES, type GazeStream, type TrackerFile } from '../recording.ts';
import { COLUMN_NAMES } from './table-columns.ts';
import { GazeStreamBuilder } from './stream-builder.ts';

const COLUMNS = {
  gaze: { names: ['webgazer_data'], required: true },
  targets: { names: ['webgazer_targets'] },
  participant: { names: [...COLUMN_NAMES.participant, 'prolific_pid'], defaultsToSheetName: true },
  stimulus: { names: ['stimulus', ...COLUMN_NAMES.image] },
  trial: { names: ['trial_index'] },
};
type Column = keyof typeof COLUMNS;

const samplesSchema = z.array(z.object({ x: z.number().nullable(), y: z.number().nullable(), t: z.number() }));
/** Bounding rectangles by CSS selector. */
const targetsSchema = z.record(
  z.string(),
  z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() }),
);

interface GazeRow extends TableRow {
  samples: z.output<typeof samplesSchema>;
}

function parseCell<Value>(
  table: ParsedTable<Column>,
  row: TableRow,
  column: Column,
  schema: z.ZodType<Value>,
): Value | null {
  const cell = row.cells[table.position[column]] ?? '';
  if (isMissing(cell)) return null;
  try {
    return schema.parse(JSON.parse(cell));
  } catch {
    const cause = `the column "${COLUMNS[column].names[0]}" does not hold the JSON that jsPsych writes`;
    // Excel keeps 32,767 characters of a cell.
    throw createFileError(
      table.file,
      `${cause}. A spreadsheet truncates long cells: import the original file.`,
      row.line,
    );
  }
}

/** Returns the images of a stimulus, which is a file name or HTML, with the selector that would find each. */
function parseStimulus(stimulus: string): { imageName: string; selector?: string }[] {
  if (isImageName(stimulus)) return [{ imageName: stimulus }];
  return Array.from(stimulus.matchAll(/<img\b[^<>]*>/gi), ([tag]) => {
    const id = /\sid\s*=\s*["']?([^"'\s>]+)/i.exec(tag)?.[1];
    const source = /\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/i.exec(tag)?.slice(1).join('') ?? '';
    return { imageName: source, selector: id && `#${id}` };
  }).filter(({ imageName }) => isImageName(imageName));
}

/** An image's target is the one with its id, an image plugin's element, or the only target of the only image. */
function findPlacement(targets: z.output<typeof targetsSchema>, imageCount: number, selector = ''): Placement | null {
  const entries = Object.entries(targets);
  const isPluginElement = ([key]: [string, unknown]): boolean => /^#jspsych-image-.*-stimulus$/.test(key);
  const fallback = imageCount > 1 ? undefined : entries.length === 1 ? entries[0] : entries.find(isPluginElement);
  const target = (entries.find(([key]) => key === selector) ?? fallback)?.[1];
  // An image that had not loaded yet has no size.
  if (!target || target.width <= 0 || target.height <= 0) return null;
  return { anchor: 'rectangle', left: target.x, top: target.y, width: target.width, height: target.height };
}

function buildStream(
  table: ParsedTable<Column>,
  row: GazeRow,
  participant: string,
  label: string,
  onset: number,
): GazeStream {
  const { file, header, position } = table;
  const { cells, samples, line } = row;
  const builder = new GazeStreamBuilder(file, participant);
  builder.metadata = { gapsAreLoss: 'within-trials' };
  const images = parseStimulus(cells[position.stimulus] ?? '');
  const targets = parseCell(table, row, 'targets', targetsSchema) ?? {};
  const variables = header.flatMap((name, index) =>
    name && index !== position.gaze && index !== position.targets ? [[name, cells[index]] as const] : [],
  );
  builder.markTrial('trial', onset, () => ({
    label,
    variables: Object.fromEntries(variables),
    imageName: images.at(0)?.imageName,
    viewings: images.flatMap(({ imageName, selector }) => {
      const placement = findPlacement(targets, images.length, selector);
      return placement ? [{ imageName, placement, onset, offset: null }] : [];
    }),
  }));
  for (const { x, y, t } of samples) {
    builder.addSample(t, line);
    builder.samples.setEye(EYE_CODES.combined, x ?? NaN, y ?? NaN, NaN);
  }
  return builder.finish();
}

export default async function readWebGazer(file: string): Promise<TrackerFile> {
  const table = await readTable(file, COLUMNS);
  const { position } = table;
  // An experiment may record the participant in only some rows.
  let participant =
    table.rows.map(({ cells }) => cells[position.participant] ?? '').find((name) => !isMissing(name)) ?? '';
  const rows = table.rows.flatMap((row) => {
    if (!isMissing(row.cells[position.participant] ?? '')) participant = row.cells[position.participant];
    const samples = parseCell(table, row, 'gaze', samplesSchema);
    return samples ? [{ ...row, participant, samples: samples.toSorted((a, b) => a.t - b.t) }] : [];
  });
  const streams = [...Map.groupBy(rows, (row) => row.participant)].flatMap(([name, trials]) => {
    // Times are relative to each trial's start, unless they increase from trial to trial.
    const recorded = trials.map(({ samples }) => samples).filter(({ length }) => length > 0);
    const isOneClock =
      recorded.length > 1 && recorded.slice(1).every(([first], index) => first.t > (recorded[index].at(-1)?.t ?? 0));
    return trials.map((row, index) => {
      const label = row.cells[position.trial] || String(index + 1);
      return buildStream(table, row, name, label, isOneClock ? (row.samples.at(0)?.t ?? 0) : 0);
    });
  });
  return { streams, warnings: [], notes: table.notes };
}
